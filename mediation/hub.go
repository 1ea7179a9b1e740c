// Package mediation carries cards out to chat platforms and presses back in.
//
// Out: a delivery is the standing duty to make one room show the current card of
// one subject. It has at most one live lease, and only that lease can settle it.
// A lease that lapses lends it out again, so a card may be sent twice, and then
// both copies are kept true. Rooms never wait for each other.
//
// In: an event is applied in one transaction, at most once, and only then
// acknowledged. Button data carries no authority: the sender and the room are
// checked against what is stored.
//
// This package is not stable API, and may change in any release.
package mediation

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// storeRetry spaces out attempts while the database fails.
var storeRetry = backoff.Curve{First: 100 * time.Millisecond, Max: 10 * time.Second}

// Options configure a Hub.
type Options struct {
	Adapters []Adapter
	Subjects []Subject
	// Listener may be nil.
	Listener Listener
	// Commanders have chat commands, beside the Listener's.
	Commanders []Commander
	Team       Team
	// Unpaced turns off the gateway's own pacing. A platform's 429 still holds.
	Unpaced bool
	// OnStatus, if set, is told when a platform's status changes.
	OnStatus func(Status)
	// Meter may be nil.
	Meter  Meter
	Logger *slog.Logger
}

// Hub runs the adapters and the workers that deliver through them.
type Hub struct {
	db        *store.DB
	opts      Options
	log       *slog.Logger
	platforms []*platform
	subjects  map[string]Subject
}

// NewHub returns a hub that does nothing until it is run.
func NewHub(db *store.DB, opts Options) *Hub {
	log := cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	h := &Hub{db: db, opts: opts, log: log, subjects: map[string]Subject{remarkKind: remarks{}}}
	h.subjects[digestKind] = digests{h}
	for _, s := range opts.Subjects {
		h.subjects[s.Kind()] = s
	}
	for _, a := range opts.Adapters {
		h.platforms = append(h.platforms, newPlatform(h, a))
	}
	return h
}

// FreeLeases ends every lease at once. It is for a server that knows itself to
// be the only one, and that need not wait for its predecessor's to lapse.
func FreeLeases(tx *store.Tx) error { return tx.Exec(freeLeases, tx.Now()) }

// Run works until ctx ends, and returns when everything it started has stopped.
func (h *Hub) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	// A room on a platform that is off keeps its deliveries for a later start.
	for _, p := range h.platforms {
		running.Go(func() { h.db.Lead(ctx, "platform "+p.name, p.lead) })
		running.Go(func() { p.followStatus(ctx) })
		if h.db.Shared() {
			running.Go(func() { p.shareStatus(ctx) })
		}
	}
	<-ctx.Done()
}

// roomsWithWork returns the rooms that are owed a card or an edit.
func roomsWithWork(tx *store.Tx) ([]directory.Room, error) {
	roomIDs, err := store.All(tx, store.Value[string], selectRoomsWithWork)
	if err != nil {
		return nil, err
	}
	return roomsByID(tx, roomIDs)
}

func roomsByID(tx *store.Tx, roomIDs []string) (rooms []directory.Room, err error) {
	for _, id := range roomIDs {
		room, err := directory.RoomByID(tx, id)
		if err != nil {
			return nil, err
		}
		rooms = append(rooms, room)
	}
	return rooms, nil
}

func (h *Hub) render(tx *store.Tx, subjectID string, room directory.Room) (View, error) {
	subject, ok := h.subjects[ids.Kind(subjectID)]
	if !ok {
		return View{}, fmt.Errorf("nothing renders %s", subjectID)
	}
	return subject.Render(tx, subjectID, room)
}
