// Package textenc turns the bytes that users save, pipe or send into UTF-8.
//
// A byte-order mark is dropped, and UTF-16 is read if its mark says so, as Windows tools write it.
// Anything else passes unchanged, so that the reader can refuse what is not UTF-8.
package textenc

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // no input makes it fail
	return text
}

// NewReader decodes what is read from r.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
