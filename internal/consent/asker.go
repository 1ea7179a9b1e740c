package consent

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/store"
)

// askerState says whether an agent is waiting for its request. It is advice for
// the person who decides, and no promise rests on it.
type askerState string

const (
	askerUnknown askerState = "" // it has never waited, so it may well be polling
	askerWaiting askerState = "waiting"
	askerGone    askerState = "gone"
)

// askers counts each request's waits. Only a change is written, so a long wait
// made of many short ones costs one write.
type askers struct {
	db       *store.DB
	log      *slog.Logger
	patience time.Duration

	mu      sync.Mutex
	stopped bool
	waits   map[string]int
	absent  map[string]*time.Timer
	// departed holds the replicas that had askers and were gone when this one started.
	departed map[string]bool
}

func newAskers(db *store.DB, log *slog.Logger, patience time.Duration) *askers {
	return &askers{db: db, log: log, patience: patience, waits: map[string]int{}, absent: map[string]*time.Timer{}}
}

// Attend notes that a pending request's own agent is waiting for it. The caller
// must call leave, saying whether the request is settled and whether the agent hung up.
func (s *Service) Attend(ctx context.Context, r Request) (leave func(settled, hungUp bool)) {
	a, id := s.askers, r.ID // leave must not keep the whole request
	a.mu.Lock()
	a.waits[id]++
	timer, expected := a.absent[id]
	if expected {
		timer.Stop()
		delete(a.absent, id)
	}
	a.mu.Unlock()
	if !expected || r.asker != askerWaiting || r.askerAt != a.db.Replica() {
		a.store(ctx, id)
	}
	return func(settled, hungUp bool) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.waits[id]--; a.waits[id] > 0 {
			return
		}
		delete(a.waits, id)
		switch {
		case settled:
		case hungUp:
			a.expect(id, a.patience/10)
		default:
			a.expect(id, a.patience)
		}
	}
}

// expect marks the asker as gone unless it is back in time. The caller holds mu.
func (a *askers) expect(id string, within time.Duration) {
	if a.stopped || a.waits[id] > 0 || a.absent[id] != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(within, func() {
		a.mu.Lock()
		overdue := a.absent[id] == timer
		if overdue {
			delete(a.absent, id)
		}
		a.mu.Unlock()
		if overdue {
			a.store(context.Background(), id)
		}
	})
	a.absent[id] = timer
}

// expectBack gives those who were waiting before a restart time to reconnect.
func (a *askers) expectBack(ctx context.Context) {
	departed := map[string]bool{}
	awaited, err := store.Fetch(ctx, a.db, func(tx *store.Tx) ([]string, error) {
		replicas, err := store.All(tx, store.Value[string], selectAwaitedAt)
		if err != nil {
			return nil, err
		}
		for _, replica := range replicas {
			present, err := a.db.Present(tx, replica)
			if err != nil {
				return nil, err
			}
			departed[replica] = !present
		}
		return store.All(tx, store.Value[string], selectAwaited)
	})
	if err != nil && ctx.Err() == nil {
		a.log.Warn("cannot list the requests that were being waited for", "error", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.departed = departed
	for _, id := range awaited {
		a.expect(id, a.patience)
	}
}

func (a *askers) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stopped = true
	for _, timer := range a.absent {
		timer.Stop()
	}
	clear(a.absent)
}

// store reads the count inside the write, so that the last write is the right one.
func (a *askers) store(ctx context.Context, id string) {
	err := a.db.Write(ctx, func(tx *store.Tx) error {
		a.mu.Lock()
		state, stopped, departed := askerGone, a.stopped, a.departed
		if a.waits[id] > 0 || a.absent[id] != nil {
			state = askerWaiting
		}
		a.mu.Unlock()
		r, _, err := store.One(tx, requestColumns, selectRequest, id)
		if err != nil || stopped || r.State != Pending {
			return err
		}
		here := r.askerAt == a.db.Replica()
		if !here && state == askerGone {
			// The wait has moved, and that replica speaks for it, unless it never came back.
			if present, err := a.db.Present(tx, r.askerAt); err != nil || present || !departed[r.askerAt] {
				return err
			}
		}
		if r.asker == state && (here || state == askerGone) {
			return nil
		}
		r.askerAt = a.db.Replica()
		if state == askerGone && r.Attended {
			return withdraw(tx, []Request{r}, "", directory.Gateway())
		}
		return setAsker(tx, r, state)
	})
	if err != nil && ctx.Err() == nil {
		a.log.Warn("cannot note whether an asker is waiting", "request", id, "error", err)
	}
}

// setAsker leaves the revision alone, or a wait for any change would end itself.
func setAsker(tx *store.Tx, r Request, state askerState) error {
	if err := tx.Exec(updateAsker, r.ID, state, r.askerAt); err != nil {
		return err
	}
	eventType := "request.asker_left"
	if state == askerWaiting {
		if r.asker != askerGone {
			return nil // the card looks the same
		}
		eventType = "request.asker_returned"
	}
	if err := mediation.Touch(tx, r.ID); err != nil {
		return err
	}
	return record(tx, r, eventType, directory.Gateway())
}
