package mediation

import (
	"context"
	"errors"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const (
	// attemptsBeforeParking is how often an event may fail before it is given up.
	attemptsBeforeParking = 3
	maxFailingEvents      = 10_000

	failedText = "The gateway could not handle that, and nothing was changed. Please try again."
)

// errNotFound is the one answer for every press that may not count, so that
// nobody learns whether something exists by trying.
var errNotFound = fault.New(fault.NotFound, "Request not found, or not yours to decide.")

// handle applies one event in one transaction. An event that fails again and
// again while the database works is parked: recorded as handled, so that it blocks nothing.
// With remember, an event that is refused is parked too.
func (p *platform) handle(
	ctx context.Context, key string, remember bool, apply func(*store.Tx) (Answer, error),
) (Answer, error) {
	park := func(tx *store.Tx) error { return tx.Exec(insertInbound, p.name, key, true, tx.Now()) }
	answer, err := store.Change(ctx, p.db, apply)
	// A refusal is an answer: trying again would only be refused again.
	refusal, refused := refusalOf(err)
	if refused {
		// Its changes are undone. Parking keeps a later reading of the chat's history from applying it after all.
		answer, err = refusal.answer(), nil
		if remember {
			err = p.db.Write(ctx, park)
		}
	}
	if errors.Is(err, store.ErrUnreachable) || store.Full(err) {
		return answer, err // no fault of the event's
	}
	if p.countFailures(key, err) < attemptsBeforeParking {
		return answer, err
	}
	if parkErr := p.db.Write(ctx, park); parkErr != nil {
		return Answer{}, errors.Join(err, parkErr)
	}
	p.countFailures(key, nil)
	p.log.Error("parked an event that keeps failing", "platform", p.name, "event", key, "error", err)
	return Refuse(failedText).answer(), nil
}

// refusalOf puts an error into words if trying again would only be refused again.
func refusalOf(err error) (Result, bool) {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || refusal.Code == fault.Unavailable {
		return Result{}, false
	}
	if refusal.Code == fault.NotFound {
		refusal = errNotFound
	}
	return Refuse(refusal.Message), true
}

// countFailures returns how often the event has now failed in a row.
func (p *platform) countFailures(key string, err error) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		delete(p.failing, key)
		return 0
	}
	if len(p.failing) >= maxFailingEvents {
		clear(p.failing)
	}
	p.failing[key]++
	return p.failing[key]
}

// markHandled records an event, and reports false if it was handled before.
func (p *platform) markHandled(tx *store.Tx, key string) (bool, error) {
	return tx.Changed(insertInbound, p.name, key, false, tx.Now())
}

// sender is where an event came from. Either part may be zero: a stranger, or a chat that is no room.
type sender struct {
	person directory.Person
	room   directory.Room
}

// known reports whether this is a paired person, in a room of their own workspace.
func (s sender) known() bool { return s.person.ID != "" && s.room.Workspace == s.person.Workspace }

// identify finds the room by the card that an event is about, if it is about one:
// a platform may not say which topic an old message is in.
func (p *platform) identify(tx *store.Tx, from Origin, aboutMessage string) (s sender, err error) {
	if s.person, _, err = directory.PersonOf(tx, p.name, from.User); err != nil {
		return s, err
	}
	rooms, err := directory.RoomsAt(tx, p.name, from.Chat)
	for _, room := range rooms {
		if s.room.ID == "" && (room.Thread == from.Thread || room.Thread == "") {
			s.room = room
		}
		if aboutMessage == "" || len(rooms) == 1 && s.room.ID != "" {
			continue
		}
		holds, err := store.Exists(tx, selectSubjectOfCopy, room.ID, aboutMessage)
		if err != nil || holds {
			s.room = room
			return s, err
		}
	}
	return s, err
}

func (s sender) action(a Action) Action {
	a.Person, a.Room, a.Via = s.person, s.room, s.room.Platform
	return a
}
