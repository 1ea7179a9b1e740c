package mediation

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const (
	// attemptsBeforeParking is how often an event may fail before it is given up.
	attemptsBeforeParking = 3
	maxFailingEvents      = 10_000
)

// errNotFound is the one answer for every press that may not count, so that
// nobody learns whether something exists by trying.
var errNotFound = fault.New(fault.NotFound, "Request not found.")

// router takes one platform's events to the subjects that they are about.
type router struct {
	hub  *Hub
	name string
	// strangers keeps people with no standing from using up the bot's rate limit.
	strangers *rate.Limiter

	mu      sync.Mutex
	failing map[string]int
}

func newRouter(h *Hub, platform string) *router {
	return &router{hub: h, name: platform, strangers: rate.NewLimiter(rate.Every(time.Second), 20), failing: map[string]int{}}
}

// handle applies one event in one transaction. An event that fails again and
// again while the database works is parked, so that it blocks nothing.
func (r *router) handle(ctx context.Context, key string, apply func(*store.Tx) (Answer, error)) (Answer, error) {
	answer, err := store.Change(ctx, r.hub.db, apply)
	// A refusal is an answer: trying again would only be refused again.
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code != fault.Unavailable {
		if refusal.Code == fault.NotFound {
			refusal = errNotFound
		}
		answer, err = Answer{Toast: refusal.Message, Refused: true}, nil
	}
	if failures := r.countFailures(key, err); failures < attemptsBeforeParking {
		return answer, err
	}
	park := func(tx *store.Tx) error { return tx.Exec(insertInbound, r.name, key, true, tx.Now()) }
	if parkErr := r.hub.db.Write(ctx, park); parkErr != nil {
		return Answer{}, errors.Join(err, parkErr)
	}
	r.countFailures(key, nil)
	r.hub.log.Error("parked an event that keeps failing", "platform", r.name, "event", key, "error", err)
	return Answer{Toast: "The gateway could not handle that, and nothing was changed. Please try again.", Refused: true}, nil
}

// countFailures returns how often the event has now failed in a row.
func (r *router) countFailures(key string, err error) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		delete(r.failing, key)
		return 0
	}
	if len(r.failing) >= maxFailingEvents {
		clear(r.failing)
	}
	r.failing[key]++
	return r.failing[key]
}

// firstSight records an event, and reports false if it was handled before.
func (r *router) firstSight(tx *store.Tx, key string) (bool, error) {
	return tx.Changed(insertInbound, r.name, key, false, tx.Now())
}

// sender is a paired person, in a room of their own workspace.
type sender struct {
	person directory.Person
	room   directory.Room
}

func (r *router) identify(tx *store.Tx, from Origin) (s sender, known bool, err error) {
	if s.person, known, err = directory.PersonOf(tx, r.name, from.User); err != nil || !known {
		return s, false, err
	}
	s.room, known, err = directory.RoomAt(tx, r.name, from.Chat)
	return s, known && s.room.Workspace == s.person.Workspace, err
}

// Access implements Receiver.
func (r *router) Access(ctx context.Context, chat, cause string) error {
	return r.hub.db.Write(ctx, func(tx *store.Tx) error {
		room, found, err := directory.RoomAt(tx, r.name, chat)
		switch {
		case err != nil || !found:
			return err
		case cause == "":
			return resume(tx, room)
		default:
			return suspend(tx, room, cause)
		}
	})
}
