package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	// maxNeeds keeps what a grant button stands for short enough to read.
	maxNeeds = 4
	maxEcho  = 120
)

// Call is a tool call before masking, where it would be made, and what else its card shows.
type Call struct {
	Tool      string
	Input     json.RawMessage
	Host, Dir string
	// Repeatable is the asker's word that making the call again is harmless.
	Repeatable bool

	Detail      string
	RequestedBy string
	Links       []string
	Labels      map[string]string
}

// Reach says how much a Need covers.
type Reach string

// The reaches.
const (
	// SameCall is one tool with one input.
	SameCall Reach = "call"
	// SameCommand is one shell command, exactly.
	SameCommand Reach = "command"
	// Subcommand is a command of safeCommands, with any arguments that its entry accepts.
	Subcommand Reach = "subcommand"
	// Edits add and change ordinary files under a folder.
	Edits Reach = "edits"
)

// Need is something that must be granted for a call to pass unasked. Two calls
// have the same Key only if a grant for one is meant to cover the other.
type Need struct {
	Key string `json:"key"`
	// ExactKey, if set, is that of one command as it is written and by itself. A grant for that does as well.
	ExactKey string `json:"exact_key,omitempty"`
	Reach    Reach  `json:"reach"`
	// Version is that of the reading which made it. See currentVersion.
	Version int `json:"version,omitempty"`

	// The rest is masked, and only for showing.
	What string `json:"what,omitempty"`
	// After has the commands that must come before it in its chain.
	After string `json:"after,omitempty"`
	// With names what else must be as it was on the card.
	With string `json:"with,omitempty"`
	Host string `json:"host,omitempty"`
	Dir  string `json:"dir,omitempty"`
}

// Needs lists what a call needs. A call with no needs cannot be granted.
func Needs(c Call) ([]Need, error) {
	if len(c.Input) == 0 || string(c.Input) == "null" {
		return nil, nil // all that tells it from the next call is its title
	}
	input := coding.MembersOf(c.Input)
	s := c.scope(input)

	script, hasScript := input.Lookup("command")
	kind := coding.FindTool(c.Tool).Kind
	if hasScript && (kind == coding.Shell || kind == coding.PowerShell) {
		return s.commandNeeds(script, input)
	}
	if c.editsInside(input) {
		return []Need{s.need(Edits, "")}, nil
	}
	if !c.Repeatable && kind != coding.Read && kind != coding.Edit && kind != coding.Patch {
		return nil, nil // a second refund is not the same as the first
	}
	digest, err := proof.Digest(c.Input)
	if err != nil {
		return nil, err
	}
	return []Need{s.need(SameCall, c.Tool, c.Tool, digest)}, nil
}

// scope is what every need of one call must match, besides what the call does.
type scope struct {
	tool, host, dir string
	// values has each further condition, and labels has the card's word for it.
	values, labels []string
}

// scope takes in whatever text comes with the call, since the gateway cannot tell whether it widens its reach.
func (c Call) scope(input coding.Members) scope {
	s := scope{tool: c.Tool, host: c.Host, dir: c.Dir}
	// Over ACP, an agent may repeat the call's description as its detail.
	description := input.Text("description")
	if c.Detail != "" && c.Detail != description {
		s.require("the same detail", c.Detail)
	}
	if c.RequestedBy != "" {
		s.require("the same requester", c.RequestedBy)
	}
	if len(c.Links) > 0 {
		s.require("the same links", c.Links...)
	}
	if len(c.Labels) > 0 {
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
			pairs = append(pairs, name, c.Labels[name])
		}
		s.require("the same labels", pairs...)
	}
	return s
}

func (s *scope) require(label string, values ...string) {
	s.labels = append(s.labels, label)
	s.values = append(s.values, store.Fingerprint(append([]string{label}, values...)...))
}

func (s scope) need(reach Reach, what string, identity ...string) Need {
	key := store.Fingerprint(slices.Concat([]string{string(reach), s.host, s.dir}, identity)...)
	if len(s.values) > 0 {
		key = store.Fingerprint(append([]string{key}, s.values...)...)
	}
	return Need{
		Key:     key,
		Reach:   reach,
		Version: currentVersion,
		What:    echo(what),
		With:    echo(strings.Join(s.labels, ", ")),
		Host:    mask.Text(s.host),
		Dir:     mask.Text(s.dir),
	}
}

func echo(text string) string { return card.Brief(mask.Text(text), maxEcho) }
