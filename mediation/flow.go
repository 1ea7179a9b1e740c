package mediation

import (
	"fmt"

	"github.com/gateway/gateway/mediation/card"
)

// flow is the long text that a worker has split last. Splitting measures all of
// it many times over, so it is not done again for each part.
type flow struct {
	delivery string
	revision int64
	parts    []card.Card
}

func (f *flow) split(l lease, c card.Card, fits func(card.Card) bool) []card.Card {
	if f.delivery != l.id || f.revision != l.wanted {
		*f = flow{delivery: l.id, revision: l.wanted, parts: card.Split(c, fits)}
	}
	return f.parts
}

// standIn returns the card that marks the gap where a part was rejected, so that
// the parts behind it can follow.
func standIn(index, count int) *card.Card {
	what := "a text"
	if count > 1 {
		what = fmt.Sprintf("part %d of %d of a text", index+1, count)
	}
	return &card.Card{Body: []card.Block{card.Line(card.Words("⚠️ This chat refused " + what + ". It is in the web inbox."))}}
}
