package consent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

const (
	// maxValues is the most labelled values that a chat has the markup for. More are shown as JSON.
	maxValues = 24
	// maxValuePath ends the descent into nested values, each of which repeats the path to it.
	maxValuePath = 60
)

// member is a value in a tool's input, and the path that leads to it, such as "items[0].sku".
type member struct {
	path  string
	value jsontext.Value
}

// memberBlocks shows some of an input's members as labelled values, in the input's order.
func memberBlocks(input json.RawMessage, wanted coding.Members) (blocks []card.Block) {
	var values []member
	for _, m := range parts(jsontext.Value(input)) {
		if wanted[m.path] != nil && len(values) <= maxValues {
			values = member{topName(m.path), m.value}.flatten(values)
		}
	}
	if len(values) > maxValues || len(values) < len(wanted) {
		rest, _ := json.Marshal(wanted) // it was read from JSON
		return []card.Block{card.Code("Input", indented(rest))}
	}
	for _, m := range values {
		blocks = append(blocks, m.block())
	}
	return blocks
}

// parts returns an object's members under their names, or an array's items under none.
func parts(value jsontext.Value) (all []member) {
	if value.Kind() != '{' && value.Kind() != '[' {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(value))
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		var m member
		if value.Kind() == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return nil
			}
			m.path = name.String()
		}
		m.value, err = decoder.ReadValue()
		all = append(all, member{m.path, m.value.Clone()})
	}
	if err != nil {
		return nil
	}
	return all
}

// flatten appends the member or else, where they read better by themselves, the values inside it.
func (m member) flatten(values []member) []member {
	inside := parts(m.value)
	isPlainList := m.value.Kind() == '[' && !slices.ContainsFunc(inside, member.needsOwnLines)
	if len(inside) == 0 || isPlainList || len(m.path) > maxValuePath {
		return append(values, m)
	}
	for i, part := range inside[:min(len(inside), maxValues+1)] {
		path := fmt.Sprintf("%s[%d]", m.path, i)
		if m.value.Kind() == '{' {
			path = m.path + "." + pathName(part.path)
		}
		if len(values) <= maxValues {
			values = member{path, part.value}.flatten(values)
		}
	}
	return values
}

func (m member) needsOwnLines() bool {
	text, _ := m.text()
	return m.value.Kind() == '{' || strings.Contains(text, "\n")
}

func (m member) text() (text string, isString bool) {
	isString = m.value.Kind() == '"' && json.Unmarshal(m.value, &text) == nil
	return text, isString
}

// block shows a string as its text, unless it could be taken for another value, as "499" could for 499.
// That, and any other value, is shown as JSON.
func (m member) block() card.Block {
	text, isString := m.text()
	label := card.RevealLine(m.path)
	b := card.Fact(label, text)
	switch {
	case strings.Contains(strings.TrimSpace(text), "\n"):
		b = card.Prose(label, text)
	case !isString || text == "" || strings.TrimSpace(text) != text || json.Valid([]byte(text)):
		b = card.Fact(label, formatted(m.value, jsontext.SpaceAfterComma(true), jsontext.SpaceAfterColon(true)))
	}
	b.LiteralLabel = true
	return b
}

// topName is pathName for a name that starts a label. The gateway's own labels start
// with a capital, so it also quotes a name that does, or might look as if it did.
func topName(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	if unicode.IsUpper(first) || first > unicode.MaxASCII {
		return strconv.Quote(name)
	}
	return pathName(name)
}

// pathName quotes a name that could be taken for a path, or for more than a name.
func pathName(name string) string {
	isOdd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if name == "" || strings.ContainsFunc(name, isOdd) {
		return strconv.Quote(name)
	}
	return name
}

func indented(raw []byte) string { return formatted(raw, jsontext.WithIndent("  ")) }

func formatted(raw []byte, options ...jsontext.Options) string {
	value := jsontext.Value(raw).Clone()
	if value.Format(options...) != nil {
		return string(raw)
	}
	return string(value)
}
