// Package awake measures time in a process that may be paused.
//
// Go's timers run on while a process is stopped or its container is frozen, and all
// fire when it goes on. A limit that ran out in that way would blame something that
// had no chance to finish. So time is taken in short steps, and a step that ends far
// too late counts as a pause.
package awake

import (
	"context"
	"time"
)

const (
	step = 250 * time.Millisecond
	// slack is how late a step may end on a machine that is only busy.
	slack = 2 * time.Second
)

// clock is time.Now, except in tests.
type clock func() time.Time

// After returns a channel that is closed once the process has been awake for d.
// It stays open if ctx ends first.
func After(ctx context.Context, d time.Duration) <-chan struct{} {
	return clock(time.Now).after(ctx, d)
}

// WithTimeout returns a context that ends once the process has been awake for d.
func WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-After(ctx, d):
			cancel(context.DeadlineExceeded)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

func (now clock) after(ctx context.Context, d time.Duration) <-chan struct{} {
	over := make(chan struct{})
	go func() {
		for d > 0 {
			began := now()
			select {
			case <-ctx.Done():
				return
			case <-time.After(min(d, step)):
			}
			if took := now().Sub(began); took < step+slack {
				d -= took
			}
		}
		close(over)
	}()
	return over
}

// Measure returns the time from began until wait returns, or zero if the process was
// paused meanwhile, since what was waited for may have happened at any time in the pause.
func Measure(began time.Time, wait func()) time.Duration {
	return clock(time.Now).measure(began, wait)
}

func (now clock) measure(began time.Time, wait func()) time.Duration {
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	ticker := time.NewTicker(step)
	defer ticker.Stop()
	last := began
	for finished := false; !finished; {
		select {
		case <-done:
			finished = true
		case <-ticker.C:
		}
		current := now()
		if current.Sub(last) >= step+slack {
			<-done
			return 0
		}
		last = current
	}
	return last.Sub(began)
}
