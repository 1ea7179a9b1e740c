package consent

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

// ValueType is a type of JSON Schema.
type ValueType string

// The types of a field. An array or an object is typed as JSON.
const (
	TypeString  ValueType = "string"
	TypeInteger ValueType = "integer"
	TypeNumber  ValueType = "number"
	TypeBoolean ValueType = "boolean"
	TypeArray   ValueType = "array"
	TypeObject  ValueType = "object"
	typeNull    ValueType = "null"
)

// Words names the type for a person, as in "a whole number".
func (t ValueType) Words() string {
	switch t {
	case TypeString:
		return "text"
	case TypeInteger:
		return "a whole number"
	case TypeNumber:
		return "a number"
	case TypeBoolean:
		return "true or false"
	case TypeArray:
		return `a JSON list, such as ["a", "b"]`
	default:
		return `a JSON object, such as {"a": 1}`
	}
}

// Field is one thing that a person may change. All of its texts are the asker's.
type Field struct {
	Name string
	// Value is the present one: a string's own text, or else JSON. It is empty for a member that is absent.
	Value string
	Type  ValueType
	// Choices, if any, are the only values that it takes, written as Value is.
	Choices     []string
	Description string
	// OneLine says that it is one of a request's fields, which hold a line of text even if that is a number.
	OneLine bool

	current json.RawMessage
	// choices are the values of Choices, where a schema gives those.
	choices []json.RawMessage
	// schemaTyped says that a schema, and not the present value, says which types it takes.
	schemaTyped bool
	nullable    bool
}

// Parse turns what a person typed, or one of the Choices, into a value for Decision.Changes.
// A refusal names the field. The decision may still refuse the value, as when a schema forbids it.
func (f Field) Parse(text string) (json.RawMessage, error) {
	if f.Unchanged(text) && f.current != nil {
		return f.current, nil
	}
	value, err := f.parse(text)
	if err == nil {
		value, err = f.accept(value)
	}
	if err != nil {
		return nil, fault.Invalid(card.Brief(f.Name, maxName), "%s", err)
	}
	return value, nil
}

// Unchanged reports whether the text is the present value, but for what a form does to space and line ends.
func (f Field) Unchanged(text string) bool {
	return text == f.Value || afterForm(text) == afterForm(f.Value)
}

// formChanges undo what apps and browsers do to the text of an input that nobody has touched.
var formChanges = strings.NewReplacer(
	"\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n", "\u00a0", " ", "\x00", "", "\ufffd", "",
)

