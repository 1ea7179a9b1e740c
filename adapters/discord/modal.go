package discord

import (
	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	// The library is older than these two components.
	textDisplayComponent discordgo.ComponentType = 10
	labelComponent       discordgo.ComponentType = 18

	fieldID        = "text"
	maxTitle       = 45
	maxPlaceholder = 100
	// maxAbout leaves room for the worst escaping in a text display's 4,000.
	maxAbout = 300
)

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
}

func newModal(f mediation.Form) modal {
	m := modal{CustomID: f.Data, Title: adapterkit.Shorten(f.Title, maxTitle)}
	if !adapterkit.Blank(f.About) {
		about := box(adapterkit.Shorten(f.About, maxAbout), "")
		m.Components = append(m.Components, field{Type: textDisplayComponent, Content: about})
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
