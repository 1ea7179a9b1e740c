package discord

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/coder/websocket"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

const (
	// freeIdentifies is how many sessions may start in a day with no wait.
	freeIdentifies = 20
	// spareIdentifies are never used: one too many makes Discord reset the token.
	spareIdentifies = 10
	// resumeAttempts is how often a session's own address is tried.
	resumeAttempts = 4
	// attemptTimeout bounds one attempt at a message, or at a stretch of history.
	attemptTimeout = time.Minute
)

// listener is the state of one Run.
type listener struct {
	*Bot
	in mediation.Receiver
	// lanes keeps each channel's messages in order, and presses each card's presses.
	lanes, presses *adapterkit.Lanes
	places         places
	roles          guildRoles
	answers        *adapterkit.Answers

	// These belong to Run's own goroutine.
	app        string
	registered bool
	forwards   forwards
	session    *session // nil if the next socket must identify
}

func (b *Bot) newListener(in mediation.Receiver) *listener {
	retry := adapterkit.Retry{Timeout: attemptTimeout, Pause: b.timing.recommit, Failed: func(err error) {
		b.log.Warn("cannot take a Discord event yet", "error", b.scrub(err))
	}}
	answers := &adapterkit.Answers{Timeout: b.timing.reply, Failed: func(err error) {
		b.log.Info("cannot show an answer in Discord", "error", b.scrub(err))
	}}
	return &listener{
		Bot: b, in: in, lanes: adapterkit.NewLanes(retry), presses: adapterkit.NewLanes(retry), answers: answers,
		roles: guildRoles{known: map[string][]role{}}, forwards: forwards{},
	}
}

// wait returns once the work that events began has ended.
func (l *listener) wait() {
	l.lanes.Wait()
	l.presses.Wait()
	l.answers.Wait()
}

// Run implements mediation.Adapter.
func (b *Bot) Run(ctx context.Context, in mediation.Receiver) {
	l := b.newListener(in)
	defer b.transport.CloseIdleConnections()
	defer l.wait()
	for failures := 0; ; failures++ {
		lasted, err := l.connect(ctx)
		if ctx.Err() != nil {
			return
		}
		if lasted >= b.timing.steady {
			failures = 0
		}
		if !errors.Is(err, errReconnect) {
			in.NotListening(b.explain(err))
		}
		if !backoff.Sleep(ctx, l.pause(err, failures, lasted)) {
			return
		}
	}
}

// pause also gives up a session that the failure has ended.
func (l *listener) pause(err error, failures int, lasted time.Duration) time.Duration {
	code := websocket.CloseStatus(err)
	if s := l.session; s != nil {
		if s.attempts >= resumeAttempts || isFatal(code) || code == closeSequence || code == closeTimeout ||
			errors.Is(err, errSessionEnded) || errors.As(err, new(endpointError)) {
			l.session = nil
		}
	}
	// Presses are lost until the socket is back, so a routine drop waits for nothing.
	if l.session != nil && lasted >= l.timing.steady {
		return 0
	}
	wait := l.timing.reconnect.Delay(failures + 1)
	if refusal, ok := errors.AsType[*apiError](err); ok {
		wait = max(wait, refusal.after())
	}
	return wait
}

// connect runs one socket to its end, and says how long it was listening.
func (l *listener) connect(ctx context.Context) (lasted time.Duration, err error) {
	if s := l.session; s != nil {
		s.attempts++
		return l.runSocket(ctx, s.address, nil)
	}
	address, err := l.prepare(ctx)
	if err != nil {
		return 0, err
	}
	// Read now, since the catch-up must be queued ahead of the session's first event.
	cursors, err := l.in.Cursors(ctx)
	if err != nil {
		return 0, problemError("cannot read where to catch up from: " + err.Error())
	}
	return l.runSocket(ctx, address, cursors)
}

// prepare returns the address to identify at, once it is safe to do so.
func (l *listener) prepare(ctx context.Context) (address string, err error) {
	if l.app, err = l.application(ctx); err != nil {
		return "", err
	}
	if !l.registered {
		l.registered = l.register(ctx, l.app)
	}
	for waited := false; ; waited = true {
		var gateway discordgo.GatewayBotResponse
		if err := l.get(ctx, "/gateway/bot", &gateway); err != nil {
			return "", err
		}
		limit := gateway.SessionStartLimit
		if limit.Total <= 0 {
			return "", errors.New("it gives no limit on session starts")
		}
		wait := identifyWait(limit, l.timing.identifyStep)
		if wait == 0 || waited && limit.Remaining > spareIdentifies {
			return gateway.URL, nil
		}
		l.in.NotListening(fmt.Errorf("waiting %s to connect: "+
			"this bot has used %d of the day's %d session starts, so something keeps restarting",
			wait.Round(time.Second/10), limit.Total-limit.Remaining, limit.Total))
		if !backoff.Sleep(ctx, wait) {
			return "", ctx.Err()
		}
	}
}

// identifyWait grows with the count that Discord keeps, which no restart resets.
// At half a second a step, a day has time for about 600 of the 1,000.
func identifyWait(limit discordgo.SessionInformation, step time.Duration) time.Duration {
	if limit.Remaining <= spareIdentifies {
		return min(max(time.Duration(limit.ResetAfter)*time.Millisecond, step), 24*time.Hour)
	}
	return time.Duration(max(0, limit.Total-limit.Remaining-freeIdentifies)) * step
}

// watch reports an Interactions Endpoint URL that is set while the socket is up,
// of which the socket itself shows no sign. It also retries the commands.
func (l *listener) watch(ctx context.Context, registered bool, found chan<- error) {
	for backoff.Sleep(ctx, l.timing.recheck) {
		app, err := l.application(ctx)
		if errors.As(err, new(endpointError)) {
			found <- err
			return
		}
		if err == nil && !registered {
			registered = l.register(ctx, app)
		}
	}
}
