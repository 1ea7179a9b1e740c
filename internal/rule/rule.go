// Package rule holds the rules of the settings file, and finds the one that a request meets.
//
// The server and the hooks of coding agents both match with it, so they cannot disagree.
package rule

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/vm"
)

// What a rule does with a request.
const (
	Allow = "allow"
	Deny  = "deny"
	Route = "route"
)

// Rule says what becomes of the requests that match all of its conditions. In a
// pattern, * stands for any text; of several patterns, one must match.
type Rule struct {
	Name string
	// Line is where it starts in the settings file.
	Line int
	// Workspace is the name of the one workspace that it is for.
	Workspace string

	Agents, Tools, Commands []string
	Labels                  map[string]string
	When                    *When

	Action, Reason string
	// To and EscalateTo name people, and rooms as "room:NAME". Groups are spelt out.
	To     []string
	Quorum int
	// NoSelfApproval bars the agent's owner, and the person on whose behalf it asks.
	NoSelfApproval             bool
	RemindAfter, EscalateAfter time.Duration
	EscalateTo                 []string
}

// Binds reports whether the rule limits who may approve, and does more than remind.
func (r Rule) Binds() bool { return len(r.To) > 0 || r.Quorum > 1 || r.NoSelfApproval }

// maskMark starts what stands in for a credential. No rule can know what was there.
const maskMark = "⟦masked"

// Sample is a request, with its credentials masked, as far as rules are concerned.
type Sample struct {
	Agent string
	// Tool is empty, and Argv nil, for a request that has none.
	Tool  string
	Input json.RawMessage
	Argv  []string
	// Program is the file that Argv[0] stands for, if that is known.
	Program string
	Labels  map[string]string
	// RequestedBy, Host and Dir are the asker's own word, and may be empty.
	RequestedBy, Host, Dir string
	// Unasked marks a call that a hook sees although its agent asks nothing.
	Unasked bool
	// Questions can be routed, and neither allowed nor denied.
	Questions bool
}

// List holds rules in the order in which they are tried.
type List []Rule

// Match returns the first rule that the sample meets, or nil.
func (rules List) Match(s Sample) *Rule {
	if len(rules) == 0 {
		return nil
	}
	t := newMatcher(s)
	for i := range rules {
		if t.miss(&rules[i]) == "" {
			return &rules[i]
		}
	}
	return nil
}

// Misses says, for each rule ahead of the one that matches, which of its conditions the sample fails.
func (rules List) Misses(s Sample) (conditions []string) {
	t := newMatcher(s)
	for i := range rules {
		condition := t.miss(&rules[i])
		if condition == "" {
			break
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

// matcher reads a sample's command once, however many rules ask about it.
type matcher struct {
	Sample
	agent   string
	command *reading
	// variables are worked out for the first expression.
	variables *variables
	machine   vm.VM
}

func newMatcher(s Sample) matcher {
	return matcher{Sample: s, agent: strings.ToLower(s.Agent), command: read(s)}
}

func (t *matcher) miss(r *Rule) string {
	switch {
	case t.Questions && r.Action != Route:
		return "kind"
	case !anyGlob(r.Agents, t.agent):
		return "agent"
	case len(r.Tools) > 0 && (t.Tool == "" || !anyGlob(r.Tools, t.Tool)):
		return "tool"
	case r.Action == Allow && t.commandRidesAlong(r):
		return "command"
	case len(r.Labels) > 0 && !t.hasLabels(r):
		return "labels"
	case len(r.Commands) > 0 && !t.hasCommand(r):
		return "command"
	case r.When != nil && !t.meetsWhen(r):
		return "when"
	}
	return ""
}

// commandRidesAlong reports whether a rule that looks at a harmless tool or input would let a command through too.
func (t *matcher) commandRidesAlong(r *Rule) bool {
	looksElsewhere := len(r.Tools) > 0 || r.When != nil && (t.Tool != "" || t.Input != nil)
	return t.Argv != nil && len(r.Commands) == 0 && looksElsewhere
}

func (t *matcher) hasCommand(r *Rule) bool {
	if r.Action == Allow {
		return t.command.onlyRuns(r.Commands)
	}
	return t.command.mayRun(r.Commands)
}

// hasLabels counts a masked value as meeting a rule that denies or routes.
func (t *matcher) hasLabels(r *Rule) bool {
	if len(r.Labels) > len(t.Labels) {
		return false
	}
	for name, pattern := range r.Labels {
		value, met := t.Labels[name]
		if met && strings.Contains(value, maskMark) {
			met = r.Action != Allow || pattern == "*"
		} else if met {
			met = glob(pattern, value)
		}
		if !met {
			return false
		}
	}
	return true
}

func anyGlob(patterns []string, text string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return glob(pattern, text) })
}

// glob knows only *, which also matches slashes.
func glob(pattern, text string) bool {
	piece, pattern, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, piece)
	if !ok || !wild {
		return ok && text == ""
	}
	for {
		piece, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
		if !ok {
			return false
		}
	}
}
