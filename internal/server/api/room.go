package api

import (
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/fault"
)

// smallBody needs no room: it costs little more than its connection does.
const smallBody = 64 << 10

// room bounds the bytes that calls hold in memory. A token gets a third of it at
// most, so that one caller's stalled transfers keep nobody else out.
type room struct {
	what     string
	share    int64
	patience time.Duration

	mu    sync.Mutex
	used  int64
	held  map[string]int64
	freed chan struct{}
}

const sharesOfRoom = 3

func newRoom(what string, share int64, patience time.Duration) *room {
	return &room{what: what, share: share, patience: patience, held: map[string]int64{}, freed: make(chan struct{})}
}

// take waits a little for room for the caller. free may be called more than once.
func (r *room) take(ctx context.Context, size int64) (free func(), err error) {
	if size <= smallBody {
		return func() {}, nil
	}
	token := callOf(ctx).secret
	timeout := time.After(r.patience)
	for {
		taken, freed := r.try(token, size)
		if taken {
			return sync.OnceFunc(func() { r.give(token, size) }), nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-timeout:
			return nil, fault.New(fault.LimitExceeded, "too many %s are under way: the limit is %d MiB at once for a token, and %d MiB in all; try again",
				r.what, r.share>>20, sharesOfRoom*r.share>>20)
		}
	}
}

func (r *room) try(token string, size int64) (taken bool, freed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held[token]+size > r.share || r.used+size > sharesOfRoom*r.share {
		return false, r.freed
	}
	r.used += size
	r.held[token] += size
	return true, nil
}

func (r *room) give(token string, size int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.used -= size
	if r.held[token] -= size; r.held[token] == 0 {
		delete(r.held, token)
	}
	close(r.freed)
	r.freed = make(chan struct{})
}
