package discord

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	stringSelect = 3
	radioGroup   = 21
	maxInput     = 4000
)

type modal struct {
	CustomID   string      `json:"custom_id"`
	Title      string      `json:"title"`
	Components []component `json:"components"`
}

// modalParts are what a component has only in a modal.
type modalParts struct {
	Description string        `json:"description,omitempty"`
	Required    *bool         `json:"required,omitempty"`
	Options     []modalOption `json:"options,omitempty"`
	Values      []string      `json:"values,omitempty"`
}

type modalOption struct {
	Label   string `json:"label"`
	Value   string `json:"value"`
	Default bool   `json:"default"`
}

// input returns what is typed in or picked from, if the component holds that.
func (c component) input() *component {
	switch {
	case c.Type == label && c.Component != nil && c.Component.Label == "":
		return c.Component
	case c.Type == actionRow && len(c.Components) == 1 && c.Components[0].Type == textInput:
		return &c.Components[0]
	}
	return nil
}

func (c component) isValidInput() bool {
	badOption := func(o modalOption) bool { return !within(strings.TrimSpace(o.Label), 100) || !within(o.Value, 100) }
	if !within(c.CustomID, 100) || width(c.Placeholder) > 100 || slices.ContainsFunc(c.Options, badOption) {
		return false
	}
	switch c.Type {
	case textInput:
		return c.Style >= 1 && c.Style <= 2 && c.MaxLength <= maxInput && width(c.Value) <= maxInput
	case radioGroup:
		return len(c.Options) >= 2 && len(c.Options) <= 10
	}
	return c.Type == stringSelect && len(c.Options) >= 1 && len(c.Options) <= 25
}

func (i *interaction) openModal(data json.RawMessage) *reply {
	var m modal
	if json.Unmarshal(data, &m) != nil {
		return &badJSON
	}
	if !within(m.CustomID, 100) || !within(m.Title, 45) || len(m.Components) > 5 {
		return new(invalid("data", "A modal has a custom id of up to 100, a title of up to 45, and up to 5 components."))
	}
	form := &emulator.Form{ID: i.ID, Title: m.Title}
	var markdown, labels []string
	for _, c := range m.Components {
		if c.Type == textDisplay && within(strings.TrimSpace(c.Content), 4000) {
			markdown = append(markdown, c.Content)
			continue
		}
		field := c.input()
		if field == nil || !field.isValidInput() || !within(c.Label+field.Label, 45) || width(c.Description) > 100 {
			return new(invalid("components", "Must be a text display, or a labelled input within its limits."))
		}
		in := emulator.Input{Label: c.Label + field.Label, Value: field.Value, Multiline: field.Style == 2}
		for _, o := range field.Options {
			in.Choices = append(in.Choices, o.Label)
			if o.Default {
				in.Value = o.Label
			}
		}
		form.Inputs, labels = append(form.Inputs, in), append(labels, in.Label, field.Placeholder+c.Description)
	}
	if form.Inputs == nil {
		return new(invalid("components", "Must hold an input."))
	}
	form.Text, form.Live = display(strings.Join(markdown, "\n"), &allowedMentions{Parse: []string{}}, suppressEmbeds, time.UTC)
	form.Text += "\n" + strings.Join(labels, "\n")
	i.form, i.modal = form, m
	return nil
}

// Submit implements emulator.FormPlatform.
func (s *Server) Submit(u emulator.User, f emulator.Form, text string) emulator.Event {
	s.t.Helper()
	return s.submit(u, f, []string{text})
}

// Fill implements emulator.FormPlatform.
func (s *Server) Fill(u emulator.User, f emulator.Form, changes map[string]string) emulator.Event {
	s.t.Helper()
	return s.submit(u, f, f.Filled(s.t, changes))
}

func (s *Server) submit(u emulator.User, f emulator.Form, values []string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	opener := s.interactions[f.ID]
	if len(values) != len(opener.form.Inputs) {
		s.t.Fatalf("the form has %d inputs", len(opener.form.Inputs))
	}
	data := interactionData{CustomID: opener.modal.CustomID}
	for n, c := range opener.modal.Components {
		sent, field := component{Type: c.Type, ID: n + 1}, c.input()
		if field != nil {
			filled, ok := field.filledWith(values[0])
			if !ok {
				s.t.Fatalf("the form takes no text of %d characters", width(values[0]))
			}
			values = values[1:]
			if c.Type == label {
				sent.Component = &filled
			} else {
				sent.Components = []component{filled}
			}
		}
		data.Components = append(data.Components, sent)
	}
	return s.interact(modalSubmitted, u, opener.channel, opener.Message, data)
}

// filledWith returns an input as it is submitted, and false if the app would not send that value.
func (c component) filledWith(value string) (_ component, ok bool) {
	filled := component{Type: c.Type, CustomID: c.CustomID}
	picked := slices.IndexFunc(c.Options, func(o modalOption) bool { return o.Label == value })
	switch {
	case c.Type == textInput:
		filled.Value = value
	case picked < 0:
	case c.Type == radioGroup:
		filled.Value = c.Options[picked].Value
	default:
		filled.Values = []string{c.Options[picked].Value}
	}
	optional := c.Required != nil && !*c.Required
	return filled, (optional || value != "") && width(value) <= cmp.Or(c.MaxLength, maxInput)
}
