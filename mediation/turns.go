package mediation

import "github.com/gateway/gateway/store"

// newCardsPerEdit is how many new cards may go while an edit waits.
const newCardsPerEdit = 3

// turns chooses a room's next delivery. New cards go before edits, agents go
// round in the order of their ids, and each agent's cards keep their order.
// Nothing is promised across a restart, so this lives in memory.
type turns struct {
	newCardsInARow int
	// The agents whose turn it is, or past whom to look for one.
	nextNew, nextEdit string
}

func (t *turns) next(tx *store.Tx, roomID string) (delivery, bool, error) {
	newFirst, first, second := t.newCardsInARow < newCardsPerEdit, t.nextNew, t.nextEdit
	if !newFirst {
		first, second = second, first
	}
	return store.One(tx, deliveryColumns, selectNextDue, roomID, tx.Now(), newFirst, first, !newFirst, second)
}

// took notes a call. A thread, a file or a first part does not end a turn, so that the rest follows it.
func (t *turns) took(d delivery, r receipt) {
	after := d.agent + "0" // sorts just after that agent's id
	switch {
	case r.call == fileCall || r.call == threadCall || r.call == yieldCall || r.more:
		t.nextNew = d.agent
	case d.fresh:
		t.nextNew = after
		t.newCardsInARow++
	default:
		t.nextEdit = after
		t.newCardsInARow = 0
	}
}
