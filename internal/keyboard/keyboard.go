// Package keyboard undoes what keyboards and chat apps do to a short typed text, so that it
// can be compared with a choice, a command or a code. Its results are not for showing or storing.
package keyboard

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	keycap = '\u20e3'
	// rightToLeftOverride stays, since text after it shows in another order than it is read.
	rightToLeftOverride = '\u202e'
)

// standIns are what NFKC leaves, or spells in a way that nobody means.
var standIns = strings.NewReplacer("´", "'", "🔟", "10", "№", "#", "—", "--")

// Plain writes digits, spaces and punctuation as ASCII does, and drops what is invisible.
func Plain(text string) string {
	text = strings.Map(plainRune, norm.NFKC.String(standIns.Replace(text)))
	return strings.TrimSpace(norm.NFC.String(text))
}

func plainRune(r rune) rune {
	switch {
	case IsInvisible(r), r == keycap:
		return -1
	case unicode.IsDigit(r):
		return '0' + digitValue(r)
	case unicode.Is(unicode.Dash, r):
		return '-'
	case strings.ContainsRune("‘’‚‛ʼ‹›", r):
		return '\''
	case unicode.Is(unicode.Quotation_Mark, r) && r != '\'':
		return '"'
	case strings.ContainsRune("、،؛", r):
		return ','
	case strings.ContainsRune("。۔।։።", r):
		return '.'
	}
	return r
}

// digitValue relies on Unicode's promise that each script has its ten digits in a row, from zero.
func digitValue(r rune) rune {
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return (r - zero) % 10
}

// IsInvisible reports whether r is a zero-width character, a direction mark or an emoji's selector.
func IsInvisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector) && r != rightToLeftOverride
}

var dashes = regexp.MustCompile(`--+`)

// Fold is Plain in one letter case, with single spaces and dashes, and without the mark that ends a sentence.
func Fold(text string) string {
	text = cases.Fold().String(Plain(text))
	// A Turkish keyboard capitalises i with a dot, which folding keeps.
	text = strings.ReplaceAll(text, "i\u0307", "i")
	text = dashes.ReplaceAllString(strings.Join(strings.Fields(text), " "), "-")
	return norm.NFC.String(strings.TrimRight(text, ".! "))
}

// Bare is Fold without the quotes around the text.
func Bare(text string) string {
	text = Fold(text)
	for _, quote := range []string{`"`, "'", "`"} {
		if len(text) > 2 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return Fold(text[1 : len(text)-1])
		}
	}
	return text
}
