package discord

import (
	"strconv"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	// The library is older than these components.
	textDisplayComponent discordgo.ComponentType = 10
	labelComponent       discordgo.ComponentType = 18
	radioGroupComponent  discordgo.ComponentType = 21

	fieldID        = "text"
	maxTitle       = 45
	maxPlaceholder = 100
	maxComponents  = 5
	maxRadios      = 10
	// maxHint is also the limit of an option's label.
	maxHint = 100
	// maxAbout leaves room for the worst escaping in a text display's 4,000.
	maxAbout = 300
)

var formLimits = mediation.FormLimits{Fields: maxComponents, Choices: 25, Value: 4000}

type modal struct {
	CustomID   string  `json:"custom_id"`
	Title      string  `json:"title"`
	Components []field `json:"components"`
}

// field is a part of a modal, as it is sent or as it comes back.
type field struct {
	Type        discordgo.ComponentType  `json:"type"`
	Content     string                   `json:"content,omitempty"`
	Label       string                   `json:"label,omitempty"`
	Component   *field                   `json:"component,omitempty"`
	CustomID    string                   `json:"custom_id,omitempty"`
	Style       discordgo.TextInputStyle `json:"style,omitempty"`
	Placeholder string                   `json:"placeholder,omitempty"`
	Value       string                   `json:"value,omitempty"`
	Description string                   `json:"description,omitempty"`
	Required    *bool                    `json:"required,omitempty"`
	MinValues   *int                     `json:"min_values,omitempty"`
	Options     []choice                 `json:"options,omitempty"`
	// Values is what a menu comes back with. Radio buttons have a Value.
	Values []string `json:"values,omitempty"`
}

type choice struct {
	Label   string `json:"label"`
	Value   string `json:"value"`
	Default bool   `json:"default,omitempty"`
}

func newModal(f mediation.Form) modal {
	m := modal{CustomID: f.Data, Title: adapterkit.Shorten(f.Title, maxTitle)}
	if !adapterkit.Blank(f.About) && len(f.Fields) < maxComponents {
		about := box(adapterkit.Shorten(f.About, maxAbout), "")
		m.Components = append(m.Components, field{Type: textDisplayComponent, Content: about})
	}
	for _, wanted := range f.Fields {
		m.Components = append(m.Components, labelled(wanted))
	}
	if len(f.Fields) > 0 {
		return m
	}
	input := &field{
		Type: discordgo.TextInputComponent, CustomID: fieldID, Style: discordgo.TextInputParagraph,
		Placeholder: adapterkit.Shorten(f.Placeholder, maxPlaceholder),
	}
	label := field{Type: labelComponent, Label: adapterkit.Shorten(f.Label, maxTitle), Component: input}
	m.Components = append(m.Components, label)
	return m
}

// typed returns what was written in a modal.
func typed(fields []field) string {
	for _, f := range fields {
		if f.Component != nil && f.Component.CustomID == fieldID {
			return f.Component.Value
		}
	}
	return ""
}

func labelled(f mediation.Field) field {
	input := &field{CustomID: f.ID, Required: new(false)}
	switch n := len(f.Choices); {
	case n == 0 && f.Multiline:
		input.Type, input.Style, input.Value = discordgo.TextInputComponent, discordgo.TextInputParagraph, f.Value
	case n == 0:
		input.Type, input.Style, input.Value = discordgo.TextInputComponent, discordgo.TextInputShort, f.Value
	case n >= 2 && n <= maxRadios:
		input.Type = radioGroupComponent
	default:
		input.Type, input.MinValues = discordgo.SelectMenuComponent, new(0)
	}
	for i, text := range f.Choices {
		label := adapterkit.Shorten(text, maxHint)
		input.Options = append(input.Options, choice{Label: label, Value: strconv.Itoa(i), Default: i == f.Picked})
	}
	label := field{Type: labelComponent, Label: adapterkit.Shorten(f.Label, maxTitle), Component: input}
	if !adapterkit.Blank(f.Hint) {
		label.Description = adapterkit.Shorten(f.Hint, maxHint)
	}
	return label
}

// filled returns what the inputs of a modal with Fields hold.
func filled(fields []field) *mediation.Filled {
	out := &mediation.Filled{Typed: map[string]string{}, Picked: map[string]int{}}
	for _, f := range fields {
		input := f.Component
		if input == nil || input.CustomID == fieldID {
			continue
		}
		if input.Type == discordgo.TextInputComponent {
			out.Typed[input.CustomID] = input.Value
			continue
		}
		picked := input.Value
		if len(input.Values) > 0 {
			picked = input.Values[0]
		}
		place, err := strconv.Atoi(picked)
		if err == nil {
			out.Picked[input.CustomID] = place
		}
	}
	return out.OrNil()
}
