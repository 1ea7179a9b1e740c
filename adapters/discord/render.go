package discord

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation/card"
)

const (
	maxContent = 2000
	maxRows    = 5
	maxPerRow  = 5
	maxLabel   = 80
	maxData    = 100
	maxLink    = 512
	// maxMentions leaves half of a message for the card itself.
	maxMentions = 40
)

// Fits implements mediation.Adapter.
func (*Bot) Fits(c card.Card) bool { return fits(c, render(c)) }

func fits(c card.Card, content string) bool {
	return adapterkit.Width(content) <= maxContent && !adapterkit.Blank(content) &&
		len(c.Buttons) <= maxRows && adapterkit.RowsFit(c.Buttons, maxPerRow, maxLabel, maxData)
}

func render(c card.Card) string {
	c = adapterkit.Compact(c)
	var lines []string
	if heading := strings.TrimSpace(c.Heading); heading != "" {
		lines = append(lines, "**"+escape(heading)+"**")
	}
	lines = appendBlocks(lines, c.Body)
	if last := footer(notified(c), c.Ref); last != "" {
		lines = append(lines, last)
	}
	return strings.TrimSpace(strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD"))
}

// notified returns the ids of the users that a card mentions.
func notified(c card.Card) (ids []string) {
	for _, person := range c.Notify {
		if isSnowflake(person.User) && !slices.Contains(ids, person.User) && len(ids) < maxMentions {
			ids = append(ids, person.User)
		}
	}
	return ids
}

func appendBlocks(lines []string, blocks []card.Block) []string {
	for i, b := range blocks {
		if text := block(b); !adapterkit.Blank(text) {
			// A code block brings its own margin.
			if i > 0 && paragraphs(blocks[i-1].Kind, b.Kind) {
				lines = append(lines, "")
			}
			lines = append(lines, text)
		}
	}
	return lines
}

func paragraphs(a, b card.Kind) bool {
	return (a == card.KindStyled || b == card.KindStyled) && a != card.KindCode && b != card.KindCode
}

func block(b card.Block) string {
	p := adapterkit.NewParagraph(b)
	switch {
	case b.Kind == card.KindStyled:
		return styled(p.Spans)
	case b.Kind != card.KindLine && b.Label == "" && adapterkit.Blank(b.Content()):
		return ""
	case !p.Boxed:
		return sentence(p.Spans)
	case b.Label == "":
		return box(p.Box, p.Language)
	}
	return sentence(p.Spans) + "\n" + box(p.Box, p.Language)
}

// sentence joins spans of code that touch, whose backticks would otherwise run together.
func sentence(spans []card.Span) string {
	var out, code string
	for _, s := range spans {
		switch {
		case s.Style.Code:
			code += s.Text
		case s.Unix != 0:
			out += inline(code) + fmt.Sprintf("<t:%d:f>", s.Unix)
			code = ""
		default:
			out += inline(code) + styled([]card.Span{s})
			code = ""
		}
	}
	return out + inline(code)
}

var styles = map[card.Tone]discordgo.ButtonStyle{
	card.Neutral:  discordgo.SecondaryButton,
	card.Positive: discordgo.SuccessButton,
	card.Negative: discordgo.DangerButton,
}

// components returns a card's links and buttons. Links take the rows that buttons
// leave. It is never nil, as an edit that omits them would keep the old ones.
func components(c card.Card) []discordgo.ActionsRow {
	var links []discordgo.MessageComponent
	for _, link := range c.Links {
		linkable := len(link.URL) <= maxLink && adapterkit.IsPrintableASCII(link.URL) && adapterkit.Linkable(link.URL)
		if linkable && adapterkit.IsLabel(link.Label, maxLabel) && len(links) < (maxRows-len(c.Buttons))*maxPerRow {
			links = append(links, discordgo.Button{Style: discordgo.LinkButton, Label: link.Label, URL: link.URL})
		}
	}
	rows := []discordgo.ActionsRow{}
	for row := range slices.Chunk(links, maxPerRow) {
		rows = append(rows, discordgo.ActionsRow{Components: row})
	}
	for _, buttons := range c.Buttons {
		var row []discordgo.MessageComponent
		for _, b := range buttons {
			row = append(row, discordgo.Button{Style: styles[b.Tone], Label: b.Label, CustomID: b.Data})
		}
		if row != nil {
			rows = append(rows, discordgo.ActionsRow{Components: row})
		}
	}
	return rows
}
