package connect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

const blank = " \t\r\n"

// path leads to a value, by keys and indexes.
type path []string

func (p path) to(step string) path { return append(slices.Clone(p), step) }
func (p path) at(index int) path   { return p.to(strconv.Itoa(index)) }
func (p path) String() string      { return strings.Join(p, ".") }

// document is JSON that is edited as text, so that every other byte stays.
// After an error it changes no more.
type document struct {
	text string
	root hujson.Value
	eol  string
	// made lists the paths of the containers that were added.
	made []string
	err  error
}

// item is a member of an object or an element of an array.
type item struct {
	name  string
	start int
	value *hujson.Value
}

func items(container *hujson.Value) (all []item) {
	if container == nil {
		return nil
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i, m := range c.Members {
			name, _ := m.Name.Value.(hujson.Literal)
			all = append(all, item{name.String(), m.Name.StartOffset, &c.Members[i].Value})
		}
	case *hujson.Array:
		for i, e := range c.Elements {
			all = append(all, item{strconv.Itoa(i), e.StartOffset, &c.Elements[i]})
		}
	}
	return all
}

// indexOf takes the last of a repeated key, as the hosts do.
func indexOf(all []item, name string) int {
	for i, it := range slices.Backward(all) {
		if it.name == name {
			return i
		}
	}
	return -1
}

func parseJSON(text string, comments bool) (*document, error) {
	d := &document{eol: lineEnding(text)}
	if strings.Trim(text, blank) == "" {
		text = "{}" + d.eol
	}
	d.load(text)
	if d.err != nil {
		return nil, d.err
	}
	if d.root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	// The parser takes more than the hosts do, and hooks in a file that they reject would never fire.
	for v := range d.root.All() {
		if all := items(v); len(all) > 0 && all[len(all)-1].value.AfterExtra != nil {
			line := 1 + strings.Count(text[:all[len(all)-1].value.EndOffset], "\n")
			return nil, fmt.Errorf("line %d: JSON allows no comma after the last entry", line)
		}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &struct{}{})); ok && !comments {
		line := 1 + strings.Count(text[:syntax.Offset], "\n")
		return nil, fmt.Errorf("line %d: this file takes plain JSON, with no comments", line)
	}
	return d, nil
}

func (d *document) load(text string) {
	root, err := hujson.Parse([]byte(text + "\n")) // a last comment needs its line to end
	if err != nil {
		d.fail(errors.New(strings.TrimPrefix(err.Error(), "hujson: ")))
	}
	if d.err == nil {
		d.text, d.root = text, root
	}
}

func (d *document) fail(err error) { d.err = cmp.Or(d.err, err) }

func (d *document) find(p path) *hujson.Value {
	v := &d.root
	for _, step := range p {
		all := items(v)
		i := indexOf(all, step)
		if i < 0 {
			return nil
		}
		v = all[i].value
	}
	return v
}

func (d *document) count(p path) int { return len(items(d.find(p))) }

// read returns the value at the path, as far as it has that type.
func read[T any](d *document, p path) (value T) {
	if v := d.find(p); v != nil {
		plain := v.Clone()
		plain.Standardize()
		_ = json.Unmarshal(plain.Pack(), &value)
	}
	return value
}

// ensure makes the objects that lead to the path, and there an empty container: "{}" or "[]".
func (d *document) ensure(p path, empty string) {
	if len(p) > 1 {
		d.ensure(p[:len(p)-1], "{}")
	}
	switch v := d.find(p); {
	case v == nil:
		set(d, p, json.RawMessage(empty))
		d.made = append(d.made, p.String())
	case byte(v.Value.Kind()) != empty[0]:
		d.fail(fmt.Errorf("%s should have the form %c…%c", p, empty[0], empty[1]))
	}
}

// set gives the path a value. The container must exist; a new entry goes last in it.
func set[T any](d *document, p path, value T) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	d.fail(encoder.Encode(value))
	if d.err != nil {
		return
	}
	compact := strings.TrimSpace(encoded.String())
	old := d.find(p)
	if old == nil {
		d.add(d.find(p[:len(p)-1]), p[len(p)-1], compact)
		return
	}
	plain := old.Clone()
	plain.Minimize()
	if plain.String() != compact {
		d.load(d.text[:old.StartOffset] + d.layOut(compact, d.indentAt(old.StartOffset)) + d.text[old.EndOffset:])
	}
}

func (d *document) add(container *hujson.Value, name, compact string) {
	label := ""
	if container.Value.Kind() == '{' {
		label = string(hujson.String(name)) + ": "
	}
	all, closing := items(container), container.EndOffset-1
	// This is past any comment that ends the last line.
	end := len(strings.TrimRight(d.text[:closing], blank))
	if len(all) == 0 {
		outer := d.indentAt(container.StartOffset)
		inner := outer + d.step()
		d.load(d.text[:end] + d.eol + inner + label + d.layOut(compact, inner) + d.eol + outer + d.text[closing:])
		return
	}
	last := all[len(all)-1]
	after := last.value.EndOffset
	if !strings.Contains(d.text[container.StartOffset:all[0].start], "\n") {
		d.load(d.text[:after] + ", " + label + compact + d.text[after:])
		return
	}
	indent := d.indentAt(last.start)
	d.load(d.text[:after] + "," + d.text[after:end] + d.eol + indent + label + d.layOut(compact, indent) + d.text[end:])
}

// remove takes an entry out, with its comma and its line, and leaves the comments around it.
func (d *document) remove(p path) {
	container := d.find(p[:len(p)-1])
	all := items(container)
	i := indexOf(all, p[len(p)-1])
	if i < 0 || d.err != nil {
		return
	}
	comma := func(it item) int { return it.value.EndOffset + len(it.value.AfterExtra) }
	before, after := d.text[:all[i].start], d.text[all[i].value.EndOffset:]
	if i < len(all)-1 {
		after = string(all[i].value.AfterExtra) + d.text[comma(all[i])+1:]
	} else if i > 0 {
		before = before[:comma(all[i-1])] + before[comma(all[i-1])+1:]
	}
	trimmed := strings.TrimRight(before, blank)
	restOfLine, _, _ := strings.Cut(after, "\n")
	switch rest := strings.TrimLeft(after, blank); {
	case len(all) == 1 && len(trimmed) == container.StartOffset+1 && len(rest) == len(d.text)-container.EndOffset+1:
		before, after = trimmed, rest
	case strings.Trim(restOfLine, blank) == "" || !strings.Contains(before[len(trimmed):], "\n"):
		before = trimmed
	}
	d.load(before + after)
}

func (d *document) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// step is the file's unit of indentation.
func (d *document) step() string {
	if all := items(&d.root); len(all) > 0 {
		return cmp.Or(d.indentAt(all[0].start), "  ")
	}
	return "  "
}

func (d *document) layOut(compact, indent string) string {
	var out bytes.Buffer
	d.fail(json.Indent(&out, []byte(compact), indent, d.step()))
	return strings.ReplaceAll(out.String(), "\n", d.eol)
}

func lineEnding(text string) string {
	if first, _, found := strings.Cut(text, "\n"); found && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}
