package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/slack-go/slack"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

const (
	maxFrame = 4 << 20
	// handover is how long a socket that has been replaced is kept for its last envelopes.
	handover = 10 * time.Second
	// steady is how long a socket must last for the backoff to start again.
	steady = time.Minute
	// catchUpTimeout leaves time to wait out rate limits.
	catchUpTimeout = 15 * time.Minute
)

var (
	errRefresh  = errors.New("asked to reconnect")
	errDisabled = errors.New("the app's Socket Mode is turned off: turn it on in the app's settings")
)

// session is one Run.
type session struct {
	*Bot
	in mediation.Receiver
	// chats keeps each chat's messages in order. Presses and commands have lanes
	// of their own, since they cannot wait for history to be read.
	chats, presses *adapterkit.Lanes
	readers        sync.WaitGroup
	answers        *adapterkit.Answers
	// arrived holds the work for each message that waits in its lane, by posted.key.
	arrived sync.Map
	// directChats holds each user's chat with the bot, once it has been asked for.
	directChats sync.Map
}

// socket is one connection.
type socket struct {
	conn *websocket.Conn
	me   identity
	// ended holds the first reason to replace the socket.
	ended chan error
}

func (k *socket) end(reason error) {
	select {
	case k.ended <- reason:
	default:
	}
}

func (k *socket) close() { _ = k.conn.CloseNow() }

// Run implements mediation.Adapter.
func (b *Bot) Run(ctx context.Context, in mediation.Receiver) {
	retry := adapterkit.Retry{Timeout: b.timing.reply, Pause: b.timing.recommit, Failed: func(err error) {
		b.log.Warn("could not handle a Slack event", "error", b.scrub(err))
	}}
	s := &session{Bot: b, in: in, presses: adapterkit.NewLanes(retry)}
	retry.Timeout = catchUpTimeout
	s.chats = adapterkit.NewLanes(retry)
	s.answers = &adapterkit.Answers{Timeout: b.timing.reply, Failed: func(err error) {
		b.log.Warn("could not show an answer in Slack", "error", b.failure(err))
	}}
	for failures, replacing := 0, false; ctx.Err() == nil; {
		began := time.Now()
		err := s.listen(ctx, replacing)
		failures++
		if time.Since(began) > steady {
			failures = 0
		}
		replacing = errors.Is(err, errRefresh)
		if !replacing && ctx.Err() == nil {
			in.NotListening(b.scrub(err))
			b.transport.CloseIdleConnections()
		}
		var pause time.Duration
		if failures > 0 {
			pause = b.timing.reconnect.Delay(failures)
		}
		if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
			pause = max(pause, limit.RetryAfter)
		}
		backoff.Sleep(ctx, pause)
	}
	s.readers.Wait()
	s.chats.Wait()
	s.presses.Wait()
	s.answers.Wait()
	b.transport.CloseIdleConnections()
}

// listen opens a socket and returns why another is needed.
func (s *session) listen(ctx context.Context, replacing bool) error {
	me, err := s.identify(ctx)
	if err != nil {
		return err
	}
	// Cursors are read first, as a message from the socket would move them past what was missed.
	cursors, err := s.in.Cursors(ctx)
	if err != nil {
		return fmt.Errorf("could not find where to read from: %w", err)
	}
	conn, hello, err := s.dial(ctx)
	if err != nil {
		return err
	}
	if hello.Connections > 1 && !replacing {
		s.log.Warn("this Slack app has other sockets open: "+
			"unless they are left from a lost connection, another program is taking some of its taps",
			"sockets", hello.Connections)
	}
	k := &socket{conn: conn, me: me, ended: make(chan error, 1)}
	s.catchUp(ctx, me, cursors, replacing)
	s.readers.Go(func() { s.receive(ctx, k) })
	s.in.Listening(me.account)

	err = s.watch(ctx, k)
	if errors.Is(err, errRefresh) {
		// The old socket works until the new one does, so no press falls between them.
		time.AfterFunc(handover, k.close)
	} else {
		k.close()
	}
	return err
}

// dial returns a socket that Slack has greeted.
func (s *session) dial(ctx context.Context) (conn *websocket.Conn, hello envelope, err error) {
	address, err := s.socketURL(ctx)
	if err != nil {
		return nil, hello, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timing.reply)
	defer cancel()
	conn, err = adapterkit.DialSocket(ctx, address, http.Header{"Origin": {"https://api.slack.com"}})
	if err != nil {
		return nil, hello, fmt.Errorf("no connection to Slack's socket: "+
			"check the network, and that any proxy allows WebSockets (%w)", s.scrub(err, address))
	}
	conn.SetReadLimit(maxFrame)
	_, frame, err := conn.Read(ctx)
	switch {
	case err != nil:
		err = s.lost(errors.Join(err, ctx.Err()))
	case json.Unmarshal(frame, &hello) == nil && hello.Type == "hello":
		return conn, hello, nil
	case hello.Reason == "link_disabled":
		err = errDisabled
	default:
		err = s.explain(appToken, errors.New("the socket did not say hello"))
	}
	_ = conn.CloseNow()
	return nil, hello, err
}

func (s *session) lost(err error) error {
	return s.explain(appToken, &adapterkit.LinkError{Platform: title, Err: err, MayHaveLeft: true})
}

// watch returns when the socket ends or goes silent, or the bot token goes bad.
func (s *session) watch(ctx context.Context, k *socket) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-k.ended:
			return err
		case <-s.recheckToken:
			if _, err := s.identify(ctx); err != nil {
				return err
			}
		case <-time.After(s.timing.ping):
			if err := adapterkit.WithTimeout(ctx, s.timing.reply, k.conn.Ping); err != nil {
				return s.lost(err)
			}
		}
	}
}

// receive reads a socket until it closes. Nothing that it calls waits for the Receiver.
func (s *session) receive(ctx context.Context, k *socket) {
	defer k.close()
	for {
		_, frame, err := k.conn.Read(ctx)
		if err != nil {
			k.end(s.lost(err))
			return
		}
		e, err := decode(frame)
		switch {
		case err != nil:
			// It would be no more readable the next time.
			s.log.Warn("skipped a Slack event that cannot be read", "error", s.scrub(err))
			s.acknowledge(ctx, k, e, nil)
		case e.Type == "disconnect" && e.Reason == "link_disabled":
			k.end(errDisabled)
		case e.Type == "disconnect":
			k.end(errRefresh)
		case e.event != nil:
			s.onEvent(ctx, k, e)
		case e.interaction != nil:
			s.onInteraction(ctx, k, e)
		case e.command != nil:
			s.onCommand(ctx, k, e)
		default:
			s.acknowledge(ctx, k, e, nil)
		}
	}
}

// acknowledge may fail unnoticed: Slack then repeats the event or warns the person, and both are harmless.
func (s *session) acknowledge(ctx context.Context, k *socket, e envelope, payload *response) {
	if e.ID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, s.timing.reply)
	defer cancel()
	err := wsjson.Write(ctx, k.conn, struct {
		ID      string    `json:"envelope_id"`
		Payload *response `json:"payload,omitempty"`
	}{e.ID, payload})
	if err != nil {
		s.log.Debug("could not acknowledge a Slack event", "error", s.scrub(err))
	}
}
