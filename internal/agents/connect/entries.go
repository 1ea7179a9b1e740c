package connect

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"
)

const (
	serverName = "gateway"
	// allowRule lets Claude Code call the server's tools without asking.
	allowRule = "mcp__" + serverName
)

var (
	serverPath = path{"mcpServers", serverName}
	rulesPath  = path{"permissions", "allow"}

	errNameTaken = fmt.Errorf("it has another MCP server named %q; rename that one", serverName)
)

type hookEntry struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
}

type hookGroup struct {
	Hooks []hookEntry `json:"hooks"`
}

type serverEntry struct {
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

func (e serverEntry) words() []string { return append([]string{e.Command}, e.Args...) }

func (s Setup) server() serverEntry {
	return serverEntry{Command: s.Program, Args: []string{"mcp", "--agent", s.Agent.Name, "--home", s.Home}}
}

func (s Setup) hookCommand() (_ string, err error) {
	words := []string{filepath.ToSlash(s.Program), "hook", s.Agent.Name, "--home", filepath.ToSlash(s.Home)}
	if s.Grace != "" {
		words = append(words, "--grace", s.Grace)
	}
	for i, word := range words {
		if words[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", fmt.Errorf("%q cannot be written in a shell command: %w", word, err)
		}
	}
	return strings.Join(words, " "), nil
}

// wrote reports whether the words run the subcommand on this home, as Connect writes them.
func (s Setup) wrote(words []string, subcommand string) bool {
	i := slices.Index(words, "--home") + 1
	return i > 2 && i < len(words) && words[1] == subcommand && filepath.Clean(words[i]) == filepath.Clean(s.Home)
}

// replaces also takes what was written by hand or for another home, since two would each raise a card.
func (s Setup) replaces(words []string, subcommand string) bool {
	return s.wrote(words, subcommand) ||
		len(words) > 1 && words[1] == subcommand &&
			(words[0] == s.Program || strings.TrimSuffix(filepath.Base(words[0]), ".exe") == "gateway")
}

// findHooks returns the paths of an event's hooks that match, last first.
func findHooks(d *document, event path, match func(words []string, subcommand string) bool) (found []path) {
	for g := range d.count(event) {
		group := event.at(g).to("hooks")
		for h := range d.count(group) {
			// This runs nothing. Anything but a plain command is an error, and somebody else's.
			words, err := shell.Fields(read[string](d, group.at(h).to("command")), func(string) string { return "" })
			if err == nil && match(words, "hook") {
				found = append(found, group.at(h))
			}
		}
	}
	slices.Reverse(found)
	return found
}

func removeHook(d *document, p path) {
	d.remove(p)
	if d.count(p[:len(p)-1]) == 0 {
		d.remove(p[:len(p)-2])
	}
}

// addHooks moves no other hook, since Codex trusts each by its position.
func (s Setup) addHooks(d *document) {
	command, err := s.hookCommand()
	d.fail(err)
	for _, e := range s.Agent.Hooks.Events {
		event := path{"hooks", e.Name}
		timeout := int64(e.Timeout / s.Agent.Hooks.TimeoutUnit)
		d.ensure(event, "[]")
		s.removeNarrowed(d, event)
		found := findHooks(d, event, s.replaces)
		if len(found) == 0 {
			entry := hookEntry{Type: "command", Command: command, Timeout: timeout}
			set(d, event.at(d.count(event)), hookGroup{Hooks: []hookEntry{entry}})
			continue
		}
		for _, extra := range found[:len(found)-1] {
			removeHook(d, extra)
		}
		set(d, found[len(found)-1].to("command"), command)
		set(d, found[len(found)-1].to("timeout"), timeout)
	}
}

// removeNarrowed removes the gateway's hooks that run only for some tools, or in the background.
// Rules and Stop hold only if the host waits for the hook before every call.
func (s Setup) removeNarrowed(d *document, event path) {
	for _, p := range findHooks(d, event, s.replaces) {
		group := slices.Clone(p[:len(p)-2])
		matcher := read[string](d, group.to("matcher"))
		if !slices.Contains([]string{"", "*", ".*"}, matcher) || read[bool](d, p.to("async")) {
			removeHook(d, p)
		}
	}
}

// removeHooks looks at every event, since another release may have written others.
func (s Setup) removeHooks(d *document) {
	for _, event := range items(d.find(path{"hooks"})) {
		for _, p := range findHooks(d, path{"hooks", event.name}, s.wrote) {
			removeHook(d, p)
		}
	}
}

func (s Setup) addServer(d *document) {
	if d.find(serverPath) != nil && !s.replaces(read[serverEntry](d, serverPath).words(), "mcp") {
		d.fail(errNameTaken)
	}
	d.ensure(serverPath, "{}")
	set(d, serverPath.to("command"), s.server().Command)
	set(d, serverPath.to("args"), s.server().Args)
	settings := s.Settings()
	if settings.ServerKey != "" {
		set(d, serverPath.to(settings.ServerKey), json.RawMessage(settings.ServerValue))
	}
}

func (s Setup) removeServer(d *document) {
	if s.wrote(read[serverEntry](d, serverPath).words(), "mcp") {
		d.remove(serverPath)
	}
}

func addRule(d *document) {
	d.ensure(rulesPath, "[]")
	if !slices.Contains(read[[]string](d, rulesPath), allowRule) {
		set(d, rulesPath.at(d.count(rulesPath)), allowRule)
		d.made = append(d.made, allowRule)
	}
}

func removeRule(d *document, made []string) {
	if i := slices.Index(read[[]string](d, rulesPath), allowRule); i >= 0 && slices.Contains(made, allowRule) {
		d.remove(rulesPath.at(i))
	}
}

// prune removes the containers that Connect made and that are empty again, innermost first.
func prune(d *document, made []string) {
	for _, name := range slices.Backward(made) {
		p := path(strings.Split(name, "."))
		if v := d.find(p); v != nil && strings.Trim(d.text[v.StartOffset:v.EndOffset], blank+"{}[]") == "" {
			d.remove(p)
		}
	}
}
