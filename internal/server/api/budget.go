package api

import (
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/fault"
)

const (
	// smallBody is not counted against a budget: it costs little more than its connection does.
	smallBody = 64 << 10
	// budgetShares is how many tokens can use their whole share at once.
	budgetShares = 3
)

// memoryBudget bounds the bytes that calls hold in memory. Each token gets only a share
// of it, so that one caller's stalled transfers keep nobody else out.
type memoryBudget struct {
	what    string
	share   int64
	timeout time.Duration

	mu    sync.Mutex
	used  int64
	held  map[string]int64
	freed chan struct{}
}

func newMemoryBudget(what string, share int64, timeout time.Duration) *memoryBudget {
	return &memoryBudget{
		what: what, share: share, timeout: timeout, held: map[string]int64{}, freed: make(chan struct{}),
	}
}

// acquire waits until the caller may hold size bytes, or the timeout passes. release may be called more than once.
func (b *memoryBudget) acquire(ctx context.Context, size int64) (release func(), err error) {
	if size <= smallBody {
		return func() {}, nil
	}
	token := callOf(ctx).secret
	timeout := time.After(b.timeout)
	for {
		acquired, freed := b.tryAcquire(token, size)
		if acquired {
			return sync.OnceFunc(func() { b.release(token, size) }), nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-timeout:
			return nil, fault.New(fault.LimitExceeded,
				"too many %s are under way: the limit is %d MiB at once for a token, and %d MiB in all; try again",
				b.what, b.share>>20, budgetShares*b.share>>20)
		}
	}
}

func (b *memoryBudget) tryAcquire(token string, size int64) (acquired bool, freed <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.held[token]+size > b.share || b.used+size > budgetShares*b.share {
		return false, b.freed
	}
	b.used += size
	b.held[token] += size
	return true, nil
}

func (b *memoryBudget) release(token string, size int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= size
	b.held[token] -= size
	if b.held[token] == 0 {
		delete(b.held, token)
	}
	close(b.freed)
	b.freed = make(chan struct{})
}
