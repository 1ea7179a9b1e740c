package mediation

import (
	"slices"

	"github.com/gateway/gateway/store"
)

// maxAhead is how many messages of one urgency may go while less urgent ones wait.
const maxAhead = 4

// turns chooses a room's next delivery: the most urgent, and now and then one that has been passed over.
// Within an urgency, agents go round in the order of their ids, and each agent's cards keep their order.
// Nothing is promised across a restart, so this lives in memory.
type turns struct {
	// agent is, for each urgency, the agent whose turn it is, or past whom to look for one.
	agent [Background + 1]string
	// ahead counts the messages of each urgency that have gone ahead of less urgent ones.
	ahead [Background + 1]int
	// overtakes says that the latest choice goes ahead of less urgent ones.
	overtakes bool
}

func (t *turns) next(tx *store.Tx, roomID string) (delivery, bool, error) {
	heads, err := store.All(tx, deliveryColumns, selectHeads, roomID, tx.Now(),
		t.agent[Tapped], t.agent[Urgent], t.agent[Normal], t.agent[Background])
	if err != nil || len(heads) == 0 {
		return delivery{}, false, err
	}
	first, rest := heads[0], heads[1:]
	t.overtakes = len(rest) > 0 && t.ahead[first.urgency] < maxAhead
	if t.overtakes || len(rest) == 0 {
		return first, true, nil
	}
	return slices.MinFunc(rest, func(a, b delivery) int { return a.dueAt.Compare(b.dueAt) }), true, nil
}

// took notes a call.
func (t *turns) took(d delivery, r receipt) {
	if r.call == yieldCall && !t.overtakes {
		// The card that it waits for is at least as urgent, and has to get the next call.
		clear(t.ahead[:])
	}
	if r.call == fileCall || r.call == threadCall || r.call == yieldCall {
		t.agent[d.urgency] = d.agent // its card follows at once
		return
	}
	t.agent[d.urgency] = d.agent + "0" // sorts just after that agent's id
	switch {
	case r.call == noCall || r.failure != nil && r.failure.Class == Retry:
		// Nothing has got ahead.
	case t.overtakes:
		t.ahead[d.urgency]++
	default:
		clear(t.ahead[:])
	}
}
