package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

type timing struct {
	longPoll time.Duration
	// reply is how long Telegram may take to answer, beyond a poll's own wait.
	reply     time.Duration
	reconnect backoff.Curve
	// calm is how long a second poller must stay away. It exceeds the longest
	// reconnect plus the 3 s for which Telegram holds back a repeated conflict,
	// so that of two gateways neither reports ready.
	calm time.Duration
	// commit bounds one call to the Receiver, and recommit spaces out the next.
	commit   time.Duration
	recommit backoff.Curve
	// slowChat is how long a slow chat may keep the others from their next poll.
	// Telegram gives only one update to a poll that repeats an offset within 0.5 s.
	slowChat time.Duration
}

var defaultTiming = timing{
	longPoll:  20 * time.Second,
	reply:     10 * time.Second,
	reconnect: backoff.Curve{First: 250 * time.Millisecond, Max: 5 * time.Second},
	calm:      10 * time.Second,
	commit:    5 * time.Second,
	recommit:  backoff.Curve{First: 200 * time.Millisecond, Max: 5 * time.Second},
	slowChat:  600 * time.Millisecond,
}

// probeOffset acknowledges nothing, just as no offset does. It differs from the
// last poll's, even a previous process's, and Telegram makes a poll that repeats
// an offset wait for repeatWait.
const probeOffset = 1

// repeatWait is how long Telegram may hold a poll that asked for less.
const repeatWait = 3 * time.Second

// Run implements mediation.Adapter. It returns once all that it started has ended.
func (b *Bot) Run(ctx context.Context, in mediation.Receiver) {
	l := &listener{Bot: b, in: in}
	l.answers = &adapterkit.Answers{Timeout: b.timing.reply, Failed: func(err error) {
		b.log.Debug("an answer was not shown on Telegram", "error", b.scrub(err))
	}}
	retry := adapterkit.Retry{Timeout: b.timing.commit, Pause: b.timing.recommit, Failed: func(err error) {
		b.log.Warn("a Telegram update was not stored and will be tried again", "error", b.scrub(err))
	}}
	l.lanes = &lanes{
		Lanes:     adapterkit.NewLanes(retry),
		handle:    func(attempt context.Context, u update) error { return l.handle(ctx, attempt, u) },
		progress:  make(chan struct{}, 1),
		committed: map[int64]bool{},
	}
	var menu sync.WaitGroup
	l.startMenu = sync.OnceFunc(func() { menu.Go(func() { b.fillMenu(ctx, in.Commands()) }) })
	defer b.client.transport.CloseIdleConnections()
	defer menu.Wait()
	defer l.answers.Wait()
	defer l.lanes.Wait()
	for {
		err := l.listen(ctx)
		if ctx.Err() != nil || !backoff.Sleep(ctx, l.failed(ctx, err)) {
			return
		}
	}
}

// listener is the state of one Run.
type listener struct {
	*Bot
	in       mediation.Receiver
	lanes    *lanes
	answers  *adapterkit.Answers
	me       *models.User
	conflict pollConflict
	failures int
	versions versions
	// toldAnonymous has, by chat, when an anonymous sender was last answered.
	toldAnonymous sync.Map
	// startMenu waits for a poll that works, so that a bot with a webhook keeps its menu.
	startMenu func()
}

// listen polls until a call fails. Its first poll does not wait, so that health is
// known at once.
func (l *listener) listen(ctx context.Context) error {
	if l.me == nil {
		me, err := l.identify(ctx)
		if err != nil {
			return err
		}
		l.me = me
	}
	offset, wait := int64(probeOffset), time.Duration(0)
	for {
		began := time.Now()
		batch, err := l.poll(ctx, offset, wait)
		if err != nil {
			return err
		}
		waited := wait > 0
		wait = min(l.conflict.remaining(time.Now()), l.timing.longPoll)
		if wait == 0 {
			wait = l.timing.longPoll
			l.in.Listening(account(l.me))
			l.startMenu()
			if waited {
				l.failures = 0
			}
		}
		updates := l.decodeAll(batch)
		if len(updates) == 0 && waited && time.Since(began) < l.timing.slowChat {
			// Telegram would have waited. Do not spin on a stand-in that does not.
			backoff.Sleep(ctx, l.timing.slowChat)
		}
		offset = l.lanes.take(ctx, updates, l.timing.slowChat)
	}
}

func (l *listener) decodeAll(batch []json.RawMessage) []update {
	updates := make([]update, 0, len(batch))
	for _, raw := range batch {
		u, err := decode(raw, l.me)
		if err != nil {
			l.log.Warn("skipping a Telegram update that cannot be read", "update", u.id, "error", l.scrub(err))
		}
		if u.id > 0 {
			updates = append(updates, u)
		}
	}
	return updates
}

// failed reports the cause, and returns how long to pause.
func (l *listener) failed(ctx context.Context, err error) time.Duration {
	cause := l.diagnose(ctx, err)
	if errors.Is(cause, errSecondPoller) {
		l.conflict.seen(time.Now(), l.timing.calm)
	}
	l.conflict.resumed = time.Time{}
	l.in.NotListening(cause)
	if errors.Is(err, context.DeadlineExceeded) {
		// What silenced this connection has probably silenced the idle ones.
		l.client.transport.CloseIdleConnections()
	}
	l.failures++
	pause := l.timing.reconnect.Delay(l.failures)
	if refusal, ok := errors.AsType[*apiError](err); ok {
		pause = max(pause, refusal.after)
	}
	return pause
}

// poll calls getUpdates, which acknowledges every update below offset. The
// library's own loop would do that before they are committed.
func (b *Bot) poll(ctx context.Context, offset int64, wait time.Duration) ([]json.RawMessage, error) {
	wait = (wait + time.Second - 1).Truncate(time.Second)
	ctx, cancel := context.WithTimeout(ctx, max(wait, repeatWait)+b.timing.reply)
	defer cancel()
	// Without allowed_updates, the list of the token's last user would still apply.
	const kinds = `["message","edited_message","callback_query","my_chat_member"]`
	params := fmt.Appendf(nil, `{"offset":%d,"timeout":%d,"allowed_updates":%s}`, offset, int(wait.Seconds()), kinds)
	body, err := b.post(ctx, "getUpdates", params)
	if err != nil {
		return nil, err
	}
	var reply struct {
		OK     bool              `json:"ok"`
		Result []json.RawMessage `json:"result"`
	}
	if json.Unmarshal(body, &reply) != nil || !reply.OK {
		return nil, errors.New("the answer to getUpdates is not a list of updates")
	}
	return reply.Result, nil
}
