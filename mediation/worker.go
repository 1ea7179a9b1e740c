package mediation

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// shutdownGrace lets a call that is under way finish, which saves sending its card twice.
const shutdownGrace = 2 * time.Second

// worker delivers to one room, one call at a time. It sleeps until a commit or
// a retry time wakes it.
type worker struct {
	*platform
	// log names the room too.
	log   *slog.Logger
	room  directory.Room
	pace  *rate.Limiter
	turns turns
	parts splitCache
	// reserved says that both rate limiters have allowed one call, which has not been made yet.
	reserved bool

	// limitedUntil is what the platform asked for.
	limitedUntil time.Time
	// outage is our own backoff, which ends early when the platform recovers.
	outage struct {
		failures   int
		until      time.Time
		recoveries int64
	}
}

func newWorker(p *platform, room directory.Room) *worker {
	return &worker{
		platform: p,
		log:      p.log.With("platform", p.name, "room", room.ID),
		room:     room,
		pace:     p.paceOf(room.Chat),
	}
}

func (w *worker) run(ctx context.Context) {
	watch := w.db.Watch(roomTopic(w.room.ID))
	defer watch.Stop()
	for failures := 0; ctx.Err() == nil; {
		due, err := w.step(ctx)
		if err == nil {
			failures = 0
			if store.Due(due, w.db.Now()) {
				continue
			}
		}
		w.reserved = false
		if err == nil {
			watch.Wait(ctx, due)
		} else if ctx.Err() == nil {
			failures++
			w.log.Error("cannot work on the delivery queue", "error", err)
			backoff.Sleep(ctx, storeRetry.Delay(failures))
		}
	}
}

// step makes at most one call. It returns when to take the next step, or zero to wait for a commit.
func (w *worker) step(ctx context.Context) (due time.Time, err error) {
	if w.outage.recoveries != w.recoveries.Load() {
		w.outage.until = time.Time{}
	}
	for _, pause := range []time.Time{w.limitedUntil, w.outage.until} {
		if pause.After(w.db.Now()) {
			return pause, nil
		}
	}
	var tooSoon bool
	l, err := store.Change(ctx, w.db, func(tx *store.Tx) (lease, error) {
		var err error
		if due, err = w.whenDue(tx); err != nil || !store.Due(due, tx.Now()) {
			return lease{}, err
		}
		tooSoon = !w.tryReserve()
		if tooSoon {
			return lease{}, nil
		}
		d, found, err := w.next(tx)
		if err != nil || !found {
			return lease{}, err
		}
		return acquire(tx, d)
	})
	switch {
	case err != nil:
		return due, err
	case tooSoon:
		// Pace first and choose second, so that the choice and the card are the latest.
		w.reserved = true
		return due, errors.Join(w.pace.Wait(ctx), w.overall.Wait(ctx))
	case l.id == "":
		return due, nil
	}
	return w.deliver(ctx, l)
}

// next returns the delivery whose turn it is. A backlog of news collapses when its turn comes.
func (w *worker) next(tx *store.Tx) (delivery, bool, error) {
	d, found, err := w.turns.next(tx, w.room.ID)
	if err != nil || !found || !d.isNews() {
		return d, found, err
	}
	collapsed, err := collapse(tx, w.room)
	if err != nil || !collapsed {
		return d, true, err
	}
	return w.turns.next(tx, w.room.ID)
}

func (w *worker) whenDue(tx *store.Tx) (time.Time, error) {
	return store.Scalar[time.Time](tx, selectWhenDue, w.room.ID, tx.Now())
}

// tryReserve takes a token from both rate limiters, if that needs no wait.
func (w *worker) tryReserve() bool {
	if !w.reserved && (w.pace.Limit() == rate.Inf || w.pace.Tokens() >= 1) && w.overall.Allow() {
		w.pace.Reserve()
		w.reserved = true
	}
	return w.reserved
}

// deliver makes a lease's call and settles it. It returns what step does.
func (w *worker) deliver(ctx context.Context, l lease) (time.Time, error) {
	recoveries := w.recoveries.Load()
	r := w.underLease(ctx, l)
	w.reserved = r.call == noCall || r.call == yieldCall
	w.turns.took(l.delivery, r)
	w.measure(l, r)
	if r.speaksForRoom() {
		w.pauseAfter(r.failure, recoveries)
	}
	if r.failure != nil {
		w.log.Warn("delivery failed", "subject", l.subject, "error", r.failure)
	}
	due, err := w.settle(ctx, l, r)
	if err != nil || r.failure == nil || r.failure.MovedTo == "" {
		return due, err
	}
	return due, w.Moved(ctx, r.to.Chat, r.failure.MovedTo)
}

// underLease makes the lease's call, and renews the lease for as long as that takes.
func (w *worker) underLease(ctx context.Context, l lease) receipt {
	callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	kept := make(chan struct{})
	go func() {
		defer close(kept)
		defer cancel()
		for {
			select {
			case <-callCtx.Done():
				return
			case <-ctx.Done():
				backoff.Sleep(callCtx, shutdownGrace)
				return
			case <-time.After(leaseLength / 3):
				if errors.Is(w.db.Write(callCtx, l.renew), errLeaseLost) {
					return
				}
			}
		}
	}()
	r := w.perform(callCtx, l, &w.parts)
	cancel()
	<-kept
	return r
}

// speaksForRoom reports whether the call's outcome says anything about the room's other calls.
// Threads have a limit of their own, and files may go to another host.
func (r receipt) speaksForRoom() bool {
	if r.call == fileCall && r.failure != nil {
		return r.failure.After > 0
	}
	return r.call != threadCall
}

func (w *worker) pauseAfter(failure *SendError, recoveries int64) {
	switch {
	case failure == nil || failure.Class != Retry || failure.MovedTo != "":
		w.outage.failures = 0
	case failure.After > 0:
		w.limitedUntil = w.db.Now().Add(failure.After)
	default:
		w.outage.failures++
		w.outage.until = w.db.Now().Add(sendRetry.Delay(w.outage.failures))
		w.outage.recoveries = recoveries
	}
}

// settle keeps trying while the lease could still be ours: giving up on the
// receipt of a send would mean a second card. It returns when the room is next due.
func (w *worker) settle(ctx context.Context, l lease, r receipt) (time.Time, error) {
	giveUp := w.db.Now().Add(leaseLength)
	for failures := 1; ; failures++ {
		var held bool
		due, err := store.Change(context.WithoutCancel(ctx), w.db, func(tx *store.Tx) (_ time.Time, err error) {
			if held, err = l.settle(tx, r); err != nil {
				return time.Time{}, err
			}
			return w.whenDue(tx)
		})
		if err == nil && !held {
			w.log.Warn("a lease lapsed during its call", "subject", l.subject)
		}
		if err == nil || w.db.Now().After(giveUp) || !backoff.Sleep(ctx, storeRetry.Delay(failures)) {
			return due, err
		}
	}
}
