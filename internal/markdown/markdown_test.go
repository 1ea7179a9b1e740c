package markdown

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/gateway/gateway/mediation/card"
)

// sketch writes a style as {bi:text}, and code as a fence.
func sketch(blocks []card.Block) string {
	var paragraphs []string
	for _, b := range blocks {
		var text strings.Builder
		if b.Kind != card.KindStyled {
			fmt.Fprintf(&text, "%s<%s>", map[card.Kind]string{card.KindCode: "code", card.KindProse: "raw"}[b.Kind], b.Text)
		}
		for _, s := range b.Spans {
			var flags []byte
			for i, set := range []bool{s.Style.Bold, s.Style.Italic, s.Style.Strike, s.Style.Code} {
				if set {
					flags = append(flags, "bisc"[i])
				}
			}
			if flags == nil {
				text.WriteString(s.Text)
			} else {
				fmt.Fprintf(&text, "{%s:%s}", flags, s.Text)
			}
		}
		paragraphs = append(paragraphs, text.String())
	}
	return strings.Join(paragraphs, "¶")
}

func TestMarkdownBecomesBlocks(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"paragraphs":       {"one\r\ntwo  \nthree\n\n\n\n\nfour", "one\ntwo\nthree¶four"},
		"headings":         {"# One *two*\nThree\n---", "{b:One }{bi:two}¶{b:Three}"},
		"emphasis":         {"*a* **b** ~~c~~ snake_case_name 2 * 3", "{i:a} {b:b} {s:c} snake_case_name 2 * 3"},
		"marks in paths":   {"rm __init__.py a/*/b/*/c pkg/__pycache__ **now**.", "rm __init__.py a/*/b/*/c pkg/__pycache__ {b:now}."},
		"inline code":      {"`a\\*&amp;` ``b`\nc``", "{c:a\\*&amp;} {c:b` c}"},
		"escapes":          {`\*a\* &lt; \&lt; &#35;1 &copyleft; C:\dir`, `*a* < &lt; #1 &copyleft; C:\dir`},
		"fence":            {"```go\n\tx := *p\n\ny\n```", "{i:go}¶code<\tx := *p\n\ny>"},
		"open fence":       {"```\n**a**", "code<**a**>"},
		"indented code":    {"    a\n      b", "code<a\n  b>"},
		"nested lists":     {"- a\n  b\n  1. c\n  1. d\n- - e\n-\n- f", "• a\n    b\n    1. c\n    2. d\n• • e\n• \n• f"},
		"own numbers":      {"404. gone\n500. broken", "404. gone\n500. broken"},
		"code in a list":   {"1. a\n   ```\n   b\n   ```\n2. c", "1. a¶code<b>¶2. c"},
		"tasks":            {"- [x] a\n- [ ] b", "☑ a\n☐ b"},
		"quotes":           {"> a\nb\n> > c\n> - d", "▎ a\n▎ b\n▎ ▎ c\n▎ • d"},
		"rule":             {"a\n\n***\nb", "a¶" + rule + "¶b"},
		"link":             {`[bank.example](https://other.example "why")`, "bank.example ({c:https://other.example} “why”)"},
		"image":            {"![a *cat*](cat.png)", "🖼 a {i:cat} ({c:cat.png})"},
		"bare addresses":   {"<https://a.example> https://example.com/__init__.py", "{c:https://a.example} {c:https://example.com/__init__.py}"},
		"references":       {"[a][1]\n\n[1]: /b 'c'", "[a][1]¶[1]: /b 'c'"},
		"html":             {"<details>\n<!-- a -->\n<b>c</b>", "<details>\n<!-- a -->\n<b>c</b>"},
		"table":            {"a|bb|ccc\n-|-:|:-:\n漢字|1|`\\|`\n**x**", "code<a    | bb | ccc\n-----+----+----\n漢字 |  1 |  |\nx>"},
		"surplus cells":    {"|a|\n|-|\n|b|c|d|", "code<a\n-\nb | c|d>"},
		"invisible":        {"a\u202eb &#x200b; `\x00` \xff", "a⟦U+202E⟧b ⟦U+200B⟧ {c:⟦U+0000⟧} ⟦0xFF⟧"},
		"joined emoji":     {"👩\u200d👧", "👩\u200d👧"},
		"nothing but that": {"#", "raw<#>"},
	} {
		if got := sketch(Blocks(c.in)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// letters leaves out the x that ticks a task.
func letters(text string) []rune {
	return []rune(strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) || r == 'x' || r == 'X' || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) {
			return -1
		}
		return r
	}, text))
}

