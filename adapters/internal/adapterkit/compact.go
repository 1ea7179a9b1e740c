package adapterkit

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gateway/gateway/mediation/card"
)

// maxInline is the longest text that goes beside its label, and not in a box below it.
const maxInline = 120

// Compact arranges a card for a phone. The title joins the heading, a short text joins its label,
// and a block that is Beside joins the line before it. The Status becomes the end of the Body.
func Compact(c card.Card) card.Card {
	var lines []card.Block
	blocks := slices.Concat(c.Body, c.Status)
	if c.HasTitle() {
		lines = append(lines, card.Line(c.FirstLine()...))
		c.Heading, blocks = "", blocks[1:]
	}
	for _, b := range blocks {
		if fitsBesideLabel(b) {
			b.Kind = card.KindFact
		}
		if b.Kind == card.KindFact {
			b.Text = card.RevealSeparators(b.Text)
		}
		last := len(lines) - 1
		if !b.Beside || b.Multiline() || last < 0 || lines[last].Multiline() {
			lines = append(lines, b)
			continue
		}
		gap := card.Separator
		if lines[last].Kind == card.KindLine && endsSentence(lines[last].Spans) {
			gap = " "
		}
		joined := slices.Concat(NewParagraph(lines[last]).Spans, []card.Span{card.Words(gap)}, NewParagraph(b).Spans)
		lines[last] = card.Line(joined...)
	}
	c.Body, c.Status = lines, nil
	return c
}

func endsSentence(spans []card.Span) bool {
	if len(spans) == 0 {
		return false
	}
	end := spans[len(spans)-1]
	return !end.Literal && !end.Style.Code && strings.HasSuffix(end.Text, ".")
}

// fitsBesideLabel leaves a text in its box if it has space that only a box would show.
func fitsBesideLabel(b card.Block) bool {
	if b.Label == "" || b.Kind != card.KindProse && b.Kind != card.KindCode {
		return false
	}
	isShort := utf8.RuneCountInString(b.Text) <= maxInline
	return isShort && !strings.ContainsAny(b.Text, "\n\t") && strings.TrimSpace(b.Text) == b.Text
}
