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

// Do tries work until it succeeds, and reports false if ctx ends first. Giving up
// on an event is the Receiver's decision.
func (r Retry) Do(ctx context.Context, work func(context.Context) error) bool {
	return r.repeat(ctx, func() error { return r.attempt(ctx, work) })
}

func (r Retry) attempt(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	return work(ctx)
}

func (r Retry) repeat(ctx context.Context, attempt func() error) bool {
	for failures := 1; ctx.Err() == nil; failures++ {
		err := attempt()
		if err == nil {
			return true
		}
		if ctx.Err() == nil && r.Failed != nil {
			r.Failed(err)
		}
		backoff.Sleep(ctx, r.Pause.Delay(failures))
	}
	return false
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
	l.retry.repeat(j.ctx, func() error {
		select {
		case l.slots <- struct{}{}:
			defer func() { <-l.slots }()
			return l.retry.attempt(j.ctx, j.work)
		case <-j.ctx.Done():
			return j.ctx.Err()
		}
	})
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