func afterForm(text string) string {
	lines := strings.Split(strings.TrimSpace(formChanges.Replace(text)), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return strings.Join(lines, "\n")
}

func (f Field) parse(text string) (json.RawMessage, error) {
	trimmed := strings.TrimSpace(text)
	switch {
	case len(text) > maxChanges:
		return nil, fmt.Errorf("has %d bytes; the limit is 64 KiB", len(text))
	case !utf8.ValidString(text):
		return nil, errors.New("is not valid Unicode")
	case f.choices != nil:
		return f.parseChoice(trimmed)
	case f.nullable && trimmed == "null":
		return json.RawMessage(trimmed), nil
	}
	switch f.Type {
	case TypeString:
		// Keyboards add a space after a word, and browsers send every line end as CRLF.
		if f.Value == strings.TrimSpace(f.Value) {
			text = trimmed
		}
		if !strings.Contains(f.Value, "\r") {
			text = strings.ReplaceAll(text, "\r\n", "\n")
		}
		return jsonText(text), nil
	case TypeInteger, TypeNumber:
		return f.parseNumber(trimmed)
	case TypeBoolean:
		switch strings.ToLower(trimmed) {
		case "true", "yes", "on":
			return json.RawMessage("true"), nil
		case "false", "no", "off":
			return json.RawMessage("false"), nil
		}
	default:
		if json.Valid([]byte(trimmed)) {
			return json.RawMessage(trimmed), nil
		}
		return nil, fmt.Errorf("must be %s, with straight quotes", f.Type.Words())
	}
	return nil, errors.New("must be " + f.Type.Words())
}

func (f Field) parseChoice(text string) (json.RawMessage, error) {
	var alike []json.RawMessage
	for i, choice := range f.Choices {
		if strings.TrimSpace(choice) == text {
			return f.choices[i], nil
		}
		if strings.EqualFold(choice, strings.Map(plainDigit, text)) {
			alike = append(alike, f.choices[i])
		}
	}
	if len(alike) != 1 {
		return nil, errors.New("must be one of: " + card.Brief(strings.Join(f.Choices, ", "), maxTitle))
	}
	return alike[0], nil
}

// parseNumber refuses 1,000 and 1.000, since each is a thousand to some people and one to others.
func (f Field) parseNumber(text string) (json.RawMessage, error) {
	text = strings.TrimPrefix(strings.Map(plainDigit, text), "+")
	whole, fraction, hasPoint := strings.Cut(text, ".")
	mayBeThousands := fraction == "000" && strings.Trim(whole, "-0") != ""
	isInteger := isWhole(whole) && strings.Trim(fraction, "0") == ""
	switch {
	case mayBeThousands || f.Type == TypeInteger && !isInteger:
		return nil, errors.New("must be " + f.Type.Words() + ", with no mark between thousands, such as 1000")
	case f.OneLine:
		return jsonText(whole), nil // its zeros stay, as in the mode 0644
	}
	digits, negative := strings.CutPrefix(whole, "-")
	number := strings.TrimLeft(digits, "0")
	if number == "" {
		number = "0"
	}
	if negative {
		number = "-" + number
	}
	if hasPoint && !isInteger {
		number += "." + fraction
	}
	value := json.RawMessage(number)
	if !strings.ContainsAny(text, "0123456789") || !json.Valid(value) || typeOf(value) != TypeNumber {
		return nil, errors.New("must be a number, such as 1000 or 2.5")
	}
	return value, nil
}

// plainDigit turns the digits of any script, and the signs that go with them, into ASCII.
func plainDigit(r rune) rune {
	switch r {
	case '−', '－', '–':
		return '-'
	case '＋':
		return '+'
	case '．', '٫':
		return '.'
	}
	if !unicode.IsDigit(r) {
		return r
	}
	// Unicode keeps each script's digits in a run from 0 to 9, and some runs touch.
	first := r
	for unicode.IsDigit(first - 1) {
		first--
	}
	return '0' + (r-first)%10
}

func isWhole(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// accept checks a value's type, and returns the value as it is stored.
func (f Field) accept(value json.RawMessage) (json.RawMessage, error) {
	value, err := proof.Canonical(value)
	switch {
	case err != nil:
		return nil, errors.New("has " + mask.Text(err.Error()))
	case isMasked(value):
		return nil, errors.New("holds the mark of a masked value, which would be used as it stands")
	case f.OneLine:
		return f.acceptLine(value)
	case !f.schemaTyped && typeOf(value) != f.Type:
		return nil, errors.New("must be " + f.Type.Words())
	}
	return value, nil
}

func (f Field) acceptLine(value json.RawMessage) (json.RawMessage, error) {
	text := valueText(value)
	if f.Type == TypeInteger && !isWhole(text) || f.Type == TypeString && typeOf(value) != TypeString {
		return nil, errors.New("must be " + f.Type.Words())
	}
	return jsonText(text), checkLine(text)
}

// checkLine checks the value of one of a request's fields.
func checkLine(text string) error {
	if n := utf8.RuneCountInString(text); n > maxFieldValue {
		return fmt.Errorf("has %d characters; the limit is %d", n, maxFieldValue)
	}
	breaksLine := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }
	if strings.ContainsFunc(text, breaksLine) {
		return errors.New("must be one line, with no control characters")
	}
	return nil
}

// typeOf never says TypeInteger, which is no type of JSON's own. What is absent counts as null.
func typeOf(value json.RawMessage) ValueType {
	switch jsontext.Value(value).Kind() {
	case '"':
		return TypeString
	case '0':
		return TypeNumber
	case 't', 'f':
		return TypeBoolean
	case '[':
		return TypeArray
	case '{':
		return TypeObject
	default:
		return typeNull
	}
}

// valueText returns a string's own text, or else the JSON.
func valueText(value json.RawMessage) string {
	var text string
	if typeOf(value) != TypeString || json.Unmarshal(value, &text) != nil {
		return normalised(value)
	}
	return text
}
