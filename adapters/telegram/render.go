package telegram

import (
	"strings"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation/card"
)

// Fits implements mediation.Adapter.
func (*Bot) Fits(c card.Card) bool { return fits(c, render(c)) }

func fits(c card.Card, t *text) bool {
	return t.width <= maxText && len(t.entities) <= maxEntities && !adapterkit.Blank(t.String()) && buttonsFit(c.Buttons)
}

func render(c card.Card) *text {
	t := &text{}
	t.bold(c.Heading)
	t.blocks(c.Body, 1)
	t.blocks(c.Status, 2)
	if c.Ref != "" {
		t.gap(1)
		t.ref(c.Ref)
	}
	return t
}

// blocks writes one-line blocks close together and sets boxed ones apart.
func (t *text) blocks(blocks []card.Block, breaks int) {
	for i, b := range blocks {
		if isEmpty(b) {
			continue
		}
		boxed := b.Kind == card.KindProse || b.Kind == card.KindCode || b.Kind == card.KindDiff
		if boxed && b.Label != "" || b.Kind == card.KindStyled && i > 0 {
			breaks = 2
		}
		t.gap(breaks)
		t.block(b)
		if breaks = 1; b.Kind == card.KindTitle || b.Kind == card.KindStyled {
			breaks = 2
		}
	}
}

func isEmpty(b card.Block) bool {
	for _, s := range b.Spans {
		if !adapterkit.Blank(s.Text) {
			return false
		}
	}
	return b.Label == "" && adapterkit.Blank(b.Text)
}

func (t *text) block(b card.Block) {
	switch {
	case b.Kind == card.KindLine:
		for _, s := range b.Spans {
			if s.Literal {
				t.code(s.Text)
			} else {
				t.write(s.Text)
			}
		}
	case b.Kind == card.KindStyled:
		for _, s := range adapterkit.Inert(b.Spans) {
			t.styled(s)
		}
	case b.Text == "":
		t.write(b.Label + ": (empty)")
	case adapterkit.Blank(b.Text):
		t.write(b.Label + ": (blank)")
	case b.Kind == card.KindTitle, b.Kind == card.KindFact:
		if b.Label != "" {
			t.write(b.Label + ": ")
		}
		t.code(b.Text)
	default:
		if b.Label != "" {
			t.bold(b.Label)
			t.gap(1)
		}
		var language string
		if b.Kind == card.KindDiff {
			language = "diff"
		}
		t.pre(strings.TrimSuffix(b.Text, "\n"), language)
	}
}
