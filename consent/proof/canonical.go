package proof

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth = 64
	// maxPointer keeps a huge key from making a huge error.
	maxPointer = 200
)

// Canonical returns the RFC 8785 form of a JSON value.
//
// It refuses duplicate keys, invalid UTF-8, lone surrogates, nesting deeper than
// 64 and numbers that the form would change, such as 9007199254740993. The error
// gives the cause and a JSON pointer, and never a string value from the input.
func Canonical(value []byte) ([]byte, error) {
	if err := check(value); err != nil {
		return nil, err
	}
	canonical := jsontext.Value(bytes.Clone(value))
	if err := canonical.Canonicalize(); err != nil {
		return nil, syntaxRefusal(value, err)
	}
	return canonical, nil
}

func check(value []byte) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return syntaxRefusal(value, err)
		}
		if dec.StackDepth() > maxDepth {
			return refusal(fmt.Sprintf("JSON nested deeper than %d", maxDepth), dec.StackPointer())
		}
		if token.Kind() == '0' && !survives(token.String()) {
			return refusal("a number that a 64-bit float would change (send it as a string)", dec.StackPointer())
		}
		if dec.StackDepth() == 0 {
			break
		}
	}
	if len(bytes.Trim(value[dec.InputOffset():], " \t\r\n")) > 0 {
		return refusal("more text after the JSON value", "")
	}
	return nil
}

// survives reports whether a number has the same value as the shortest decimal
// of its nearest float, which is what the canonical form prints. It compares
// digits, so a huge exponent costs nothing.
func survives(number string) bool {
	digits, exponent := scientific(number)
	if digits == "" {
		return true
	}
	f, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return false
	}
	wantDigits, wantExponent := scientific(strconv.FormatFloat(f, 'e', -1, 64))
	return digits == wantDigits && exponent == wantExponent
}

// scientific splits a number's magnitude into 0.digits × 10^exponent, with no
// zero at either end of digits. Zero has no digits.
func scientific(number string) (digits string, exponent int64) {
	mantissa, power, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(number, "-")), "e")
	// No exponent gives 0, and one out of range gives a limit that no float has.
	exponent, _ = strconv.ParseInt(power, 10, 48)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits = strings.TrimLeft(whole+fraction, "0")
	return strings.TrimRight(digits, "0"), exponent + int64(len(digits)-len(fraction))
}

// syntaxRefusal words the decoder's error afresh, because that one quotes the input.
func syntaxRefusal(value []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return refusal("no JSON value", "")
	}
	rest := value[min(syntax.ByteOffset, int64(len(value))):]
	cause := fmt.Sprintf("invalid JSON after %d bytes", syntax.ByteOffset)
	switch r, size := utf8.DecodeRune(rest); {
	case errors.Is(err, jsontext.ErrDuplicateName):
		cause = "a duplicate key"
	case r == utf8.RuneError && size == 1:
		cause = "invalid UTF-8"
	case startsWithSurrogate(rest):
		cause = "a lone surrogate"
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "JSON that ends too early"
	}
	return refusal(cause, syntax.JSONPointer)
}

func startsWithSurrogate(text []byte) bool {
	if len(text) < 6 || !bytes.HasPrefix(text, []byte(`\u`)) {
		return false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return err == nil && unit >= 0xD800 && unit <= 0xDFFF
}

func refusal(cause string, at jsontext.Pointer) error {
	switch {
	case at == "":
		return fmt.Errorf("%s at the top level", cause)
	case utf8.RuneCountInString(string(at)) > maxPointer:
		return fmt.Errorf("%s under %.*q…", cause, maxPointer, string(at))
	}
	return fmt.Errorf("%s at %q", cause, string(at))
}
