package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	opDispatch  = 0
	opHeartbeat = 1
	opIdentify  = 2
	opResume    = 6
	opReconnect = 7
	opInvalid   = 9
	opHello     = 10
	opAck       = 11

	// None is privileged. Guilds tells of deleted channels and of being removed.
	intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages

	// maxFrame has room for the description of a large server.
	maxFrame = 32 << 20
	// closeToResume leaves the session open, which 1000 and 1001 would end.
	closeToResume websocket.StatusCode = 4000
	hangUpTimeout                      = 500 * time.Millisecond

	errReconnect    = problemError("Discord asked for a new connection")
	errSessionEnded = problemError("Discord ended the session, and a new connection is on its way")
)

type frame struct {
	Op   int             `json:"op"`
	Data json.RawMessage `json:"d"`
	Seq  int64           `json:"s"`
	Name string          `json:"t"`
}

type identification struct {
	Token      string           `json:"token"`
	Intents    discordgo.Intent `json:"intents"`
	Properties properties       `json:"properties"`
}

type properties struct {
	OS      string `json:"os"`
	Browser string `json:"browser"`
	Device  string `json:"device"`
}

type resumption struct {
	Token   string `json:"token"`
	Session string `json:"session_id"`
	Seq     int64  `json:"seq"`
}

// socket is one connection. The library's client is not used, as it can hang
// for good, spoils its own resumes and redials with no limit.
type socket struct {
	*listener
	conn    *websocket.Conn
	host    string
	cursors []mediation.Cursor
	// since is when events began to arrive.
	since    time.Time
	interval time.Duration
	// beat is due at the next heartbeat. overdue runs while an answer is owed.
	beat, overdue *time.Timer
	owed          bool
}

// socketAddress refuses to carry the token in the clear when the API does not.
func (b *Bot) socketAddress(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "wss" && (u.Scheme != "ws" || b.base.Scheme != "http") {
		return nil, errors.New("its socket address is not a secure websocket")
	}
	u.RawQuery = "v=" + apiVersion + "&encoding=json"
	return u, nil
}

// runSocket returns how long events were arriving, and why the socket ended.
func (l *listener) runSocket(ctx context.Context, address string, cursors []mediation.Cursor) (time.Duration, error) {
	u, err := l.socketAddress(address)
	if err != nil {
		return 0, err
	}
	dialing, cancel := context.WithTimeout(ctx, l.timing.reply)
	defer cancel()
	conn, err := adapterkit.DialSocket(dialing, u.String(), http.Header{"User-Agent": {userAgent}})
	if err != nil {
		return 0, problemError(fmt.Sprintf("no connection to %s: %v", u.Host, err))
	}
	conn.SetReadLimit(maxFrame)
	c := &socket{
		listener: l, conn: conn, host: u.Host, cursors: cursors,
		beat: time.NewTimer(time.Hour), overdue: time.NewTimer(l.timing.reply), owed: true,
	}
	err = c.run(ctx)
	if c.since.IsZero() {
		return 0, err
	}
	return time.Since(c.since), err
}

func (c *socket) run(ctx context.Context) error {
	var helpers sync.WaitGroup
	open, end := context.WithCancel(ctx)
	// Cancelling a read cuts the connection, which must wait until the close code has been sent.
	reading, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer helpers.Wait()
	defer cut()
	defer c.hangUp(ctx, cut)
	defer end()
	frames, failed, registered := make(chan []byte), make(chan error, 2), c.registered
	helpers.Go(func() { c.read(reading, frames, failed) })
	helpers.Go(func() { c.watch(open, registered, failed) })
	for {
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case err = <-failed:
		case <-c.overdue.C:
			c.transport.CloseIdleConnections()
			err = problemError(c.host + " has gone silent")
		case <-c.beat.C:
			c.beat.Reset(c.interval)
			err = c.heartbeat()
		case data := <-frames:
			err = c.receive(ctx, data)
		}
		if err != nil {
			return err
		}
	}
}

func (c *socket) read(ctx context.Context, frames chan<- []byte, failed chan<- error) {
	for {
		_, data, err := c.conn.Read(ctx)
		if err != nil {
			failed <- c.lost(err)
			return
		}
		select {
		case frames <- data:
		case <-ctx.Done():
			return
		}
	}
}

