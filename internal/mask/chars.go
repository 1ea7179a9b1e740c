package mask

import (
	"regexp"
	"strings"
	"sync"
)

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isUpper(c byte) bool  { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool  { return c >= 'a' && c <= 'z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }

func toLower(c byte) byte {
	if isUpper(c) {
		return c - 'A' + 'a'
	}
	return c
}

func isOneOf(chars string, c byte) bool { return strings.IndexByte(chars, c) >= 0 }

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

// quoteAt returns the quote at i, escaped or not, or else "".
func quoteAt(text string, i int) string {
	end := i
	if at(text, i) == '\\' {
		end++
	}
	if at(text, end) != '"' && at(text, end) != '\'' {
		return ""
	}
	return text[i : end+1]
}

// pattern is a regular expression that is compiled on first use, because a hook starts a process for each tool call.
type pattern func() *regexp.Regexp

func lazy(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func (p pattern) matches(text string) bool { return p().MatchString(text) }

// oneOf returns a test for the words of a list, which is also read on first use.
func oneOf(list string) func(string) bool {
	set := sync.OnceValue(func() map[string]bool {
		words := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			words[word] = true
		}
		return words
	})
	return func(word string) bool { return set()[word] }
}
