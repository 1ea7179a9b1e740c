package slack

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation/card"
)

const (
	// maxText keeps a card to the length that Slack advises for a message.
	maxText = 4000
	// Slack does not publish how large a message's blocks may be. Reports put it near 13,000 characters.
	maxBlockBytes = 12_000
	maxLinkBytes  = 2500
	maxBlocks     = 50
	maxPerRow     = 25
	maxLabel      = 75
	maxValue      = 2000
	maxBlockID    = 255
	maxPreview    = 200

	// refPrefix starts the id of a card's text block, which outside text cannot choose.
	refPrefix  = "ref:"
	linkPrefix = "link"
)

// Fits implements mediation.Adapter.
func (*Bot) Fits(c card.Card) bool {
	for _, row := range c.Buttons {
		unfit := func(b card.Button) bool { return !isLabel(b.Label) || b.Data == "" || len(b.Data) > maxValue }
		if len(row) > maxPerRow || slices.ContainsFunc(row, unfit) {
			return false
		}
	}
	t := layOut(c)
	if !t.visible || t.width > maxText || len(refPrefix+c.Ref) > maxBlockID {
		return false
	}
	blocks := render(c)
	encoded, err := json.Marshal(blocks)
	return err == nil && len(blocks) <= maxBlocks && len(encoded) <= maxBlockBytes
}

func isLabel(s string) bool { return !adapterkit.Blank(s) && adapterkit.Width(s) <= maxLabel }

func plain(s string) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.PlainTextType, Text: s, Emoji: new(false)}
}

func render(c card.Card) []slack.Block {
	blocks := []slack.Block{layOut(c).block(refPrefix + c.Ref)}
	if links := linkButtons(c.Links); len(links) > 0 {
		blocks = append(blocks, slack.NewActionBlock("links", links...))
	}
	for i, row := range c.Buttons {
		var buttons []slack.BlockElement
		for j, b := range row {
			button := slack.NewButtonBlockElement(fmt.Sprint("button", j), b.Data, plain(b.Label))
			switch b.Tone {
			case card.Positive:
				button.Style = slack.StylePrimary
			case card.Negative:
				button.Style = slack.StyleDanger
			}
			buttons = append(buttons, button)
		}
		if len(buttons) > 0 {
			blocks = append(blocks, slack.NewActionBlock(fmt.Sprint("row", i), buttons...))
		}
	}
	return blocks
}

// linkButtons leaves out a link rather than cut its host or crowd out the text, which shows it anyway.
func linkButtons(links []card.Link) (buttons []slack.BlockElement) {
	room := maxLinkBytes
	for i, link := range links {
		if isLabel(link.Label) && link.URL != "" && len(link.URL) <= room && len(buttons) < maxPerRow {
			room -= len(link.URL)
			buttons = append(buttons, slack.NewButtonBlockElement(fmt.Sprint(linkPrefix, i), "", plain(link.Label)).WithURL(link.URL))
		}
	}
	return buttons
}

// preview is what a notification shows. It is the one text that Slack parses, so it is escaped.
func preview(c card.Card) string {
	lines := []string{c.Heading}
	if len(c.Body) > 0 {
		lines = append(lines, card.PlainText(c.Body[:1]))
	}
	return escape(adapterkit.Shorten(strings.TrimSpace(strings.Join(lines, "\n")), maxPreview))
}

func escape(s string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(s)
}

func layOut(c card.Card) *richText {
	t := &richText{}
	t.write(c.Heading, bold)
	t.blocks(c.Body, 1)
	t.blocks(c.Status, 2)
	if c.Ref != "" {
		t.gap(1)
		t.write("Ref ", words)
		t.write(c.Ref, code)
	}
	return t
}

// blocks writes one-line blocks close together, and sets the title apart.
func (t *richText) blocks(blocks []card.Block, breaks int) {
	for i, b := range blocks {
		if b.Label == "" && adapterkit.Blank(b.Text) && len(b.Spans) == 0 {
			continue
		}
		if b.Kind == card.KindStyled && i > 0 {
			breaks = 2
		}
		t.gap(breaks)
		t.paragraph(b)
		if breaks = 1; b.Kind == card.KindTitle || b.Kind == card.KindStyled {
			breaks = 2
		}
	}
}

func (t *richText) paragraph(b card.Block) {
	switch {
	case b.Kind == card.KindLine:
		for _, s := range b.Spans {
			if s.Literal {
				t.write(s.Text, code)
			} else {
				t.write(s.Text, words)
			}
		}
	case b.Kind == card.KindStyled:
		for _, s := range adapterkit.Inert(b.Spans) {
			t.write(s.Text, s.Style)
		}
	case b.Text == "":
		t.write(b.Label+": (empty)", words)
	case adapterkit.Blank(b.Text):
		t.write(b.Label+": (blank)", words)
	case b.Kind == card.KindTitle, b.Kind == card.KindFact:
		if b.Label != "" {
			t.write(b.Label+": ", words)
		}
		t.write(b.Text, code)
	default:
		t.write(b.Label, bold)
		t.box(strings.TrimSuffix(b.Text, "\n"))
	}
}

var (
	words = card.Style{}
	bold  = card.Style{Bold: true}
	code  = card.Style{Code: true}
)

// richText builds a rich text block. Its elements are literal, so there is nothing to escape.
type richText struct {
	parts []slack.RichTextElement
	// open is the section being written, and breaks what is owed before its next text.
	open    *slack.RichTextSection
	breaks  int
	width   int
	visible bool
}

// inert returns a block that shows a text as code.
func inert(s string) slack.Block {
	t := &richText{}
	t.box(s)
	return t.block("")
}

func (t *richText) block(id string) slack.Block { return slack.NewRichTextBlock(id, t.parts...) }

func (t *richText) gap(breaks int) { t.breaks = breaks }

func (t *richText) element(s string, how card.Style) *slack.RichTextSectionTextElement {
	t.width += adapterkit.Width(s)
	t.visible = t.visible || !adapterkit.Blank(s)
	e := slack.NewRichTextSectionTextElement(s, nil)
	if how != words {
		e.Style = &slack.RichTextSectionTextStyle{Bold: how.Bold, Italic: how.Italic, Strike: how.Strike, Code: how.Code}
	}
	return e
}

func (t *richText) write(s string, how card.Style) {
	if s == "" {
		return // Slack refuses an empty element
	}
	if t.open == nil {
		t.open, t.breaks = slack.NewRichTextSection(), 0
		t.parts = append(t.parts, t.open)
	}
	if t.breaks > 0 {
		t.open.Elements = append(t.open.Elements, t.element(strings.Repeat("\n", t.breaks), words))
		t.breaks = 0
	}
	t.open.Elements = append(t.open.Elements, t.element(s, how))
}

func (t *richText) box(s string) {
	t.open = nil
	t.parts = append(t.parts, &slack.RichTextPreformatted{
		Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{t.element(s, words)},
	})
}
