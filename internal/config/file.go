package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gateway/gateway/internal/textenc"
)

// entry is one key of a file, with its value as text whatever its TOML type,
// so that a file and a variable go through the same reader.
type entry struct {
	key
	line int
	text string
	// exact is the text with any quotes at its ends, which only an expression means to have.
	exact string
	// isList marks a list, which only rules and groups take.
	isList bool
	list   []string
	// isHeader marks the [[header]] of one of a list of tables, which is its section.
	isHeader bool
}

func (c *Config) applyFile(path string, settings []setting) error {
	entries, err := readEntries(path)
	problems := []error{err}
	var ruleProblems []error
	c.Rules, ruleProblems = readRules(entries)
	for _, err := range ruleProblems {
		problems = append(problems, fmt.Errorf("%s:%w", path, err))
	}
	for _, e := range entries {
		if e.aboutRules() {
			continue
		}
		if err := e.apply(settings); err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", path, e.line, err))
		}
	}
	return errors.Join(problems...)
}

func (e entry) apply(settings []setting) error {
	for _, s := range settings {
		switch {
		case e.isHeader:
			return errors.New("only [[rules]] is written in double brackets")
		case s.key != e.key:
			continue
		case e.isList:
			return fmt.Errorf("%s: want one value, not a list", e.key)
		case strings.ContainsRune(e.text, utf8.RuneError):
			return fmt.Errorf("%s: save the file as UTF-8", e.key)
		case e.text == "":
			return nil
		}
		if err := s.set(e.text); err != nil {
			return fmt.Errorf("%s: %w", e.key, err)
		}
		return nil
	}
	return unknownKey(e.key, settings)
}

// readEntries lists the keys of a TOML file. A missing file has none.
func readEntries(path string) ([]entry, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	entries, err := parseEntries(decodeText(data))
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return entries, nil
}

// decodeText returns a file as UTF-8 whose lines end in \n.
func decodeText(data []byte) []byte {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(textenc.Decode(data)))
	// Bytes of a legacy code page do no harm in a comment. In a value they are refused later.
	return []byte(strings.ToValidUTF8(text, string(utf8.RuneError)))
}

// parseEntries fails with an error that starts with a line number.
func parseEntries(data []byte) ([]entry, error) {
	// The decoder checks what the parser does not, such as repeated keys, and the
	// parser gives what the decoder does not: lines, and values as they were typed.
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		return nil, syntaxError(data, err)
	}
	var (
		p       unstable.Parser
		table   []string
		entries []entry
		collect func(path []string, pair *unstable.Node)
	)
	line, counted := 1, 0
	lineOf := func(key *unstable.Node) int {
		line += bytes.Count(data[counted:key.Raw.Offset], []byte("\n"))
		counted = int(key.Raw.Offset)
		return line
	}
	collect = func(path []string, pair *unstable.Node) {
		path, value := keyPath(path, pair), pair.Value()
		// An empty table counts as a list, so that its key is not passed over.
		if value.Kind == unstable.InlineTable && value.Child() != nil {
			for pairs := value.Children(); pairs.Next(); {
				collect(path, pairs.Node())
			}
			return
		}
		last := len(path) - 1
		e := entry{
			key:    key{strings.Join(path[:last], "."), path[last]},
			line:   lineOf(value.Next()),
			text:   CleanSecret(string(value.Data)),
			exact:  string(value.Data),
			isList: value.Kind == unstable.Array || value.Kind == unstable.InlineTable,
		}
		for items := value.Children(); e.isList && items.Next(); {
			e.list = append(e.list, CleanSecret(string(items.Node().Data)))
		}
		entries = append(entries, e)
	}
	for p.Reset(data); p.NextExpression(); {
		node := p.Expression()
		if node.Kind == unstable.KeyValue {
			collect(table, node)
			continue
		}
		table = keyPath(nil, node)
		if node.Kind == unstable.ArrayTable {
			header := key{section: strings.Join(table, ".")}
			entries = append(entries, entry{key: header, line: lineOf(node.Child()), isHeader: true})
		}
	}
	return entries, nil
}

func keyPath(parent []string, node *unstable.Node) []string {
	path := slices.Clone(parent)
	for parts := node.Key(); parts.Next(); {
		path = append(path, string(parts.Node().Data))
	}
	return path
}

// syntaxError words the decoder's error afresh, because that one may quote a value.
func syntaxError(data []byte, err error) error {
	line := 1
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = decode.Position()
	}
	lines := strings.Split(string(data), "\n")
	text := lines[min(max(line, 1), len(lines))-1]
	hint := `write [section] or key = "value", with text in quotes`
	switch {
	case strings.Contains(err.Error(), "already"):
		hint = "this key or section is already in the file"
	case strings.ContainsAny(text, "“”‘’„"):
		hint = `use straight quotes ("), not curly ones`
	case strings.ContainsFunc(text, func(r rune) bool { return r > '~' && isPadding(r) }):
		hint = "the line has a non-breaking space or an invisible character; type it again"
	case strings.ContainsAny(text, "\x00\uFFFD"):
		hint = "save the file as UTF-8"
	}
	return fmt.Errorf("%d: not valid TOML: %s", line, hint)
}
