package mask

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// errNotJSON stands in for the decoder's errors, which quote their input.
var errNotJSON = errors.New("cannot mask text that is not one valid JSON value")

// JSON masks every string of a JSON value, keys too. A key is context for
// its value, and in an array each string is for the next, as in a command's
// arguments. All else stays byte for byte, except that a key which masking makes
// equal to an earlier one gets a number, so that neither member can be lost.
func JSON(raw []byte) ([]byte, error) {
	j := jsonMasker{masker: masker{whole: string(raw)}, dec: jsontext.NewDecoder(bytes.NewBuffer(raw))}
	if _, err := j.value(j.text, ""); err != nil {
		return nil, errNotJSON
	}
	if len(bytes.Trim(raw[j.dec.InputOffset():], " \t\r\n")) > 0 {
		return nil, errNotJSON
	}
	return append(j.out, raw[j.done:]...), nil
}

type jsonMasker struct {
	masker
	dec *jsontext.Decoder
	// out is the masked form of the input up to done.
	out  []byte
	done int
}

// value reads the next value, which stands under key. If it is a string, it is
// passed through mask and the result returned.
func (j *jsonMasker) value(mask func(string) string, key string) (string, error) {
	if j.dec.PeekKind() == '"' {
		return j.rewrite(func(text string) string {
			if text = mask(text); isSecretName(key) {
				return j.wholeValue(key, text, anyWord)
			}
			return text
		})
	}
	token, err := j.dec.ReadToken()
	switch {
	case err != nil:
		return "", err
	case token.Kind() == '[':
		return "", j.array(key)
	case token.Kind() == '{':
		return "", j.object()
	}
	return "", nil
}

func (j *jsonMasker) array(key string) error {
	var args argList
	for j.dec.PeekKind() != ']' {
		if j.dec.PeekKind() != '"' {
			args.previous = ""
		}
		if _, err := j.value(func(arg string) string { return j.arg(&args, arg) }, key); err != nil {
			return err
		}
	}
	_, err := j.dec.ReadToken()
	return err
}

func (j *jsonMasker) object() error {
	seen := map[string]int{}
	unique := func(key string) string {
		masked := j.text(key)
		for key = masked; seen[key] > 0; key = fmt.Sprintf("%s (%d)", masked, seen[masked]) {
			seen[masked]++
		}
		seen[key] = 1
		return key
	}
	var name string // as in {"name": "DB_PASSWORD", "value": "..."}
	for j.dec.PeekKind() != '}' {
		key, err := j.rewrite(unique)
		if err != nil {
			return err
		}
		if key == "value" {
			key = name
		}
		text, err := j.value(j.text, key)
		if err != nil {
			return err
		}
		if key == "name" || key == "key" {
			name = text
		}
	}
	_, err := j.dec.ReadToken()
	return err
}

// rewrite reads a string and puts what change makes of it in its place.
func (j *jsonMasker) rewrite(change func(string) string) (string, error) {
	quoted, err := j.dec.ReadValue()
	if err != nil {
		return "", err
	}
	plain, err := jsontext.AppendUnquote(nil, quoted)
	if err != nil {
		return "", err
	}
	text := change(string(plain))
	if text != string(plain) {
		end := int(j.dec.InputOffset())
		j.out, err = jsontext.AppendQuote(append(j.out, j.whole[j.done:end-len(quoted)]...), text)
		j.done = end
	}
	return text, err
}