func (c *socket) lost(err error) error {
	if isFatal(websocket.CloseStatus(err)) {
		return err
	}
	return fmt.Errorf("%w: %w", problemError("no connection to "+c.host), err)
}

// hangUp sends a close code, and calls cut if Discord is slow to answer it.
func (c *socket) hangUp(ctx context.Context, cut func()) {
	code := closeToResume
	if ctx.Err() != nil {
		code = websocket.StatusNormalClosure
	}
	defer time.AfterFunc(hangUpTimeout, cut).Stop()
	_ = c.conn.Close(code, "")
}

func send[T any](c *socket, op int, data T) error {
	ctx, cancel := context.WithTimeout(context.Background(), c.timing.reply)
	defer cancel()
	err := wsjson.Write(ctx, c.conn, struct {
		Op   int `json:"op"`
		Data T   `json:"d"`
	}{op, data})
	if err != nil && !errors.Is(err, net.ErrClosed) { // after a close, the reader has the code
		return c.lost(err)
	}
	return nil
}

func (c *socket) heartbeat() error {
	if !c.owed {
		c.owed = true
		c.overdue.Reset(c.timing.reply)
	}
	var seq *int64
	if c.session != nil {
		seq = new(c.session.taken())
	}
	return send(c, opHeartbeat, seq)
}

func (c *socket) answered() {
	c.owed = false
	c.overdue.Stop()
}

func (c *socket) receive(ctx context.Context, data []byte) error {
	var f frame
	if err := json.Unmarshal(data, &f); err != nil {
		c.log.Warn("skipped an unreadable Discord frame", "bytes", len(data))
		return nil
	}
	switch f.Op {
	case opHello:
		return c.hello(f.Data)
	case opHeartbeat:
		return c.heartbeat()
	case opAck:
		// Until the session is up, it is the handshake that is owed.
		if !c.since.IsZero() {
			c.answered()
		}
	case opReconnect:
		return errReconnect
	case opInvalid:
		if string(f.Data) == "true" {
			return errReconnect
		}
		return errSessionEnded
	case opDispatch:
		return c.dispatch(ctx, f)
	}
	return nil
}

func (c *socket) hello(data []byte) error {
	var hello struct {
		Interval float64 `json:"heartbeat_interval"`
	}
	err := json.Unmarshal(data, &hello)
	if err != nil || hello.Interval < 1 || hello.Interval > float64(time.Hour.Milliseconds()) || c.interval != 0 {
		return errors.New("its greeting sets no usable heartbeat")
	}
	c.interval = time.Duration(hello.Interval) * time.Millisecond
	c.beat.Reset(rand.N(c.interval)) //nolint:gosec // jitter needs no secrecy
	c.overdue.Reset(c.timing.reply)
	if s := c.session; s != nil {
		return send(c, opResume, resumption{c.token, s.id, s.received})
	}
	return send(c, opIdentify, identification{c.token, intents, properties{runtime.GOOS, "gateway", "gateway"}})
}

func (c *socket) dispatch(ctx context.Context, f frame) error {
	if f.Name == "READY" {
		var ready struct {
			Session string         `json:"session_id"`
			Address string         `json:"resume_gateway_url"`
			User    discordgo.User `json:"user"`
		}
		if json.Unmarshal(f.Data, &ready) != nil || ready.Session == "" || !isSnowflake(ready.User.ID) {
			return errors.New("its READY event names no session")
		}
		c.session = &session{
			id: ready.Session, address: ready.Address, self: ready.User.ID, account: account(c.app, ready.User),
		}
		c.catchUp(ctx, c.session.self, c.cursors)
	}
	s := c.session
	if s == nil {
		return nil
	}
	s.received = max(s.received, f.Seq)
	if f.Name == "READY" || f.Name == "RESUMED" {
		c.since, s.attempts = time.Now(), 0
		c.answered()
		c.in.Listening(s.account)
	} else if err := c.take(ctx, s, f); err != nil {
		c.log.Warn("skipped a Discord event", "type", f.Name, "error", c.scrub(err))
	}
	return nil
}
