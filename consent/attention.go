package consent

import (
	"slices"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// redraw queues the edits of the request's cards.
func (r Row) redraw(tx *store.Tx) error {
	switch {
	case r.Claim == ClaimTaken || r.Claim == ClaimSpent:
		// Someone is watching the run that they approved, and may need its Stop.
		return mediation.TouchAs(tx, r.ID, mediation.Urgent)
	case r.Unspent() && (r.Claim == ClaimExpected || r.Attended):
		// Its asker is about to start the work, and one edit can say both.
		return mediation.TouchSoon(tx, r.ID, mediation.Normal)
	}
	return mediation.Touch(tx, r.ID)
}

// askIn adds to an open request's view whom it waits for, and which of its buttons approve.
func (r Request) askIn(room directory.Room, view *mediation.View) {
	if r.State != Pending {
		return
	}
	if !r.Kind().TakesAnswers {
		view.Approves = r.isApproving
	}
	if r.DeferredUntil.IsZero() {
		view.WaitsFor = func(tx *store.Tx) ([]directory.Person, error) { return r.waitsFor(tx, room) }
	}
}

// isApproving reports whether a verb may approve a pending request. Any does that is not known to be harmless.
func (r Request) isApproving(verb mediation.Verb) bool {
	harmless := []mediation.Verb{"", Deny, Defer, NoteVerb}
	return !slices.Contains(harmless, verb) && !slices.Contains(r.Kind().Verbs, verb)
}

// waitsFor lists who may still approve or answer the request from a room.
func (r Request) waitsFor(tx *store.Tx, room directory.Room) ([]directory.Person, error) {
	people, err := r.admitted(tx, room)
	isOut := func(p directory.Person) bool {
		return r.Terms.approvedBy(p.ID) || slices.Contains(r.Terms.Barred, p.ID)
	}
	return slices.DeleteFunc(people, isOut), err
}

// runWaitsFor lists who may recover the request's run from a room, if it needs that.
func (s *Service) runWaitsFor(tx *store.Tx, r Request, room directory.Room) ([]directory.Person, error) {
	needed, err := s.opts.Runs.NeedsPerson(tx, r)
	if err != nil || !needed {
		return nil, err
	}
	return r.admitted(tx, room)
}

// admitted lists who may act on the request from a room. Those whom it names come first.
func (r Request) admitted(tx *store.Tx, room directory.Room) ([]directory.Person, error) {
	people, err := directory.People(tx, r.Workspace)
	var named, others []directory.Person
	for _, p := range people {
		switch {
		case r.Audience.Includes(p):
			named = append(named, p)
		case r.Audience.Admits(p, room):
			others = append(others, p)
		}
	}
	return append(named, others...), err
}

// checkSeen refuses an approval from a chat that could not show all of the request.
func (r Request) checkSeen(tx *store.Tx, a mediation.Action) error {
	if r.State != Pending || r.Kind().TakesAnswers || !r.isApproving(a.Verb) {
		return nil
	}
	shown, err := mediation.ShownInFull(tx, r.ID, a.Room)
	if err != nil || shown {
		return err
	}
	return fault.New(fault.InvalidState,
		"Nothing changed: this chat could not show all of the request. Decide in the web inbox.")
}
