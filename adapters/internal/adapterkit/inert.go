package adapterkit

import (
	"regexp"
	"strings"
	"sync"

	"github.com/gateway/gateway/mediation/card"
)

// tappable matches a piece of whatever some platform makes tappable in plain text.
var tappable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`@[\w-]`,               // a mention or an email address
		`:/`,                   // an address
		`[\pL\pN_-]\.\pL\pL`,   // a host
		`\d\.\d+\.\d+\.\d`,     // an IP address
		`\B/\w`,                // a command
		`\B#\d*[\pL_]`,         // a hashtag
		`\B\$[A-Z]`,            // a cashtag
		`\+\d[\d -]{6,}\d`,     // a phone number
		`\b\d(?:[ -]?\d){12,}`, // a bank card's number
	}, "|"))
})

// Inert returns the spans of a styled block with every word that a platform
// might link, ping or run set as code, where none does. Code has no other
// style, and no two spans of code touch.
//
// It belongs to rendering because a cut can make a word tappable: "and/or" may leave the command "/or".
func Inert(spans []card.Span) (out []card.Span) {
	code := card.Style{Code: true}
	add := func(text string, style card.Style) {
		if last := len(out) - 1; last >= 0 && out[last].Style == style {
			out[last].Text += text
		} else if text != "" {
			out = append(out, card.Span{Text: text, Literal: true, Style: style})
		}
	}
	for len(spans) > 0 {
		if spans[0].Style.Code {
			add(spans[0].Text, code)
			spans = spans[1:]
			continue
		}
		// A platform looks across styles, so the spans up to the next code are read as one.
		var joined strings.Builder
		n := 0
		for ; n < len(spans) && !spans[n].Style.Code; n++ {
			joined.WriteString(spans[n].Text)
		}
		live := tappableBytes(joined.String())
		for _, s := range spans[:n] {
			for text := s.Text; text != ""; {
				run := 1
				for run < len(text) && live[run] == live[0] {
					run++
				}
				if live[0] {
					add(text[:run], code)
				} else {
					add(text[:run], s.Style)
				}
				text, live = text[run:], live[run:]
			}
		}
		spans = spans[n:]
	}
	return out
}

// tappableBytes flags each word that tappable finds, without the punctuation around it.
// A word ends where ASCII does, or it would be a whole sentence in some scripts.
func tappableBytes(text string) []bool {
	live := make([]bool, len(text))
	inWord := func(i int) bool { return i >= 0 && i < len(text) && text[i] > ' ' && text[i] <= '~' && !live[i] }
	for at := 0; mayBeTappable(text[at:]); {
		found := tappable().FindStringIndex(text[at:])
		if found == nil {
			break
		}
		first, last := at+found[0], at+found[1]
		from, to := first, last
		for inWord(from - 1) {
			from--
		}
		for inWord(to) {
			to++
		}
		from = first - len(strings.TrimLeft(text[from:first], `("'`))
		at = last + len(strings.TrimRight(text[last:to], `)"'.,:;!?`))
		for i := from; i < at; i++ {
			live[i] = true
		}
	}
	return live
}

// mayBeTappable spares most text the pattern, which is slow: a card is measured many times.
func mayBeTappable(text string) bool {
	const shortestNumber = 8
	number := 0
	for _, c := range []byte(text) {
		if c >= '0' && c <= '9' || number > 0 && (c == ' ' || c == '-') {
			number++
		} else {
			number = 0
		}
		if number == shortestNumber {
			return true
		}
	}
	return strings.ContainsAny(text, "@/.#$")
}
