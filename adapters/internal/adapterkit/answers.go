package adapterkit

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// maxAnswers bounds the answers that are on their way.
const maxAnswers = 1024

// Answers shows answers in the background, so that no event waits for one.
type Answers struct {
	// Timeout bounds an attempt, and Failed is told of its error.
	Timeout time.Duration
	Failed  func(error)

	pending atomic.Int32
	running sync.WaitGroup
}

// Show makes one attempt, or none if too many are under way.
func (a *Answers) Show(ctx context.Context, attempt func(context.Context) error) {
	if a.pending.Add(1) > maxAnswers {
		a.pending.Add(-1)
		return
	}
	a.running.Go(func() {
		defer a.pending.Add(-1)
		err := WithTimeout(ctx, a.Timeout, attempt)
		if err != nil && ctx.Err() == nil {
			a.Failed(err)
		}
	})
}

// Wait returns once every attempt has ended.
func (a *Answers) Wait() { a.running.Wait() }
