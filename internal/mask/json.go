package mask

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// errNotJSON stands in for the decoder's errors, which quote their input.
var errNotJSON = errors.New("cannot mask text that is not one valid JSON value")

// JSON masks every string of a JSON value, keys too. A key is context for
// its value, and the strings of an array are read as a command's
// arguments. All else stays byte for byte, except that a key which masking makes
// equal to an earlier one gets a number, so that neither member can be lost.
func JSON(raw []byte) ([]byte, error) {
	j := jsonMasker{masker: masker{whole: string(raw)}, dec: jsontext.NewDecoder(bytes.NewBuffer(raw))}
	if _, err := j.value("", ""); err != nil {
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

// value reads the next value, which stands under key. If it is a string, it is returned, masked.
// If it is an array, and key is "args", its strings are arguments of program.
func (j *jsonMasker) value(key, program string) (string, error) {
	if j.dec.PeekKind() == '"' {
		return j.rewrite(func(text string) string { return j.args(key, []string{text})[0] })
	}
	token, err := j.dec.ReadToken()
	switch {
	case err != nil:
		return "", err
	case token.Kind() == '[':
		return "", j.array(key, program)
	case token.Kind() == '{':
		return "", j.object()
	}
	return "", nil
}

func (j *jsonMasker) array(key, program string) (err error) {
	for err == nil && j.dec.PeekKind() != ']' {
		if j.dec.PeekKind() == '"' {
			err = j.arguments(key, program)
		} else {
			_, err = j.value(key, "")
		}
	}
	if err == nil {
		_, err = j.dec.ReadToken()
	}
	return err
}

// arguments reads the strings that come next in an array.
func (j *jsonMasker) arguments(key, program string) error {
	var argv []string
	if key == "args" {
		argv = strings.Fields(program)
	}
	first := len(argv)
	var places []span
	for j.dec.PeekKind() == '"' {
		text, where, err := j.readString()
		if err != nil {
			return err
		}
		argv, places = append(argv, text), append(places, where)
	}
	masked := j.args(key, slices.Clone(argv))
	for i, where := range places {
		if err := j.replace(where, argv[first+i], masked[first+i]); err != nil {
			return err
		}
	}
	return nil
}

func (j *jsonMasker) object() error {
	seen := map[string]int{}
	unique := func(key string) string {
		masked := j.mask(readScript(key))
		for key = masked; seen[key] > 0; key = fmt.Sprintf("%s (%d)", masked, seen[masked]) {
			seen[masked]++
		}
		seen[key] = 1
		return key
	}
	var name string    // as in {"name": "DB_PASSWORD", "value": "..."}
	var program string // as in {"command": "mysql", "args": [...]}
	for j.dec.PeekKind() != '}' {
		key, err := j.rewrite(unique)
		if err != nil {
			return err
		}
		if strings.EqualFold(key, "value") {
			key = name
		}
		text, err := j.value(key, program)
		if err != nil {
			return err
		}
		switch strings.ToLower(key) {
		case "name", "key":
			name = text
		case "command", "cmd", "program":
			program = text[:min(len(text), maxSecretName)]
		}
	}
	_, err := j.dec.ReadToken()
	return err
}

// rewrite reads a string and puts what change makes of it in its place.
func (j *jsonMasker) rewrite(change func(string) string) (string, error) {
	text, where, err := j.readString()
	if err != nil {
		return "", err
	}
	changed := change(text)
	return changed, j.replace(where, text, changed)
}

// readString returns the next string, and where it is in the input.
func (j *jsonMasker) readString() (text string, where span, err error) {
	quoted, err := j.dec.ReadValue()
	if err != nil {
		return "", span{}, err
	}
	end := int(j.dec.InputOffset())
	unquoted, err := jsontext.AppendUnquote(nil, quoted)
	return string(unquoted), span{end - len(quoted), end}, err
}

// replace puts masked in the place of text. An unchanged string keeps its spelling.
func (j *jsonMasker) replace(where span, text, masked string) (err error) {
	if masked == text {
		return nil
	}
	j.out = append(j.out, j.whole[j.done:where.start]...)
	j.out, err = jsontext.AppendQuote(j.out, masked)
	j.done = where.end
	return err
}
