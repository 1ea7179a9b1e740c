package adapterkit

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// Width counts UTF-16 units, which is never less than a platform counts.
func Width(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Shorten cuts s to at most limit UTF-16 units, and shows that it did. The result
// is valid UTF-8. It knows no escapes, so escape afterwards.
func Shorten(s string, limit int) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if Width(s) <= limit {
		return s
	}
	if limit < 1 {
		return ""
	}
	used := 0
	for i, r := range s {
		used += utf16.RuneLen(r)
		if used >= limit {
			s = s[:i]
			break
		}
	}
	return s + "…"
}

// Blank reports whether s shows nothing.
func Blank(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		const blankBraille = '\u2800'
		return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) && r != blankBraille
	})
}

// IsPrintableASCII reports whether s has only ASCII, and no space or control character.
func IsPrintableASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
