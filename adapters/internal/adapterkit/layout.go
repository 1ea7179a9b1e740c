package adapterkit

import (
	"iter"
	"strings"

	"github.com/gateway/gateway/mediation/card"
)

// Paragraph is a block of a card as every platform shows it: some spans, and then perhaps a box.
type Paragraph struct {
	// Spans that came from outside have the style Code, or else have been through Inert.
	Spans []card.Span
	// Boxed says that Box follows, set apart as code, in Language if that is set. Spans is then its label.
	Boxed         bool
	Box, Language string
}

// NewParagraph lays out a block.
func NewParagraph(b card.Block) (p Paragraph) {
	add := func(text string, style card.Style) {
		if text != "" {
			p.Spans = append(p.Spans, card.Span{Text: text, Style: style})
		}
	}
	label := card.Style{Code: b.LiteralLabel}
	switch {
	case b.Kind == card.KindStyled:
		p.Spans = Inert(b.Spans)
	case b.Kind == card.KindLine || len(b.Spans) > 0:
		for _, s := range b.Spans {
			s.Style.Code = s.Style.Code || s.Literal
			if s.Text != "" {
				p.Spans = append(p.Spans, s)
			}
		}
	case b.Text == "":
		add(b.Label, label)
		add(": (empty)", card.Style{})
	case Blank(b.Text):
		add(b.Label, label)
		add(": (blank)", card.Style{})
	case b.Kind == card.KindTitle, b.Kind == card.KindFact:
		if b.Label != "" {
			add(b.Label, label)
			add(": ", card.Style{})
		}
		add(b.Text, card.Style{Code: true})
	default:
		label.Bold = !label.Code
		add(b.Label, label)
		p.Boxed, p.Box = true, strings.TrimSuffix(b.Text, "\n")
		if b.Kind == card.KindDiff {
			p.Language = "diff"
		}
	}
	return p
}

// Spaced yields the blocks that show something, each with the number of line breaks that go before it:
// first for the first one, 2 where a title or styled text is to stand apart, and otherwise 1.
func Spaced(blocks []card.Block, first int) iter.Seq2[card.Block, int] {
	return func(yield func(card.Block, int) bool) {
		breaks := first
		for i, b := range blocks {
			if Blank(b.Label + b.Content()) {
				continue
			}
			if b.Kind == card.KindStyled && i > 0 {
				breaks = 2
			}
			if !yield(b, breaks) {
				return
			}
			breaks = 1
			if b.Kind == card.KindTitle || b.Kind == card.KindStyled {
				breaks = 2
			}
		}
	}
}
