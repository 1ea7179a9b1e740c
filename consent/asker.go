package consent

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// askerState says whether an agent is waiting for its request. It is only advice
// for the person who decides.
type askerState string

const (
	askerUnknown askerState = "" // it has never waited, so it may well be polling
	askerWaiting askerState = "waiting"
	askerGone    askerState = "gone"
)

// lateTimer is how late a timer must be to show that the server was suspended.
const lateTimer = time.Second

// askers counts each request's waits. Only a change is written, so a long wait
// made of many short ones costs one write.
type askers struct {
	db      *store.DB
	log     *slog.Logger
	timeout time.Duration

	mu      sync.Mutex
	stopped bool
	waits   map[string]int
	absent  map[string]*time.Timer

	following sync.WaitGroup
}

// Awaited is as much of a pending request as Attend needs, since a wait must not keep all of it in memory.
type Awaited struct {
	id, askerAt string
	asker       askerState
}

// Awaited returns the request for Attend.
func (r Row) Awaited() Awaited { return Awaited{r.ID, r.askerAt, r.asker} }

// Attend notes that pending requests' own agent is waiting for them. The caller
// must call leave, saying whether all are settled and whether the agent hung up.
func (s *Service) Attend(ctx context.Context, requests ...Awaited) (leave func(settled, hungUp bool)) {
	a := s.askers
	var changed []string
	a.mu.Lock()
	for _, r := range requests {
		timer, expected := a.absent[r.id]
		if expected {
			timer.Stop()
			delete(a.absent, r.id)
		}
		if !expected && a.waits[r.id] == 0 || r.asker != askerWaiting || r.askerAt != a.db.Replica() {
			changed = append(changed, r.id)
		}
		a.waits[r.id]++
	}
	a.mu.Unlock()
	a.save(ctx, changed)
	return func(settled, hungUp bool) {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, r := range requests {
			a.leave(r.id, settled, hungUp)
		}
	}
}

// expectAt gives an asker that was waiting for an edited request time to come to its successor.
func (a *askers) expectAt(tx *store.Tx, successor Row) error {
	if successor.asker != askerWaiting {
		return nil
	}
	a.mu.Lock()
	a.expect(successor.ID, a.timeout) // if the edit is undone, the timer finds no request
	a.mu.Unlock()
	return tx.Exec(updateAsker, successor.ID, askerWaiting, a.db.Replica())
}

// leave ends one wait. The caller holds mu.
func (a *askers) leave(id string, settled, hungUp bool) {
	a.waits[id]--
	if a.waits[id] > 0 {
		return
	}
	delete(a.waits, id)
	switch {
	case settled:
	case hungUp:
		a.expect(id, a.timeout/10)
	default:
		a.expect(id, a.timeout)
	}
}

// expect marks the asker as gone unless it is back in time. The caller holds mu.
func (a *askers) expect(id string, within time.Duration) {
	if a.stopped || a.waits[id] > 0 || a.absent[id] != nil {
		return
	}
	// Without its monotonic reading, the time also counts a suspended machine.
	began, reachable := time.Now().Round(0), a.db.ReachableSince()
	var timer *time.Timer
	timer = time.AfterFunc(within, func() {
		// An asker cannot come back to a server that is suspended or without its database.
		wasAway := time.Since(began) > within+lateTimer || !a.db.ReachableSince().Equal(reachable)
		a.mu.Lock()
		overdue := a.absent[id] == timer
		if overdue {
			delete(a.absent, id)
		}
		if overdue && wasAway {
			a.expect(id, a.timeout)
		}
		a.mu.Unlock()
		if overdue && !wasAway {
			a.save(context.Background(), []string{id})
		}
	})
	a.absent[id] = timer
}

// start gives those who were waiting on a server that has gone time to reconnect.
func (a *askers) start(ctx context.Context) {
	if a.db.Shared() {
		a.following.Go(func() { a.followReplicas(ctx) })
		return
	}
	awaited := a.awaitedAt(ctx, a.db.Replica())
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, id := range awaited {
		a.expect(id, a.timeout)
	}
}

