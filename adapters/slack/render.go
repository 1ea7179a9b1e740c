package slack

import (
	"encoding/json"
	"fmt"
	"regexp"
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
	t := layOut(c)
	textFits := t.visible && t.width <= maxText && len(refPrefix+c.Ref) <= maxBlockID
	if !textFits || !adapterkit.RowsFit(c.Buttons, maxPerRow, maxLabel, maxValue) {
		return false
	}
	blocks := render(c)
	encoded, err := json.Marshal(blocks)
	return err == nil && len(blocks) <= maxBlocks && len(encoded) <= maxBlockBytes
}

var styles = map[card.Tone]slack.Style{card.Positive: slack.StylePrimary, card.Negative: slack.StyleDanger}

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
			buttons = append(buttons, button.WithStyle(styles[b.Tone]))
		}
		if len(buttons) > 0 {
			blocks = append(blocks, slack.NewActionBlock(fmt.Sprint("row", i), buttons...))
		}
	}
	return blocks
}

// linkButtons leaves out a link rather than cut its host or crowd out the text, which shows it anyway.
func linkButtons(links []card.Link) (buttons []slack.BlockElement) {
	left := maxLinkBytes
	for i, link := range links {
		hasSpace := len(link.URL) <= left && len(buttons) < maxPerRow
		if hasSpace && link.URL != "" && adapterkit.IsLabel(link.Label, maxLabel) {
			left -= len(link.URL)
			button := slack.NewButtonBlockElement(fmt.Sprint(linkPrefix, i), "", plain(link.Label))
			buttons = append(buttons, button.WithURL(link.URL))
		}
	}
	return buttons
}

// preview is what a notification shows: as much of the card's start as it has space for.
// It is the one text that Slack parses, so it is escaped.
func preview(c card.Card) string {
	c = adapterkit.Compact(c)
	for i, b := range c.Body {
		// A notification has no boxes, so a bar keeps their lines from passing for the gateway's.
		if b.Multiline() && b.Text != "" {
			start := adapterkit.Shorten(b.Text, maxPreview)
			lines := slices.DeleteFunc(strings.Split(start, "\n"), adapterkit.Blank)
			c.Body[i].Text = "▎ " + strings.Join(lines, "\n▎ ")
		}
	}
	all := c.Heading + "\n" + card.PlainText(c.Body)
	lines := slices.DeleteFunc(strings.Split(all, "\n"), adapterkit.Blank)
	return escape(adapterkit.Shorten(strings.Join(lines, "\n"), maxPreview))
}

func escape(s string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(s)
}

func layOut(c card.Card) *richText {
	c = adapterkit.Compact(c)
	t := &richText{}
	t.write(c.Heading, card.Style{Bold: true})
	t.blocks(c.Body)
	t.breaks = 1
	for _, person := range c.Notify {
		t.mention(person)
	}
	if c.Ref != "" {
		t.write("Ref ", words)
		t.write(c.Ref, card.Style{Code: true})
	}
	return t
}

func (t *richText) blocks(blocks []card.Block) {
	for b, breaks := range adapterkit.Spaced(blocks, 1) {
		t.breaks = breaks
		p := adapterkit.NewParagraph(b)
		for _, s := range p.Spans {
			t.span(s)
		}
		if p.Boxed {
			t.box(p.Box)
		}
	}
}

// words is the style of the gateway's own words.
var words card.Style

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

func (t *richText) element(s string, how card.Style) *slack.RichTextSectionTextElement {
	t.width += adapterkit.Width(s)
	t.visible = t.visible || !adapterkit.Blank(s)
	e := slack.NewRichTextSectionTextElement(s, nil)
	if how != words {
		e.Style = &slack.RichTextSectionTextStyle{
			Bold: how.Bold, Italic: how.Italic, Strike: how.Strike, Code: how.Code,
		}
	}
	return e
}

func (t *richText) write(s string, how card.Style) {
	if s == "" {
		return // Slack refuses an empty element
	}
	t.add(t.element(s, how))
}

// dateFormat is filled in by each reader's app, in their zone and language.
const dateFormat = "{date_short_pretty} {time}"

func (t *richText) span(s card.Span) {
	if s.Unix <= 0 {
		t.write(s.Text, s.Style)
		return
	}
	t.width += adapterkit.Width(s.Text)
	t.add(slack.NewRichTextSectionDateElement(s.Unix, dateFormat, nil, &s.Text))
}

var userPattern = regexp.MustCompile(`^[UW][A-Z0-9]+$`)

// userID undoes identity.origin, and returns "" for what is no user's id.
func userID(user string) string {
	_, id, _ := strings.Cut(user, "/")
	return userPattern.FindString(id)
}

func (t *richText) mention(person card.Mention) {
	if id := userID(person.User); id != "" {
		t.add(slack.NewRichTextSectionUserElement(id, nil))
		t.write(" ", words)
	}
}

func (t *richText) add(e slack.RichTextSectionElement) {
	if t.open == nil {
		t.open, t.breaks = slack.NewRichTextSection(), 0
		t.parts = append(t.parts, t.open)
	}
	if t.breaks > 0 {
		t.open.Elements = append(t.open.Elements, t.element(strings.Repeat("\n", t.breaks), words))
		t.breaks = 0
	}
	t.open.Elements = append(t.open.Elements, e)
}

func (t *richText) box(s string) {
	t.open = nil
	t.parts = append(t.parts, &slack.RichTextPreformatted{
		Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{t.element(s, words)},
	})
}
