package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
)

var serverTable = []string{"mcp_servers", serverName}

var errInline = errors.New("it defines mcp_servers inline; " +
	"give each server a table of its own, as in [mcp_servers.NAME]")

// statement is a table's header or a key with its value.
type statement struct {
	// key is complete, and below the server's table.
	key []string
	// plain is true for a key that is written without dots.
	plain      bool
	start, end int
}

// tomlServer returns the gateway's entry, or nil.
func tomlServer(text string) (*serverEntry, error) {
	var settings struct {
		Servers struct {
			Gateway *serverEntry `toml:"gateway"`
		} `toml:"mcp_servers"`
	}
	// Decoding into a struct skips other tables, and with them their mistakes.
	err := toml.Unmarshal([]byte(text), &map[string]any{})
	if err == nil {
		err = toml.Unmarshal([]byte(text), &settings)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		err = fmt.Errorf("line %d: %s", line, strings.TrimPrefix(bad.Error(), "toml: "))
	}
	return settings.Servers.Gateway, err
}

// serverStatements lists what defines the gateway's entry in valid TOML, last first.
func serverStatements(text string) (found []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		var key []string
		start, end := -1, 0
		for parts := node.Key(); parts.Next(); {
			raw := parts.Node().Raw
			key = append(key, string(parts.Node().Data))
			end = int(raw.Offset + raw.Length)
			if start < 0 {
				start = int(raw.Offset)
			}
		}
		plain := node.Kind == unstable.KeyValue && len(key) == 1
		if node.Kind == unstable.KeyValue {
			key, end = slices.Concat(table, key), int(node.Raw.Offset+node.Raw.Length)
		} else {
			table = key
		}
		if len(key) >= len(serverTable) && slices.Equal(key[:len(serverTable)], serverTable) {
			found = append(found, statement{key: key[len(serverTable):], plain: plain, start: start, end: end})
		}
	}
	slices.Reverse(found)
	return found
}

func (s Setup) addTOMLServer(text string) (string, error) {
	old, err := tomlServer(text)
	if err != nil {
		return "", err
	}
	want, eol := s.server(), lineEnding(text)
	// JSON's strings are also TOML's.
	var quoted []string
	for _, word := range want.words() {
		quoted = append(quoted, string(hujson.String(word)))
	}
	command, args := "command = "+quoted[0], "args = ["+strings.Join(quoted[1:], ", ")+"]"
	switch {
	case old == nil:
		table := "[" + strings.Join(serverTable, ".") + "]" + eol + command + eol + args
		settings := s.Settings()
		if settings.ServerKey != "" {
			table += eol + settings.ServerKey + " = " + settings.ServerValue
		}
		switch {
		case text == "":
			text = table + eol
		case strings.HasSuffix(text, "\n"):
			text += eol + table + eol
		default:
			text += eol + eol + table
		}
	case !s.replaces(old.words(), "mcp"):
		return "", errNameTaken
	case !slices.Equal(old.words(), want.words()):
		for _, st := range serverStatements(text) {
			if st.plain && slices.Equal(st.key, []string{"command"}) {
				text = text[:st.start] + command + text[st.end:]
			} else if st.plain && slices.Equal(st.key, []string{"args"}) {
				text = text[:st.start] + args + text[st.end:]
			}
		}
	}
	if now, err := tomlServer(text); err != nil || now == nil || !slices.Equal(now.words(), want.words()) {
		return "", errInline
	}
	return text, nil
}

func (s Setup) removeTOMLServer(text string) (string, error) {
	old, err := tomlServer(text)
	if err != nil || old == nil || !s.wrote(old.words(), "mcp") {
		return text, err
	}
	eol := lineEnding(text)
	for _, st := range serverStatements(text) {
		before := text[:strings.LastIndexByte(text[:st.start], '\n')+1]
		_, after, ended := strings.Cut(text[st.end:], "\n")
		if !ended {
			before = strings.TrimSuffix(before, eol)
		}
		// The blank line above the table came with it.
		if len(st.key) == 0 && (strings.HasSuffix(before, "\n"+eol) || !ended) {
			before = strings.TrimSuffix(before, eol)
		}
		text = before + after
	}
	if now, err := tomlServer(text); err != nil || now != nil {
		return "", errInline
	}
	return text, nil
}