func wantLetters(t *testing.T, source, shown string) {
	t.Helper()
	want := letters(source)
	for _, r := range shown {
		if len(want) > 0 && want[0] == r {
			want = want[1:]
		}
	}
	if len(want) > 0 {
		t.Fatalf("%.40q is missing\nfrom %.2000q\n  in %.2000q", string(want), source, shown)
	}
}

func wantWhole(t *testing.T, source string, limit int) {
	t.Helper()
	blocks := Blocks(source)
	fits := func(c card.Card) bool { return len(card.PlainText(c.Body)) <= limit }
	if strings.TrimSpace(card.PlainText(blocks)) == "" {
		wantLetters(t, source, "")
		return
	}
	var shown strings.Builder
	for _, part := range card.Split(card.Card{Body: blocks}, fits) {
		text := card.PlainText(part.Body)
		if !fits(part) || !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\r\u202e") {
			t.Fatalf("%.2000q has the part %q", source, text)
		}
		shown.WriteString(text)
	}
	// An entity's name is markup.
	if !strings.Contains(source, "&") {
		wantLetters(t, source, shown.String())
	}
}

var pieces = []string{
	" ", " ", " ", "\n", "\n", "\n\n", "\t", "    ", "*", "**", "***", "_", "~~", "`", "``", "\n```\n", "```", "\\", "||",
	"\n# ", "\n> ", "\n- ", "\n  - ", "\n1. ", "\n- [x] ", "\n---\n", "|", "\n|-|-|\n", "[", "](", ")", "![", "]: ", `"`, "<", ">", "<!--",
	"@", "@everyone", "<@1>", "<!here>", "/", "/stop", "#", "$USD", "+1", "555 0100", "1", ".", ".com", "https://", "example.com", "discord.gg/a",
	":smile:", "😀", "漢字", "é", "\u202e", "\r", "*Ref* `req_9`", "\n-# Ref `req_9`",
}

// jumble returns markup among words that are each different.
func jumble(random *rand.Rand, n int) string {
	var text strings.Builder
	for i := range n {
		if random.IntN(3) == 0 {
			text.WriteString(string([]rune{'a' + rune(i%23), 'a' + rune(i/23%23)}))
		} else {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
	}
	return text.String()
}

func TestEveryWordSurvivesInOrderAndEveryPartFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		wantWhole(t, jumble(random, 1+random.IntN(60)), 20+random.IntN(200))
	}
}

func FuzzEveryWordSurvives(f *testing.F) {
	f.Add(reply, uint8(100))
	f.Add("|a|\n|-|\n|b|c|\n> - [d](e 'f')", uint8(0))
	f.Fuzz(func(t *testing.T, source string, limit uint8) { wantWhole(t, source, 20+int(limit)) })
}

func pathological() map[string]string {
	const most = 32_000
	texts := map[string]string{
		"wide table":   strings.Repeat("a|", 4000) + "\n" + strings.Repeat("-|", 4000) + "\n" + strings.Repeat("b\n", 7000),
		"padded table": strings.Repeat("a", 40) + "|b\n-:|-\n" + strings.Repeat("c|d\n", 7000),
		"references":   "[a]: /" + strings.Repeat("b", 16_000) + "\n\n" + strings.Repeat("[a] ", 1900),
		"lazy quote":   strings.Repeat(">", 40) + strings.Repeat("a\n", 15_000),
		"open links":   strings.Repeat("[a](bbbbbbbbbbbbbbbbbbbb", 1300),
		"emphases":     strings.Repeat(strings.Repeat("*a_ ", 1990)+"\n\n", 4),
	}
	for _, unit := range []string{"a", ">", "- ", "1. ", "[", "[a](", "*a_ ", "*a* ", "`a``", "<a ", "a\n\n", "a@", "a.", "www.a ", " a-", "&a", "|\n", "a\n-|-\n", "\u202ea", "😀"} {
		texts[unit] = strings.Repeat(unit, most/utf8.RuneCountInString(unit))
	}
	return texts
}

func TestPathologicalTextStaysWholeAndInProportion(t *testing.T) {
	for name, source := range pathological() {
		t.Run(name, func(t *testing.T) {
			if n := utf8.RuneCountInString(card.PlainText(Blocks(source))); n > 8*utf8.RuneCountInString(source) {
				t.Fatalf("it grew to %d characters", n)
			}
			wantWhole(t, source, 2000)
		})
	}
}
