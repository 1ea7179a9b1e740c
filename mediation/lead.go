package mediation

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

const connecting = "still connecting"

// lead listens to a platform and delivers to its rooms, until ctx ends. Only one
// replica does so at a time, since a platform's rate limits count for the whole bot.
func (p *platform) lead(ctx context.Context) {
	var running sync.WaitGroup
	p.held.Store(true)
	defer p.held.Store(false)
	defer running.Wait()
	if p.db.Shared() {
		p.log.Info("this replica now holds the platform's connection", "platform", p.name)
		p.setStatus(func(s *Status) { s.Problem = connecting })
		// If this fails, the last holder's leases lapse by themselves.
		_ = p.db.Write(ctx, func(tx *store.Tx) error { return p.inRoomsWithWork(tx, freeLeasesIn) })
	}
	p.holdActs(outageGap)
	running.Go(func() { p.finishActs(ctx) })
	running.Go(func() { p.receive(ctx) })

	watch := p.db.Watch(roomTopic(""))
	defer watch.Stop()
	seen := map[string]bool{}
	for failures, scan := 0, true; ; {
		changed, complete := watch.Keys()
		changed = slices.DeleteFunc(changed, func(id string) bool { return seen[id] })
		rooms, err := p.roomsToStart(ctx, changed, scan || !complete)
		for _, room := range rooms {
			if !seen[room.ID] && room.Platform == p.name {
				running.Go(func() { newWorker(p, room).run(ctx) })
			}
			seen[room.ID] = true
		}
		var retryAt time.Time
		scan = err != nil
		if err != nil && ctx.Err() == nil {
			failures++
			retryAt = p.db.Now().Add(storeRetry.Delay(failures))
			p.log.Error("cannot list the rooms that have work", "error", err)
		} else {
			failures = 0
		}
		if !watch.Wait(ctx, retryAt) {
			return
		}
	}
}

// roomsToStart returns the rooms that have changed or, with scan, all that have work.
func (p *platform) roomsToStart(ctx context.Context, changed []string, scan bool) ([]directory.Room, error) {
	switch {
	case scan:
		return store.Fetch(ctx, p.db, roomsWithWork)
	case len(changed) == 0:
		return nil, nil
	}
	return store.Fetch(ctx, p.db, func(tx *store.Tx) ([]directory.Room, error) { return roomsByID(tx, changed) })
}

// inRoomsWithWork runs an update for each of the platform's rooms that has work. The update takes a room and the time.
func (p *platform) inRoomsWithWork(tx *store.Tx, update string) error {
	rooms, err := roomsWithWork(tx)
	for _, room := range rooms {
		if err == nil && room.Platform == p.name {
			tx.Notify(roomTopic(room.ID))
			err = tx.Exec(update, room.ID, tx.Now())
		}
	}
	return err
}
