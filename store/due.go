package store

import (
	"context"
	"time"

	"github.com/gateway/gateway/internal/backoff"
)

var dueRetry = backoff.Curve{First: 100 * time.Millisecond, Max: 10 * time.Second}

// Due reports whether a time has come. The zero time, as in a NULL column, never does.
func Due(at, now time.Time) bool { return !at.IsZero() && !at.After(now) }

// Schedule is work that time makes due.
type Schedule struct {
	// Topic changes whenever Next may have moved earlier.
	Topic Topic
	// Next returns when there will be work, or zero if there is none.
	Next func(*Tx) (time.Time, error)
	// Work does some of what is due.
	Work   func(*Tx) error
	Failed func(error)
}

// Run does a schedule's work until ctx ends. In between it sleeps, and polls nothing.
func (db *DB) Run(ctx context.Context, s Schedule) {
	watch := db.Watch(s.Topic)
	defer watch.Stop()
	for failures := 0; ctx.Err() == nil; {
		next, err := Fetch(ctx, db, s.Next)
		due := err == nil && Due(next, db.Now())
		if due {
			err = db.Write(ctx, s.Work)
		}
		switch {
		case err != nil && ctx.Err() == nil:
			failures++
			s.Failed(err)
			backoff.Sleep(ctx, dueRetry.Delay(failures))
		case !due:
			failures = 0
			watch.Wait(ctx, next)
		}
	}
}
