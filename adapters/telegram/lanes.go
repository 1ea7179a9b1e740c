package telegram

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
)

// lanes hands updates to the Receiver: chats side by side, each chat in order.
// Telegram has one offset for all chats, so while one chat is stuck, polls repeat
// from its update and lanes skips those that it has seen.
type lanes struct {
	*adapterkit.Lanes
	handle func(context.Context, update) error
	// progress has a token once an update has been committed.
	progress chan struct{}

	mu sync.Mutex
	// committed has each update that was queued, until Telegram has forgotten it.
	committed map[int64]bool
}

// take works on a batch until it is committed or the timeout has passed, and returns
// the offset for the next poll. After an empty batch that is zero: ids can start
// again lower, so no offset is kept for longer than it is needed.
func (l *lanes) take(ctx context.Context, batch []update, timeout time.Duration) (offset int64) {
	slow := time.After(timeout)
	for {
		offset, finished := l.advance(ctx, batch)
		if finished {
			return offset
		}
		select {
		case <-l.progress:
		case <-slow:
			return offset
		case <-ctx.Done():
			return offset
		}
	}
}

// advance queues what is new in the batch, and returns the id of the first update that is not yet committed.
func (l *lanes) advance(ctx context.Context, batch []update) (offset int64, finished bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(batch) == 0 {
		clear(l.committed)
		return 0, true
	}
	maps.DeleteFunc(l.committed, func(id int64, _ bool) bool { return id < batch[0].id })
	offset, finished = batch[len(batch)-1].id+1, true
	for _, u := range batch {
		committed, queued := l.committed[u.id]
		if u.chat == "" || committed {
			continue
		}
		if finished {
			offset, finished = u.id, false
		}
		// A batch is far smaller than a lane's backlog, and the next one starts at what is still waiting.
		if !queued && l.Add(ctx, u.chat, func(attempt context.Context) error { return l.commit(attempt, u) }) {
			l.committed[u.id] = false
		}
	}
	return offset, finished
}

func (l *lanes) commit(ctx context.Context, u update) error {
	if err := l.handle(ctx, u); err != nil {
		return fmt.Errorf("update %d: %w", u.id, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.committed[u.id] = true
	select {
	case l.progress <- struct{}{}:
	default:
	}
	return nil
}
