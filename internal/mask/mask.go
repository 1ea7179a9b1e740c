// Package mask finds credentials in text, commands and JSON, and replaces them
// with marks. A mark never covers a space or shell syntax, and a value that
// could as well be what a command runs or acts on is shown: hiding what is
// being approved is worse than showing a weak password.
package mask

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// The two ends of a mark.
const (
	markOpen  = "⟦masked "
	markClose = "⟧"
)

// Text replaces each credential with a mark that gives its length, such as
// ⟦masked 40⟧. It finds well-known tokens, private keys, passwords in addresses,
// the values of keys, options, headers and variables with a secret's name, and
// the passwords that common tools take.
func Text(text string) string {
	m := masker{whole: text}
	return m.mask(readScript(text))
}

// Args masks the arguments of a command, each with the others as context.
func Args(argv []string) []string {
	m := masker{whole: strings.Join(argv, " ")}
	return m.args("", slices.Clone(argv))
}

// Whole returns the mark for a text that is known to be a credential.
func Whole(secret string) string { return mark(secret) }

// HasMark reports whether any part of a text is masked.
func HasMark(text string) bool { return strings.Contains(text, markOpen) }

// masker masks the strings of one text, command or JSON value.
type masker struct {
	// whole is all of it. The other fields say what it does with variables, once that is needed.
	whole            string
	uses             map[string]use
	readsEnvironment bool
}

// span is text[start:end].
type span struct{ start, end int }

func (m *masker) mask(s *script) string {
	return hide(s.text, slices.Concat(findPrivateKeys(s.text), findTokens(s.text), m.findByPlace(s)))
}

// args masks argv in place. In JSON, key is what the strings stand under.
func (m *masker) args(key string, argv []string) []string {
	s := readArgs(key, argv)
	masked := m.mask(s)
	if masked == s.text {
		return argv
	}
	// No mark covers a line break, so the masked text can be cut up as it was put together.
	lines := strings.Split(masked, "\n")
	for i, arg := range slices.Backward(argv) {
		first := len(lines) - 1 - strings.Count(arg, "\n")
		argv[i], lines = strings.Join(lines[first:], "\n"), lines[:first]
	}
	return argv
}

// hideable is what a mark may cover. Quotes are no reason to hide the rest of
// a secret, since ssh, eval and others give a quoted string to a second shell.
var hideable = lazy("[^\x00- ;&|<>()$`\\\\\"'*?[\\]{}]+")

// hide puts marks in place of the spans, which may overlap.
func hide(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for i := 0; i < len(spans); {
		start, end := spans[i].start, spans[i].end
		for ; i < len(spans) && spans[i].start <= end; i++ {
			end = max(end, spans[i].end)
		}
		out.WriteString(text[done:start])
		out.WriteString(hideable().ReplaceAllStringFunc(text[start:end], mark))
		done = end
	}
	return out.String() + text[done:]
}

func mark(secret string) string {
	return fmt.Sprint(markOpen, utf8.RuneCountInString(secret), markClose)
}

// touchesMark reports whether text[start:end] is what a mask left of a longer word.
func touchesMark(text string, start, end int) bool {
	return strings.HasSuffix(text[:start], markClose) || strings.HasPrefix(text[end:], markOpen)
}
