// Package mask finds credentials in text, commands and JSON, and replaces them
// with marks. A mark never hides what a command runs or acts on.
package mask

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The brackets of a mark.
const (
	markOpen  = "⟦"
	markClose = "⟧"
)

// Text replaces credential-shaped text with a mark that gives its length, such
// as ⟦masked 40⟧. It finds well-known tokens, private keys, passwords in
// addresses, and the values of keys, flags and variables with a secret's name.
//
// A mask covers token characters only, never spaces, quotes or shell syntax.
// Where a value could as well be a command, a path or a host, it is shown:
// hiding what is being approved is worse than showing a weak password.
// Masking twice changes nothing more.
func Text(text string) string {
	m := masker{whole: text}
	return m.text(text)
}

// Args masks each argument of a command, with the one before it as context.
func Args(argv []string) []string {
	m := masker{whole: strings.Join(argv, " ")}
	masked := slices.Clone(argv)
	var args argList
	for i, arg := range argv {
		masked[i] = m.arg(&args, arg)
	}
	return masked
}

// masker masks the strings of one text, command or JSON value.
type masker struct {
	// whole is all of it, and used the variables that it expands, once needed.
	whole string
	used  map[string]bool
}

func (m *masker) text(text string) string { return apply(m.maskNamed, maskShaped(text)) }

// maskShaped masks what is a credential by its form, whatever it is called.
func maskShaped(text string) string {
	return apply(maskUserinfo, apply(maskTokens, apply(maskPrivateKeys, text)))
}

func apply(pass func(*edit), text string) string {
	e := edit{text: text}
	pass(&e)
	return e.result()
}

// argList is what the earlier arguments say about the next one.
type argList struct {
	previous string
	operands bool // "--" has been seen, so a flag may be a file's name
}

func (m *masker) arg(args *argList, arg string) string {
	flag := args.previous
	args.previous = arg
	if arg == "--" {
		args.operands = true
	}
	arg = m.text(arg)
	if isValueFlag(flag) {
		return m.wholeValue(flag, arg, flagEvidence(args.operands))
	}
	return arg
}

// edit builds a masked copy of text from left to right, and none if nothing is masked.
type edit struct {
	text string
	done int
	out  strings.Builder
	// found, if set, is told of each secret, and nothing is masked.
	found func(start, end int)
}

func (e *edit) mask(start, end int) {
	if start == end {
		return
	}
	if e.found != nil {
		e.found(start, end)
		return
	}
	e.out.WriteString(e.text[e.done:start])
	e.out.WriteString(markOpen + "masked " + strconv.Itoa(utf8.RuneCountInString(e.text[start:end])) + markClose)
	e.done = end
}

// maskValue masks a value but for its symbols, which a shell may act on.
func (e *edit) maskValue(start, end int) {
	for i := start; i < end && e.found == nil; i++ {
		if isSymbol(e.text[i]) {
			e.mask(start, i)
			start = i + 1
		}
	}
	e.mask(start, end)
}

func (e *edit) result() string {
	if e.done == 0 {
		return e.text
	}
	e.out.WriteString(e.text[e.done:])
	return e.out.String()
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isUpper(c byte) bool  { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool  { return c >= 'a' && c <= 'z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' }
func isEquals(c byte) bool { return c == '=' }

// isSymbol reports whether c may be inside a password, where it stays visible.
func isSymbol(c byte) bool { return c == '!' || c == '#' || c == '@' || c == '^' || c == '~' }

// skip returns the first index from i on whose byte ok refuses.
func skip(text string, i int, ok func(byte) bool) int {
	for i < len(text) && ok(text[i]) {
		i++
	}
	return i
}

// at returns text[i], or 0 outside the text.
func at(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// touchesMark reports whether text[start:end] is what a mask left of a longer word.
func touchesMark(text string, start, end int) bool {
	return strings.HasSuffix(text[:start], markClose) || strings.HasPrefix(text[end:], markOpen)
}
