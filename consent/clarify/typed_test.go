package clarify

import (
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/keyboard"
)

func question(multi bool, choices ...string) consent.Question {
	q := consent.Question{Multi: multi}
	for _, c := range choices {
		label, value, labelled := strings.Cut(c, "=")
		if !labelled {
			label, value = "", c
		}
		q.Choices = append(q.Choices, consent.Choice{Value: value, Label: label})
	}
	return q
}

var (
	single  = question(false, "staging", "Production=prod", "Yes, later", "Édition")
	several = question(true, "lint", "unit tests", "e2e")
	amounts = question(true, "4", "2", "8 16")
	awkward = question(false, "Skip", "go", "GO")
	free    = question(false)
)

func TestWhatATypedReplyMeans(t *testing.T) {
	const steers, skips, mistaken = "(steers)", "(skips)", "(mistaken)"
	for _, c := range []struct {
		q       consent.Question
		want    string
		replies []string
	}{
		{single, "prod", []string{"2", " 2. ", "02", "2, 2", "production", "PRODUCTION.", "Production\r\n", "\u00a02"}},
		{single, "Yes, later", []string{"3", "yes, LATER"}},
		{single, "Édition", []string{"éDITION"}},
		{single, skips, []string{"skip", " Skip. "}},
		{single, mistaken, []string{"0", "5", "1, 2", "staging, production"}},
		{single, steers, []string{"", "...", "and", "+1", "-1", "1.5", "yes", "not staging", "2 is wrong", "skip the tests", "1, but wait", "500, it crashed"}},
		{several, "lint|e2e", []string{"1, 3", "3,1", "1 3", "1 and 3", "1;3;", "1\n3", "1，3", "LINT, e2e", "e2e, 1, lint"}},
		{several, "unit tests", []string{"2", "Unit Tests"}},
		{several, mistaken, []string{"1, 4"}},
		{several, steers, []string{"lint, then deploy", "1, skip", strings.Repeat("1,", 99), strings.Repeat("1 ", 99)}},
		{amounts, "2", []string{"2"}},
		{amounts, "4|2", []string{"2, 4", "4 2"}},
		{amounts, "8 16", []string{"8 16"}},
		{amounts, mistaken, []string{"1", "3"}},
		{awkward, "Skip", []string{"skip"}},
		{awkward, "GO", []string{"GO", "3"}},
		{awkward, mistaken, []string{"Go", "go."}},
		{single, "prod", []string{"２", "٢", "۲.", "२", "2️⃣", "②", "2)", "#2", "＃２", "# 2", "(2)", "（２）", "⑵", "[2]", "№2", "２。"}},
		{single, "prod", []string{"\u200f2\u200f", "produc\u200btion", "“Production”", "Ｐｒｏｄｕｃｔｉｏｎ!", "2. Production", "2) production."}},
		{single, "Yes, later", []string{"Yes،\u00a0later", "yes,  later", "3. Yes, later"}},
		{single, "Édition", []string{"E\u0301dition"}},
		{single, skips, []string{"ＳＫＩＰ。", "\u200eSkip"}},
		{single, mistaken, []string{"1. Production", "٥", "🔟"}},
		{single, steers, []string{"2?", "(2", "½", "2. Wait for me", "\u200b", "production?", "no 2", "No. 2", "−1"}},
		{several, "lint|e2e", []string{"١، ٣", "１、３", "1️⃣ 3️⃣", "#1 #3", "(1)\u00a0(3)", "1. lint\n3. e2e", "1, and 3.", "lint\re2e", "lint\u2028e2e"}},
		{several, mistaken, []string{"1️⃣3️⃣", "①③"}},
		{amounts, "2", []string{"２", "2)", "2️⃣"}},
		{question(true, "12", "1", "2"), mistaken, []string{"1️⃣2️⃣", "1²"}},
		{question(true, "1.2", "1.3"), mistaken, []string{"1,2"}},
		{question(true, "1.2", "1.3"), "1.2|1.3", []string{"1, 2"}},
		{question(false, "#2", "#1"), "#2", []string{"2", "#2"}},
		{question(false, "#12", "#34"), mistaken, []string{"#2"}},
		{question(false, "--force", "don't"), "--force", []string{"—force", "–Force"}},
		{question(false, "--force", "don't"), "don't", []string{"Don’t."}},
		{question(false, "--f", "-f"), mistaken, []string{"—F", "–F"}},
		{question(false, "--f", "-f"), "--f", []string{"—f"}},
		{question(false, "Same=a", "Same=b"), mistaken, []string{"Same"}},
		{question(false, "Same=a", "Same=b"), "b", []string{"2", "2. Same"}},
		{free, " 1, 3. ", []string{" 1, 3. "}},
		{free, skips, []string{"SKIP"}},
	} {
		for _, reply := range c.replies {
			read := parse(c.q, reply)
			got := strings.Join(read.texts, "|")
			switch {
			case read.mistake != "":
				got = mistaken
			case !read.isAnswer:
				got = steers
			case len(read.texts) == 0:
				got = skips
			}
			if got != c.want {
				t.Errorf("%q reads as %s, want %s", reply, got, c.want)
			}
		}
	}
}

func FuzzATypedAnswerIsOnlyEverWhatWasOffered(f *testing.F) {
	for _, reply := range []string{"1, 3", "skip", "Go.", "8 16", "２、(3)", "2. Go", "1️⃣2️⃣", "1 and 99999999999999999999"} {
		f.Add(reply, "a, b")
	}
	f.Fuzz(func(t *testing.T, reply, choice string) {
		own := consent.Question{Multi: true, Choices: []consent.Choice{{Value: choice}}}
		if got := parse(own, choice); !slices.Equal(got.texts, []string{choice}) {
			t.Errorf("the choice's own text reads as %+v", got)
		}
		if got := parse(free, reply); !got.isAnswer || len(got.texts) > 0 && got.texts[0] != reply {
			t.Errorf("free text reads as %+v", got)
		}
		for _, q := range []consent.Question{single, several, amounts, awkward, own} {
			got := parse(q, reply)
			offered := slices.DeleteFunc(slices.Clone(q.Choices), func(c consent.Choice) bool { return !slices.Contains(got.texts, c.Value) })
			skipped := got.isAnswer && len(got.texts) == 0
			if len(offered) != len(got.texts) || len(got.texts) > 1 && !q.Multi || got.isAnswer && got.mistake != "" || skipped && keyboard.Bare(reply) != "skip" {
				t.Errorf("under %+v it reads as %+v", q, got)
			}
		}
	})
}
