package api

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// maxChangedBytes is about the most that one answer to a watch holds.
const maxChangedBytes = 4 << 20

// watchRequests is getRequest's wait for many requests at once. It keeps nothing
// between calls, so that any replica can take the next.
func (s *service) watchRequests(ctx context.Context, in *struct{ Body client.Watch }) (client.Changed, error) {
	after := in.Body.After
	all := slices.Sorted(maps.Keys(after))
	watch := s.DB.Watch(append(mapSlice(all, consent.Topic), directory.AccessTopic())...)
	defer watch.Stop()
	waiting, stop := context.WithTimeout(ctx, seconds(in.Body.Wait))
	defer stop()
	read := func(ids []string) (watched, error) {
		return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (watched, error) {
			return readWatched(tx, who, ids, after)
		})
	}

	found, err := read(all)
	if err != nil {
		return client.Changed{}, err
	}
	leave := s.Consent.Attend(ctx, found.own...)
	defer func() { leave(false, ctx.Err() != nil) }()
	heartbeats := found.tasks
	for err == nil {
		var next time.Time
		next, err = s.heartbeatAll(ctx, heartbeats)
		if err != nil || len(found.Items)+len(found.Missing) > 0 || !watch.Wait(waiting, next) {
			break
		}
		changed, complete := watch.Keys()
		if !complete {
			changed = all
		}
		found, err = read(changed)
	}
	return found.Changed, err
}

// heartbeatAll keeps tasks alive. It takes when each is next due, and returns the earliest of those times.
func (s *service) heartbeatAll(ctx context.Context, due map[string]time.Time) (next time.Time, err error) {
	for id := range due {
		if !s.DB.Now().Before(due[id]) {
			if due[id], err = s.heartbeat(ctx, id); err != nil {
				return next, err
			}
		}
		if next.IsZero() || due[id].Before(next) {
			next = due[id]
		}
	}
	return next, nil
}

// watched is what one reading of a watch has found.
type watched struct {
	client.Changed
	// own are the calling agent's pending requests, and the keys of tasks are those that they belong to.
	own   []consent.Awaited
	tasks map[string]time.Time
}

func readWatched(tx *store.Tx, who directory.Caller, ids []string, after map[string]int64) (w watched, err error) {
	w.Items, w.tasks = []client.Request{}, map[string]time.Time{}
	size := 0
	w.Missing, err = consent.EachRow(tx, who, ids, func(row consent.Row) error {
		if who.Agent != nil && row.State == consent.Pending {
			w.own = append(w.own, row.Awaited())
			w.tasks[row.TaskID] = time.Time{}
		}
		// A lower one counts as a change too, since a restore from a backup takes revisions back.
		if row.Revision == after[row.ID] || size > maxChangedBytes {
			return nil
		}
		item, err := withWire(tx, Request)(row.Request(tx))
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(item)
		w.Items, size = append(w.Items, item), size+len(encoded)
		return err
	})
	delete(w.tasks, "")
	return w, err
}
