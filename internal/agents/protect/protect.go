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
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/coding"
)

// Call is a tool call, in the agent's own terms.
type Call struct {
	Tool  string
	Input json.RawMessage
	// Paths are files that the call is said to use, apart from those in its input.
	Paths []string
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
const (
	folderMembers  = "cwd workdir dir_path directory"
	commandMembers = "command cmd chars"
	patchMembers   = "patch patchText input"
	pathMembers    = "file_path filePath filepath absolute_path notebook_path path paths include source destination"
)

// refusalAdvice ends the reason for a refusal.
const refusalAdvice = "Do not try another way. If the work needs it, ask the person to do it in their own terminal."

// Check says whether a call must be refused, or always asked about.
func Check(call Call, places Places) Verdict {
	c := &checker{Places: places, dir: call.Dir, variables: map[string]string{}}
	c.homes = []string{fold(places.Home), fold(followLinks(places.Home)), packagedHome}
	for _, pair := range places.Environ {
		name, value, _ := strings.Cut(pair, "=")
		c.variables[name] = value
	}
	c.variables["PWD"] = "."

	input := coding.MembersOf(call.Input)
	for _, folder := range texts(input, folderMembers) {
		c.dir = c.absolute(folder)
	}
	// An MCP tool is known by the last part of its name.
	parts := strings.Split(call.Tool, "__")
	known, tool := coding.FindTool(parts[len(parts)-1]), strings.ToLower(parts[len(parts)-1])

	paths := append(texts(input, pathMembers+" "+known.File), call.Paths...)
	switch {
	case tool == "ls" || hasAnyPrefix(tool, "glob", "list"):
	case hasAnyPrefix(tool, "grep", "search") && len(paths) == 0:
		c.path(".", reads)
	case known.Kind == coding.Read, hasAnyPrefix(tool, "read", "grep", "search", "view", "get"):
		c.paths(paths, reads)
	default:
		c.paths(paths, writes)
	}
	for _, patch := range texts(input, patchMembers) {
		c.paths(coding.PatchFiles(patch), writes)
	}
	switch words := texts(input, commandMembers); {
	case len(words) == 0:
	case known.Kind == coding.Patch:
		c.paths(coding.PatchFiles(words[0]), writes)
	case len(words) > 1:
		c.command(words, "")
	case known.Kind == coding.PowerShell:
		c.script(fromPowerShell.Replace(words[0]))
	default:
		c.script(words[0])
	}
	return c.verdict
}

// fromPowerShell makes a simple PowerShell command readable as Bash.
var fromPowerShell = strings.NewReplacer(`\`, "/", "& ", "\n", "$env:", "$")

// texts returns the strings in the named members, each of which may be one string or a list.
func texts(input coding.Members, names string) (all []string) {
	for name := range strings.FieldsSeq(names) {
		one := input.Text(name)
		var several []string
		if one != "" {
			all = append(all, one)
		} else if json.Unmarshal(input[name], &several) == nil {
			all = append(all, several...)
		}
	}
	return all
}

// checker follows one call, and keeps the gravest verdict on its parts.
type checker struct {
	Places
	// homes and hookFiles hold each place folded, both as it was given and with its links followed.
	homes, hookFiles []string
	verdict          Verdict

	// The rest is the state of the shell that would run the call.
	dir       string
	variables map[string]string
	// scripts counts those that have been read.
	scripts int
	// toListed is what the script may do to the files that one of its commands lists, as in "find | xargs cat".
	toListed access
}

func (c *checker) decide(action Action, reason string) {
	if action > c.verdict.Action {
		c.verdict = Verdict{Action: action, Reason: reason}
	}
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// isIn reports whether a word is in a list of words with spaces between.
func isIn(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
