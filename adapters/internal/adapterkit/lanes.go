package adapterkit

import (
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/backoff"
)

// Retry says how a call to the Receiver is repeated.
type Retry struct {
	// Timeout bounds one attempt, and Pause spaces out the next.
	Timeout time.Duration
	Pause   backoff.Curve
	// Failed, if set, is told of each failed attempt.
	Failed func(error)
}

// WithTimeout runs work with a context that ends after the timeout.
func WithTimeout(ctx context.Context, timeout time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return work(ctx)
}

const (
	// laneWorkers bounds the attempts that run at once.
	laneWorkers = 64
	// One chat has a smaller backlog than all, so that a flood in it shuts out no other.
	chatBacklog  = 1024
	totalBacklog = 16 * chatBacklog
)

// Lanes runs work for chats side by side, and for each chat in order.
type Lanes struct {
	retry   Retry
	slots   chan struct{}
	running sync.WaitGroup

	mu      sync.Mutex
	waiting map[string][]job // by chat; the first is under way
	total   int
}

type job struct {
	ctx  context.Context
	work func(context.Context) error
}

// NewLanes returns Lanes with no work.
func NewLanes(retry Retry) *Lanes {
	return &Lanes{retry: retry, slots: make(chan struct{}, laneWorkers), waiting: map[string][]job{}}
}

// Add queues work behind the chat's earlier work, and does not block. The work is
// repeated until it returns nil or ctx ends, so a deadline on ctx, or returning
// nil, is how to give up. Add reports false, and drops the work, if too much waits.
func (l *Lanes) Add(ctx context.Context, chat string, work func(context.Context) error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	ahead := len(l.waiting[chat])
	if ahead >= chatBacklog || l.total >= totalBacklog {
		return false
	}
	first := job{ctx, work}
	l.waiting[chat] = append(l.waiting[chat], first)
	l.total++
	if ahead == 0 {
		l.running.Go(func() {
			for next, more := first, true; more; next, more = l.next(chat) {
				l.run(next)
			}
		})
	}
	return true
}

// Wait returns once all work has succeeded or its context has ended. Call it after the last Add.
func (l *Lanes) Wait() { l.running.Wait() }

// run holds a slot for an attempt only, so chats that keep failing starve no other.
func (l *Lanes) run(j job) {
	for failures := 1; j.ctx.Err() == nil; failures++ {
		select {
		case l.slots <- struct{}{}:
		case <-j.ctx.Done():
			return
		}
		err := WithTimeout(j.ctx, l.retry.Timeout, j.work)
		<-l.slots
		if err == nil || j.ctx.Err() != nil {
			return
		}
		if l.retry.Failed != nil {
			l.retry.Failed(err)
		}
		backoff.Sleep(j.ctx, l.retry.Pause.Delay(failures))
	}
}

// next drops the chat's finished job and returns the one after it.
func (l *Lanes) next(chat string) (job, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total--
	jobs := l.waiting[chat]
	if len(jobs) == 1 {
		delete(l.waiting, chat)
		return job{}, false
	}
	jobs[0] = job{}
	l.waiting[chat] = jobs[1:]
	return jobs[1], true
}
