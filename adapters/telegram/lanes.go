package telegram

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

// lanes hands updates to the Receiver: chats side by side, each chat in order.
// Telegram has one offset for all chats, so while one chat is stuck, polls repeat
// from its update and lanes skips what the other chats have committed since.
type lanes struct {
	bot     *Bot
	in      mediation.Receiver
	workers *sync.WaitGroup
	toasts  *toasts
	// freed has a token once a lane has ended.
	freed chan struct{}

	mu        sync.Mutex
	busy      map[string]bool // by chat
	committed map[int64]bool  // by update, until Telegram has forgotten it
}

func newLanes(b *Bot, in mediation.Receiver, workers *sync.WaitGroup, t *toasts) *lanes {
	return &lanes{
		bot: b, in: in, workers: workers, toasts: t,
		freed: make(chan struct{}, 1), busy: map[string]bool{}, committed: map[int64]bool{},
	}
}

// take works on a batch until it is committed or a chat proves slow, and returns
// the offset for the next poll. After an empty batch that is zero: ids can start
// again lower, so no offset is kept for longer than it is needed.
func (l *lanes) take(ctx context.Context, batch []update) (offset int64) {
	if len(batch) == 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		clear(l.committed)
		return 0
	}
	slow := time.NewTimer(l.bot.timing.straggler)
	defer slow.Stop()
	for {
		offset, finished := l.advance(ctx, batch)
		if finished {
			return offset
		}
		select {
		case <-l.freed:
		case <-slow.C:
			return offset
		case <-ctx.Done():
			return offset
		}
	}
}

// advance starts a lane for each idle chat that has work in the batch, and returns
// the id of the first update that is not yet committed.
func (l *lanes) advance(ctx context.Context, batch []update) (offset int64, finished bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.committed, func(id int64, _ bool) bool { return id < batch[0].id })
	offset, finished = batch[len(batch)-1].id+1, true
	work := map[string][]update{}
	for _, u := range batch {
		if u.ignored() || l.committed[u.id] {
			continue
		}
		if finished {
			offset, finished = u.id, false
		}
		if !l.busy[u.chat] {
			work[u.chat] = append(work[u.chat], u)
		}
	}
	for chat, updates := range work {
		l.busy[chat] = true
		l.workers.Go(func() { l.drive(ctx, chat, updates) })
	}
	return offset, finished
}

func (l *lanes) drive(ctx context.Context, chat string, updates []update) {
	for _, u := range updates {
		if !l.commit(ctx, u) {
			return
		}
		l.mu.Lock()
		l.committed[u.id] = true
		l.mu.Unlock()
	}
	l.mu.Lock()
	delete(l.busy, chat)
	l.mu.Unlock()
	select {
	case l.freed <- struct{}{}:
	default:
	}
}

// commit tries until the Receiver takes the update, and reports false if ctx ends first.
func (l *lanes) commit(ctx context.Context, u update) bool {
	retry := adapterkit.Retry{Timeout: l.bot.timing.commit, Pause: l.bot.timing.recommit, Failed: func(err error) {
		l.bot.log.Warn("a Telegram update was not stored and will be tried again", "update", u.id, "error", l.bot.scrub(err))
	}}
	return retry.Do(ctx, func(ctx context.Context) error {
		answer, err := l.handOver(ctx, u)
		if err == nil {
			l.toasts.add(u, answer)
		}
		return err
	})
}

func (l *lanes) handOver(ctx context.Context, u update) (mediation.Answer, error) {
	switch {
	case u.press != nil:
		return l.in.Press(ctx, *u.press)
	case u.message != nil:
		return l.in.Message(ctx, *u.message)
	case u.move != nil:
		return mediation.Answer{}, l.in.Moved(ctx, u.move.from, u.move.to)
	default:
		return mediation.Answer{}, l.in.Access(ctx, u.chat, u.lostAccess)
	}
}
