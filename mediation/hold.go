package mediation

import (
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

const connecting = "still connecting"

// hold is this process's turn with a platform: it listens, and delivers to that
// platform's rooms, until ctx ends. One replica sends for a bot, since the platform's limits are the bot's.
func (p *platform) hold(ctx context.Context) {
	var running sync.WaitGroup
	p.held.Store(true)
	defer p.held.Store(false)
	defer running.Wait()
	if p.hub.db.Shared() {
		p.hub.log.Info("this replica now holds the platform's connection", "platform", p.name)
		p.setStatus(func(s *Status) { s.Problem = connecting })
		// If this fails, the last holder's leases lapse by themselves.
		_ = p.hub.db.Write(ctx, func(tx *store.Tx) error { return p.inRoomsWithWork(tx, freeLeasesIn) })
	}
	running.Go(func() { p.adapter.Run(ctx, p) })

	watch := p.hub.db.Watch(roomTopic(""))
	defer watch.Stop()
	seen := map[string]bool{}
	for failures, scan := 0, true; ; {
		keys, complete := watch.Keys()
		rooms, err := p.hub.roomsToStart(ctx, keys, scan || !complete, seen)
		for _, room := range rooms {
			if seen[room.ID] = true; room.Platform == p.name {
				running.Go(func() { newWorker(p, room).run(ctx) })
			}
		}
		var retryAt time.Time
		if scan = err != nil; scan && ctx.Err() == nil {
			failures++
			retryAt = p.hub.db.Now().Add(storeRetry.Delay(failures))
			p.hub.log.Error("cannot list the rooms that have work", "error", err)
		} else {
			failures = 0
		}
		if !watch.Wait(ctx, retryAt) {
			return
		}
	}
}

// inRoomsWithWork runs an update, which takes a room and the time, for each of the platform's rooms that is owed something.
func (p *platform) inRoomsWithWork(tx *store.Tx, update string) error {
	rooms, err := roomsWithWork(tx)
	if err != nil {
		return err
	}
	for _, id := range rooms {
		room, err := directory.RoomByID(tx, id)
		if err != nil {
			return err
		}
		if room.Platform != p.name {
			continue
		}
		if err := tx.Exec(update, id, tx.Now()); err != nil {
			return err
		}
		tx.Notify(roomTopic(id))
	}
	return nil
}
