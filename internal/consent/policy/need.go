package policy

import (
	"encoding/json"
	"slices"

	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/mediation/card"
	"github.com/gateway/gateway/internal/store"
)

const (
	// maxNeeds keeps what a grant button stands for short enough to read.
	maxNeeds = 4
	maxEcho  = 120
)

// Call is a tool call before masking, and where it would be made.
type Call struct {
	Tool      string
	Input     json.RawMessage
	Host, Dir string
}

// Reach says how much a Need covers.
type Reach string

// The reaches.
const (
	// SameCall is one tool with one input.
	SameCall Reach = "call"
	// SameCommand is one shell command, exactly.
	SameCommand Reach = "command"
	// Subcommand is a program and its subcommand, with plain arguments.
	Subcommand Reach = "subcommand"
	// Edits are changes to ordinary files under a folder.
	Edits Reach = "edits"
)

// Need is something that must be granted for a call to pass unasked. Two calls
// have the same Key only if a grant for one is meant to cover the other.
type Need struct {
	Key   string `json:"key"`
	Reach Reach  `json:"reach"`
	// The rest is masked, and only for showing.
	What string `json:"what,omitempty"`
	Host string `json:"host,omitempty"`
	Dir  string `json:"dir,omitempty"`
}

// Needs lists what a call needs. Anything that is not understood needs itself, exactly.
// A call with no needs cannot be granted.
func Needs(c Call) ([]Need, error) {
	if len(c.Input) == 0 || string(c.Input) == "null" {
		return nil, nil // all that tells it from the next call is its title
	}
	digest, err := proof.Digest(c.Input)
	if err != nil {
		return nil, err
	}
	var input map[string]json.RawMessage
	if json.Unmarshal(c.Input, &input) == nil {
		if script, ok := c.script(input); ok {
			return c.commandNeeds(script), nil
		}
		if c.editsInside(input) {
			return []Need{c.need(Edits, "", "")}, nil
		}
	}
	return []Need{c.need(SameCall, c.Tool, c.Tool, digest)}, nil
}

func (c Call) need(reach Reach, what string, identity ...string) Need {
	return Need{
		Key: store.Fingerprint(slices.Concat([]string{string(reach), c.Host, c.Dir}, identity)...), Reach: reach,
		What: card.Brief(mask.Text(what), maxEcho), Host: mask.Text(c.Host), Dir: mask.Text(c.Dir),
	}
}

// Words says what the need covers, leaving out where.
func (n Need) Words() []card.Span {
	switch n.Reach {
	case Subcommand:
		return []card.Span{card.Literal(n.What), card.Words(" with any plain arguments")}
	case SameCommand:
		return []card.Span{card.Words("exactly "), card.Literal(n.What)}
	case Edits:
		return []card.Span{card.Words("adding, changing and deleting any file but hidden ones and agents' settings")}
	default:
		return []card.Span{card.Literal(n.What), card.Words(" with the very same input")}
	}
}

func (n Need) place() (spans []card.Span) {
	if n.Dir != "" {
		spans = append(spans, card.Words(", in "), card.Literal(card.Brief(n.Dir, maxEcho)))
	}
	if n.Host != "" {
		spans = append(spans, card.Words(" on "), card.Literal(card.Brief(n.Host, maxEcho)))
	}
	return spans
}

// Describe says what a grant for the needs of one call would cover.
func Describe(needs []Need) (spans []card.Span) {
	for i, n := range needs {
		if i > 0 {
			spans = append(spans, card.Words("; "))
		}
		spans = append(spans, n.Words()...)
	}
	return append(spans, needs[0].place()...)
}

func text(input map[string]json.RawMessage, name string) (value string, ok bool) {
	raw := input[name]
	ok = len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &value) == nil
	return value, ok
}

// onlyHas reports whether the input has no members but the named ones. Any other might change what the call does.
func onlyHas(input map[string]json.RawMessage, names ...string) bool {
	for name := range input {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return true
}
