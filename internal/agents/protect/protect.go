// Package protect keeps a coding agent from casually becoming its own approver.
//
// It looks at a tool call before any rule does. It refuses one that runs an administrator's
// command or touches the gateway's database, tokens or settings, and has a person asked about
// a change to the settings that run the hook.
//
// It reads only the call's own text, so it stops slips and casual attempts. It does not see
// what a script file does, or a search that starts above the gateway's home. Only running the
// gateway as another OS user is a hard boundary.
package protect

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// Call is a tool call, in the agent's own terms.
type Call struct {
	Tool  string
	Input json.RawMessage
	// Dir is the absolute folder that relative paths start from.
	Dir string
}

// Places says where things are. Its paths are absolute.
type Places struct {
	// Home is the gateway's data folder, and Program its binary.
	Home, Program string
	// Settings are the agents' user settings files. A project's are known by their names.
	Settings []string
	// Environ holds the agent's variables as NAME=value, for "~" and "$HOME".
	Environ []string
}

// Action is what a bridge must do about a call.
type Action int

// The actions, from the mildest.
const (
	// NoOpinion leaves the call to the rules and to the agent's own settings.
	NoOpinion Action = iota
	// AlwaysAsk needs a person's tap, whatever a rule or a grant allows.
	AlwaysAsk
	// Refuse stops the call without asking anyone.
	Refuse
)

// Verdict is the answer about one call.
type Verdict struct {
	Action Action
	// Reason says why, in sentences that suit both the model and a person.
	Reason string
}

// The members of a tool's input that matter, under the names that the agents give them.
var (
	folderMembers  = []string{"cwd", "workdir", "dir_path", "directory"}
	commandMembers = []string{"command", "cmd", "chars"}
	patchMembers   = []string{"command", "patch", "patchText", "input"}
	pathMembers    = []string{
		"file_path", "filePath", "filepath", "absolute_path", "notebook_path", "path", "paths",
		"include", "source", "destination",
	}
)

// Check says whether a call must be refused, or always asked about.
func Check(call Call, places Places) Verdict {
	var input map[string]json.RawMessage
	if json.Unmarshal(call.Input, &input) != nil {
		return Verdict{}
	}
	c := newChecker(places, call.Dir)
	for _, folder := range texts(input, folderMembers...) {
		c.dir = c.absolute(folder)
	}
	// An MCP tool is known by the last part of its name.
	parts := strings.Split(strings.ToLower(call.Tool), "__")
	tool := parts[len(parts)-1]

	paths := texts(input, pathMembers...)
	if len(paths) == 0 && hasAnyPrefix(tool, "grep", "search") {
		paths = []string{"."}
	}
	for _, path := range paths {
		c.path(path, toolAccess(tool))
	}
	if tool == "apply_patch" || tool == "patch" {
		for _, patch := range texts(input, patchMembers...) {
			c.patch(patch)
		}
		return c.verdict
	}
	for _, name := range commandMembers {
		switch words := texts(input, name); {
		case len(words) > 1:
			c.command(words, "")
		case len(words) == 1 && tool == "powershell":
			c.roughScript(words[0])
		case len(words) == 1:
			c.script(words[0])
		}
	}
	return c.verdict
}

// texts returns the strings in the named members, each of which may be one string or a list.
func texts(input map[string]json.RawMessage, names ...string) []string {
	var all []string
	for _, name := range names {
		var one string
		var several []string
		switch value, given := input[name]; {
		case !given:
		case json.Unmarshal(value, &one) == nil && one != "":
			all = append(all, one)
		case json.Unmarshal(value, &several) == nil:
			all = append(all, several...)
		}
	}
	return all
}

func toolAccess(tool string) access {
	switch {
	case tool == "ls" || hasAnyPrefix(tool, "glob", "list"):
		return names
	case hasAnyPrefix(tool, "read", "grep", "search", "view", "get"):
		return reads
	}
	return writes
}

// checker follows one call, and keeps the gravest verdict on its parts.
type checker struct {
	Places
	// homes and hookFiles hold each place both as it was given and with its links followed.
	homes, hookFiles []string
	verdict          Verdict

	// The rest is the state of the shell that would run the call.
	dir       string
	variables variables
	// disguised says that a command may no longer see the variables that mark an agent's shell.
	disguised bool
	// scripts and listings count work, so that no call can hold the bridge up.
	scripts, listings int
}

func newChecker(places Places, dir string) *checker {
	c := &checker{Places: places, dir: dir, variables: variables{}}
	c.homes = []string{places.Home, followLinks(places.Home), filepath.FromSlash(packagedHome)}
	for _, pair := range places.Environ {
		name, value, _ := strings.Cut(pair, "=")
		c.variables[name] = value
	}
	return c
}

func (c *checker) decide(action Action, reason string) {
	if action > c.verdict.Action {
		c.verdict = Verdict{Action: action, Reason: reason}
	}
}

// patch checks the files that the headers of an apply_patch text name.
func (c *checker) patch(text string) {
	for line := range strings.Lines(text) {
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "***")
		_, file, named := strings.Cut(header, ": ")
		if isHeader && named {
			c.path(strings.TrimSpace(file), writes)
		}
	}
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
