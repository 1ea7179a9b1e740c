package mediation

import (
	"fmt"

	"github.com/gateway/gateway/mediation/card"
)

// splitCache is the long text that a worker has split last. Splitting measures all of
// it many times over, so it is not done again for each part.
type splitCache struct {
	delivery string
	revision int64
	parts    []card.Card
}

func (f *splitCache) split(l lease, c card.Card, fits func(card.Card) bool) []card.Card {
	if f.delivery != l.id || f.revision != l.wanted {
		*f = splitCache{delivery: l.id, revision: l.wanted, parts: card.Split(c, fits)}
	}
	return f.parts
}

// placeholder returns the card that marks the gap where a part was rejected, so that
// the parts behind it can follow.
func placeholder(index, count int) *card.Card {
	what := "a text"
	if count > 1 {
		what = fmt.Sprintf("part %d of %d of a text", index+1, count)
	}
	notice := card.Sentence("⚠️ This chat refused " + what + ". It is in the web inbox.")
	return &card.Card{Body: []card.Block{notice}}
}
