package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/shell"
	"github.com/gateway/gateway/store"
)

// plainMembers are those of a shell tool's input that leave the meaning of its script as it is.
var plainMembers = []string{
	"command", "description", "timeout", "run_in_background", "is_background", "dangerouslyDisableSandbox",
}

// commandNeeds has a need for each command of an && chain, or else one for the whole script.
func (s scope) commandNeeds(script string, input coding.Members) ([]Need, error) {
	if err := s.requireMembers(input); err != nil {
		return nil, err
	}
	whole := []Need{s.exactly(script)}
	commands, isChain := shell.Chain(script)
	if !isChain || coding.FindTool(s.tool).Kind != coding.Shell || s.dir == "" || !input.OnlyHas(plainMembers...) {
		return whole, nil
	}
	var needs []Need
	for i, command := range commands {
		need := s.commandNeed(command, commands[:i])
		same := slices.IndexFunc(needs, func(earlier Need) bool { return earlier.Key == need.Key })
		if same < 0 {
			needs = append(needs, need)
		} else {
			needs[same].ExactKey = "" // it now stands for two commands
		}
	}
	if len(needs) > maxNeeds {
		return whole, nil
	}
	return needs, nil
}

// requireMembers adds to the scope all of a shell tool's input but its script, its timeout and prose.
func (s *scope) requireMembers(input coding.Members) error {
	for _, name := range slices.Sorted(maps.Keys(input)) {
		value, isText := input.Lookup(name)
		switch {
		case name == "command", name == "timeout":
		case name == "description" && coding.IsNetworkRequest(value):
			s.require(value)
		case name == "description" && isText:
		case string(input[name]) == "true":
			s.require(name + " on") // such as dangerouslyDisableSandbox, which the person should see
		default:
			digest, err := proof.Digest(input[name])
			if err != nil {
				return err
			}
			s.require("the same "+name, digest)
		}
	}
	return nil
}

func (s scope) exactly(script string) Need { return s.need(SameCommand, script, s.tool, script) }

// commandNeed returns the need of one command of a chain, given those before it.
func (s scope) commandNeed(command shell.Command, before []shell.Command) Need {
	need := s.exactly(command.Source)
	name, _ := findSafe(command.Words)
	if name != nil {
		wide := s.need(Subcommand, strings.Join(name, " "), append([]string{s.tool}, name...)...)
		wide.ExactKey = need.Key
		return wide
	}
	if len(before) == 0 {
		return need
	}
	// Whoever allows "npm test && npm publish" has not allowed publishing with no tests, or after other ones.
	keys := []string{need.Key}
	var sources []string
	for _, earlier := range before {
		keys = append(keys, s.exactly(earlier.Source).Key)
		sources = append(sources, earlier.Source)
	}
	need.ExactKey = need.Key
	need.Key = store.Fingerprint(keys...)
	need.After = echo(strings.Join(sources, " && "))
	return need
}
