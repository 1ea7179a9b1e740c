package keyboard

import (
	"testing"
	"unicode"
)

func TestTextsThatDifferOnlyByTheirKeyboardAreEqual(t *testing.T) {
	for want, typed := range map[string][]string{
		"2":         {"２", "٢", "۲", "२", "๒", "২", "𝟐", "②", "2️⃣", "2\u20e3", "\u200f2\u200e", "\ufeff2。", "\u20672\u2069\u00a0"},
		"10":        {"🔟", "１０", "⑩", "١٠"},
		"don't":     {"Don’t", "don´t", "“DON‘T”", "«don't».", "`don't`", "「don't」"},
		"-force":    {"--force", "—force", "–force", "−−force"},
		"a, b":      {"a、 b", "a،\u00a0b", "Ａ，\u3000Ｂ", "a,  \n b!"},
		"édition":   {"E\u0301dition", "ÉDITION", "e\u200b\u0301dition"},
		"iptal":     {"İptal"},
		"strasse":   {"Straße"},
		"\u202e21":  {"\u202e21"},
		"why?":      {"Why？"},
		`"a" or "b`: {"“a” or “b"},
	} {
		for _, text := range typed {
			if got := Bare(text); got != want {
				t.Errorf("%+q reads as %+q, want %q", text, got, want)
			}
		}
	}
}

func TestEveryScriptsDigitsComeInTens(t *testing.T) {
	var count rune
	for r := range rune(unicode.MaxRune) {
		if unicode.IsDigit(r) {
			if got := Plain(string(r)); got != string('0'+count%10) {
				t.Errorf("%U reads as %q", r, got)
			}
			count++
		}
	}
}
