package card

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/gateway/gateway/internal/testkit/proptest"
)

func TestRevealMarksWhatWouldNotShow(t *testing.T) {
	for text, want := range map[string]string{
		"a\u202Eb":                           "a⟦U+202E⟧b",
		strings.Repeat("\u200B", 40):         "⟦U+200B ×40⟧",
		"rm\u00A0x\u2028\u3164\u2800":        "rm⟦U+00A0⟧x⟦U+2028⟧⟦U+3164⟧⟦U+2800⟧",
		"\x1b[2K\x00\x7f\u0085":              "⟦U+001B⟧[2K⟦U+0000⟧⟦U+007F⟧⟦U+0085⟧",
		"rm -rf /\recho hi":                  "rm -rf /⟦U+000D⟧echo hi",
		"a\r\nb\r\n":                         "a\nb\n",
		"a\r\r\n":                            "a⟦U+000D⟧\n",
		"echo \\\r\nreboot":                  "echo \\⟦U+000D⟧\nreboot",
		"echo \\ \nreboot":                   "echo \\⟦1 space⟧\nreboot",
		"a\xff\xff\xc3\xc3\xa9":              "a⟦0xFF ×2⟧⟦0xC3⟧é",
		"a\U000E0041\U000E0042":              "a⟦U+E0041⟧⟦U+E0042⟧",
		"🏴\U000E0072\U000E006D\U000E007F":    "🏴⟦U+E0072⟧⟦U+E006D⟧⟦U+E007F⟧",
		"😀\uFE0F\uFE0F\uFE01\U000E0150":      "😀\uFE0F⟦U+FE0F⟧⟦U+FE01⟧⟦U+E0150⟧",
		"a\u200Db\uFE0F1\uFE0F":              "a⟦U+200D⟧b⟦U+FE0F⟧1⟦U+FE0F⟧",
		"ls\u3000-l":                         "ls⟦U+3000⟧-l",
		"م\u200C\u200C\u200C":                "م\u200C⟦U+200C ×2⟧",
		"e" + strings.Repeat("\u0301", 30):   "e\u0301\u0301\u0301⟦27 combining marks⟧",
		"a" + strings.Repeat("\n", 13) + "b": "a\n⟦12 blank lines⟧\nb",
		"a\n \r\n\t\n  \nb":                  "a\n⟦3 blank lines⟧\nb",
		"a" + strings.Repeat(" ", 300) + "b": "a⟦300 spaces⟧b",
		strings.Repeat("\t", 20):             "⟦20 tabs⟧",
		strings.Repeat(" \t", 20):            "⟦40 spaces and tabs⟧",
	} {
		if got := Reveal(text); got != want {
			t.Errorf("Reveal(%+q) = %q, want %q", text, got, want)
		}
	}
}

func TestRevealLeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"", "def f():\n\tif x:\n" + strings.Repeat(" ", 32) + "pass\n\n\ndef g(): \\\n",
		"Tie\u0302\u0301ng Việt, Ελληνικά, русский, 한국어", "日本語\u3000の文", "می\u200Cخواهم", "क्\u200Dषि", "שָּׁ֑לוֹם",
		"น้ำที่นี่", "བསྒྲུབས", "မြွှေို့", "ខ្ញុំ\u200Bទៅ", "\u0600١٢",
		"❤\uFE0F 👍🏽 🇳🇴 1\uFE0F\u20E3 ‼\uFE0F ↔\uFE0F", "👨\u200D👩\u200D👧 🏳\uFE0F\u200D🌈 👩🏽\u200D⚕\uFE0F ❤\uFE0F\u200D🔥",
		"🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	} {
		if got := Reveal(text); got != text {
			t.Errorf("Reveal(%+q) = %q", text, got)
		}
	}
}

func TestRevealLineMarksNewlinesAndTabs(t *testing.T) {
	if got, want := RevealLine("a\tb\n\n\nc\r\n"), "a⟦tab⟧b⟦newline ×3⟧c⟦U+000D⟧⟦newline⟧"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoFormatOrControlCharacterHidesInAWord(t *testing.T) {
	for r := range rune(unicode.MaxRune) {
		if !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) || unicode.Is(unicode.Prepended_Concatenation_Mark, r) {
			continue
		}
		if got := RevealLine("a" + string(r) + "b"); strings.ContainsRune(got, r) {
			t.Errorf("%U is not marked", r)
		}
	}
}

func checkReveal(t proptest.Fataler, text string) {
	for _, reveal := range []func(string) string{Reveal, RevealLine} {
		got := reveal(text)
		if !utf8.ValidString(got) || strings.ContainsAny(got, "\x00\r\x1b\u202E\u2066\u00A0") || strings.Contains(got, "\n\n\n\n") {
			t.Fatalf("%+q gives %+q", text, got)
		}
		if again := reveal(got); again != got {
			t.Fatalf("%+q gives %+q and then %+q", text, got, again)
		}
		rest := got
		for _, r := range text {
			if r > ' ' && r <= '~' {
				var found bool
				if _, rest, found = strings.Cut(rest, string(r)); !found {
					t.Fatalf("%+q lost %q in %+q", text, r, got)
				}
			}
		}
	}
	if got := RevealLine(text); strings.ContainsAny(got, "\n\t") {
		t.Fatalf("%+q is not one line", got)
	}
}

func awkwardText() *rapid.Generator[string] {
	return proptest.Joined("a", "1", " ", "\t", "\n", "\n\n\n", "\r", "\r\n", "\\", "\xff", "\xe2", "\u200D", "\u200B", "\uFE0F", "\u20E3",
		"\u202E", "\u0301", "\u3000", "❤", "م", "ก", "日", strings.Repeat(" ", 30))
}

func TestRevealKeepsWhatIsVisibleAndIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkReveal(t, awkwardText().Draw(t, "text")) })
}

func FuzzReveal(f *testing.F) {
	f.Add("a\u202E\r\n\n\n\n❤\uFE0F\u200D🔥 e\u0301\u0301\u0301\u0301\xff日\u3000\\ \n")
	f.Fuzz(func(t *testing.T, text string) { checkReveal(t, text) })
}
