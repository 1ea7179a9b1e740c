package discord

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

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
)

// Fits implements mediation.Adapter.
func (*Bot) Fits(c card.Card) bool { return fits(c, render(c)) }

func fits(c card.Card, content string) bool {
	return adapterkit.Width(content) <= maxContent && !adapterkit.Blank(content) && buttonsFit(c.Buttons)
}

func render(c card.Card) string {
	var lines []string
	if heading := strings.TrimSpace(c.Heading); heading != "" {
		lines = append(lines, "**"+escape(heading)+"**")
	}
	lines = appendBlocks(lines, c.Body)
	if status := appendBlocks(nil, c.Status); len(status) > 0 {
		lines = append(append(lines, ""), status...)
	}
	if c.Ref != "" {
		lines = append(lines, refLine(c.Ref))
	}
	return strings.TrimSpace(strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD"))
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
	label := escape(b.Label)
	switch {
	case b.Kind == card.KindLine:
		return sentence(b.Spans)
	case b.Kind == card.KindStyled:
		return styled(adapterkit.Inert(b.Spans))
	case label == "" && adapterkit.Blank(b.Text):
		return ""
	case b.Text == "":
		return label + ": (empty)"
	case adapterkit.Blank(b.Text):
		return label + ": (blank)"
	case b.Kind == card.KindTitle, b.Kind == card.KindFact:
		if label != "" {
			label += ": "
		}
		return label + inline(b.Text)
	}
	if label != "" {
		label = "**" + label + "**\n"
	}
	var language string
	if b.Kind == card.KindDiff {
		language = "diff"
	}
	return label + box(strings.TrimSuffix(b.Text, "\n"), language)
}

// sentence joins literals that touch, whose backticks would otherwise run together.
func sentence(spans []card.Span) string {
	var out, literal strings.Builder
	for _, s := range spans {
		if s.Literal {
			literal.WriteString(s.Text)
		} else if s.Text != "" {
			out.WriteString(inline(literal.String()) + escape(s.Text))
			literal.Reset()
		}
	}
	return out.String() + inline(literal.String())
}

func buttonsFit(rows [][]card.Button) bool {
	for _, row := range rows {
		if len(row) > maxPerRow {
			return false
		}
		for _, b := range row {
			if !isLabel(b.Label) || b.Data == "" || len(b.Data) > maxData {
				return false
			}
		}
	}
	return len(rows) <= maxRows
}

func isLabel(s string) bool { return !adapterkit.Blank(s) && adapterkit.Width(s) <= maxLabel }

func style(t card.Tone) discordgo.ButtonStyle {
	switch t {
	case card.Positive:
		return discordgo.SuccessButton
	case card.Negative:
		return discordgo.DangerButton
	default:
		return discordgo.SecondaryButton
	}
}

// components returns a card's links and buttons. Links take the rows that buttons
// leave. It is never nil, as an edit that omits them would keep the old ones.
func components(c card.Card) []discordgo.ActionsRow {
	var links []discordgo.MessageComponent
	for _, link := range c.Links {
		if len(links) < (maxRows-len(c.Buttons))*maxPerRow && isLabel(link.Label) && linkable(link.URL) {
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
			row = append(row, discordgo.Button{Style: style(b.Tone), Label: b.Label, CustomID: b.Data})
		}
		if row != nil {
			rows = append(rows, discordgo.ActionsRow{Components: row})
		}
	}
	return rows
}

// linkable is stricter than Discord, which refuses a whole message for one bad address.
func linkable(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.HasSuffix(u.Host, ":") || len(address) > maxLink ||
		strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return false
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return false
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil {
		return ip.Is4()
	}
	labels := strings.Split(strings.ToLower(u.Hostname()), ".")
	malformed := func(l string) bool {
		return l == "" || len(l) > 63 || strings.Trim(l, "-") != l || strings.Trim(l, "abcdefghijklmnopqrstuvwxyz0123456789-") != ""
	}
	top := labels[len(labels)-1]
	return len(labels) > 1 && !slices.ContainsFunc(labels, malformed) && len(top) > 1 && top[0] >= 'a'
}
