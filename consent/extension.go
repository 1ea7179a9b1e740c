package consent

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// Extension gives some requests more than a decision, such as answers. It is
// offered every request, in the transaction at hand and once the person is known
// to be entitled, and leaves alone those that are not its own.
type Extension interface {
	// Draw changes the card's heading, status and buttons.
	Draw(tx *store.Tx, r Request, zone *time.Location, c *card.Card) error
	// Press and Reply report whether they took the action.
	Press(tx *store.Tx, r Request, a mediation.Action) (_ mediation.Result, taken bool, _ error)
	Reply(tx *store.Tx, r Request, a mediation.Action) (_ mediation.Result, taken bool, _ error)
}

// Extend adds an extension. It must be called before the service is used.
func (s *Service) Extend(e Extension) { s.extensions = append(s.extensions, e) }

// Changed records a change that an extension has made to what a request shows.
func Changed(tx *store.Tx, r Request, eventType store.EventType, by store.Actor) (Request, error) {
	return save(tx, r, eventType, by)
}

// Answer settles a batch of questions.
func Answer(tx *store.Tx, r Request, who directory.Person, via string) (Request, error) {
	next, ok := r.decided(Answered, Decider{ID: who.ID, Name: who.Name, Via: via}, "", tx.Now())
	if !ok {
		return r, alreadyDecided(r)
	}
	return save(tx, next, store.RequestAnswered, who.Actor(via))
}

// TooLate tells a person who acted on a settled request how it was settled.
func TooLate(r Request, a mediation.Action) mediation.Result {
	return mediation.Result{Say: append([]card.Span{card.Words("Nothing changed. ")}, r.standing(a.Person.Location())...), Refused: true}
}
