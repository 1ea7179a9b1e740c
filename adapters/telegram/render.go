package telegram

import (
	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation/card"
)

// Fits implements mediation.Adapter.
func (*Bot) Fits(c card.Card) bool { return fits(c, render(c)) }

func fits(c card.Card, t *text) bool {
	return t.width <= maxText && len(t.entities) <= maxEntities &&
		!adapterkit.Blank(t.String()) && buttonsFit(c.Buttons)
}

func render(c card.Card) *text {
	c = adapterkit.Compact(c)
	t := &text{}
	t.styled(card.Span{Text: c.Heading, Style: card.Style{Bold: true}})
	t.blocks(c.Body)
	if c.Ref != "" {
		t.gap(1)
		t.ref(c.Ref)
	}
	return t
}

func (t *text) blocks(blocks []card.Block) {
	for b, breaks := range adapterkit.Spaced(blocks, 1) {
		t.gap(breaks)
		p := adapterkit.NewParagraph(b)
		for _, s := range p.Spans {
			t.styled(s)
		}
		if p.Boxed {
			t.gap(len(p.Spans)) // a label has a line of its own
			t.pre(p.Box, p.Language)
		}
	}
}
