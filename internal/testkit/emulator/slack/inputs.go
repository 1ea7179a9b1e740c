package slack

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// inputNode is what only an input block, or its element, has.
type inputNode struct {
	Hint          json.RawMessage `json:"hint"`
	Optional      bool            `json:"optional"`
	InitialValue  string          `json:"initial_value"`
	Multiline     bool            `json:"multiline"`
	Options       []option        `json:"options"`
	InitialOption *option         `json:"initial_option"`
}

type option struct {
	Text  json.RawMessage `json:"text"`
	Value string          `json:"value"`
}

type field struct {
	controlIDs
	emulator.Input
	element  node
	optional bool
}

const maxInput = 3000

// maxOptions is by the type of the element.
var maxOptions = map[string]int{"radio_buttons": 10, "static_select": 100}

func (l *layout) input(b node) {
	e := cmp.Or(b.Element, &node{})
	f := field{controlIDs: controlIDs{b.BlockID, cmp.Or(e.ActionID, "auto")}, element: *e, optional: b.Optional}
	f.Label, f.Value, f.Multiline = l.textObject(b.Label, 2000, false), e.InitialValue, e.Multiline
	l.lines = append(l.lines, f.Label)
	if e.Placeholder != nil {
		l.lines = append(l.lines, l.textObject(e.Placeholder, 150, false))
	}
	if b.Hint != nil {
		l.lines = append(l.lines, l.textObject(b.Hint, 2000, false))
	}
	if e.Type == "plain_text_input" {
		l.require(e.MaxLength <= maxInput && width(f.Value) <= cmp.Or(e.MaxLength, maxInput), "an input is too long")
	} else {
		l.require(len(e.Options) > 0 && len(e.Options) <= maxOptions[e.Type], "%s has too many options, or none", e.Type)
	}
	for _, o := range e.Options {
		l.require(o.Value != "" && width(o.Value) <= 150, "an option's value must have 1 to 150 characters")
		text := l.textObject(o.Text, 75, false)
		f.Choices = append(f.Choices, text)
		if reflect.DeepEqual(&o, e.InitialOption) {
			f.Value = text
		}
	}
	l.require(e.InitialOption == nil || f.Value != "", "initial_option must be one of the options")
	l.fields = append(l.fields, f)
}

// state returns what a submission says of the field, and false if the app would not send that value.
func (f field) state(value string) (_ object, ok bool) {
	state, empty := object{"type": f.element.Type}, strings.TrimSpace(value) == ""
	switch {
	case f.Choices != nil && empty:
		state["selected_option"] = nil
	case f.Choices != nil:
		state["selected_option"] = f.element.Options[slices.Index(f.Choices, value)]
	case empty:
		state["value"] = nil
	default:
		state["value"] = value
	}
	return state, (f.optional || !empty) && width(value) <= cmp.Or(f.element.MaxLength, maxInput)
}