// followReplicas gives up on the askers of a replica that is absent at two looks
// in a row. It has to look, because a replica that dies tells nobody.
func (a *askers) followReplicas(ctx context.Context) {
	var before []string
	for {
		absent, err := store.Fetch(ctx, a.db, a.absentReplicas)
		a.warn(ctx, err)
		// While the database was away, no asker could come back.
		if a.db.Now().Sub(a.db.ReachableSince()) < a.timeout {
			before = nil
		}
		for _, replica := range absent {
			if slices.Contains(before, replica) {
				a.save(ctx, a.awaitedAt(ctx, replica), replica)
			}
		}
		before = absent
		if !backoff.Sleep(ctx, a.timeout) {
			return
		}
	}
}

// absentReplicas lists those that had askers waiting, and are not connected.
func (a *askers) absentReplicas(tx *store.Tx) (absent []string, err error) {
	replicas, err := store.All(tx, store.Value[string], selectAwaitedAt)
	for _, replica := range replicas {
		present, err := a.db.Present(tx, replica)
		if err != nil {
			return nil, err
		}
		if !present {
			absent = append(absent, replica)
		}
	}
	return absent, err
}

func (a *askers) awaitedAt(ctx context.Context, replica string) []string {
	ids, err := store.Fetch(ctx, a.db, func(tx *store.Tx) ([]string, error) {
		return store.All(tx, store.Value[string], selectAwaited, replica)
	})
	a.warn(ctx, err)
	return ids
}

func (a *askers) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		a.log.Warn("cannot list the requests that were being waited for", "error", err)
	}
}

// stop is called once the context of start has ended.
func (a *askers) stop() {
	a.following.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stopped = true
	for _, timer := range a.absent {
		timer.Stop()
	}
	clear(a.absent)
}

// save writes whether each request's asker is waiting.
func (a *askers) save(ctx context.Context, requests []string, departed ...string) {
	for batch := range slices.Chunk(requests, sweepBatch) {
		err := a.db.Write(ctx, func(tx *store.Tx) error {
			for _, id := range batch {
				if err := a.saveOne(tx, id, departed); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil && ctx.Err() == nil {
			a.log.Warn("cannot note whether an asker is waiting", "request", batch[0], "error", err)
		}
	}
}

// saveOne reads the count inside the write, so that the last write is the right one.
// Only the replica on which an asker last waited may mark it as gone, unless that one has departed.
func (a *askers) saveOne(tx *store.Tx, id string, departed []string) error {
	a.mu.Lock()
	state, stopped := askerGone, a.stopped
	if a.waits[id] > 0 || a.absent[id] != nil {
		state = askerWaiting
	}
	a.mu.Unlock()
	r, _, err := store.One(tx, rowColumns, selectRequest, id)
	if err != nil || stopped || r.State != Pending {
		return err
	}
	here := r.askerAt == a.db.Replica()
	if !here && state == askerGone && !slices.Contains(departed, r.askerAt) {
		return nil // the wait has moved to another replica
	}
	if r.asker == state && (here || state == askerGone) {
		return nil
	}
	r.askerAt = a.db.Replica()
	if state == askerGone && r.Attended {
		err := tx.Exec(updateAsker, r.ID, state, r.askerAt) // for the card, which says why
		return errors.Join(err, r.withdraw(tx, "", directory.Gateway()))
	}
	return r.setAsker(tx, state)
}

// setAsker leaves the revision alone, or a wait for any change would end itself.
func (r Row) setAsker(tx *store.Tx, state askerState) error {
	if err := tx.Exec(updateAsker, r.ID, state, r.askerAt); err != nil {
		return err
	}
	eventType := store.RequestAskerLeft
	if state == askerWaiting {
		if r.asker != askerGone {
			return nil // the card looks the same
		}
		eventType = store.RequestAskerReturned
	}
	if err := mediation.Touch(tx, r.ID); err != nil {
		return err
	}
	return r.record(tx, eventType, directory.Gateway())
}
