// Package guard stands in for an MCP server, and lets each tool call through only with the gateway's consent.
//
// The SDK's server speaks to clients (front.go), and a conn speaks to the guarded server, each in its own
// protocol generation. A tool call is an exchange, which repeats of the call join. A gate (gate.go) asks for it,
// claims it and reports on it. All that must outlast the process is in the gateway: the call's idempotency key
// leads to its request until a caller has had the outcome.
package guard

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
)

const (
	// DefaultWait is under the minute after which most clients give up on a call.
	DefaultWait = 50 * time.Second
	// closeTimeout is how long calls get to end when the guard does, and then how long their reports get.
	closeTimeout = 1500 * time.Millisecond
	// maxUpstreams bounds the processes or sessions that one token can have the guard keep.
	maxUpstreams = 16
	idleTimeout  = 30 * time.Minute
)

// Options describe a guard.
type Options struct {
	// Name makes the server's tools mcp__NAME__TOOL.
	Name string
	// Command starts a stdio server, with exactly the environment Env.
	Command, Env []string
	Stderr       io.Writer
	// URL, in place of Command, is that of a streamable HTTP server. Header goes with each request to it.
	URL    *url.URL
	Header http.Header
	// Gateway returns a client with a caller's token, or for "" with the guard's own.
	Gateway func(token string) (*client.Client, error)
	// Origin is where the server runs.
	Origin *client.Origin
	// Wait is how long a call waits for a person, before it says to call again.
	Wait    time.Duration
	Version string
}

type guard struct {
	Options
	server *sdk.Server
	send   sdk.MethodHandler
	// ctx ends the servers, and lasting then ends the last reports to the gateway.
	ctx, lasting context.Context
	stop, giveUp context.CancelFunc

	mu        sync.Mutex
	closed    bool
	work      sync.WaitGroup
	upstreams map[string]*upstream
	exchanges map[string]*exchange
}

//nolint:gosec // close cancels both contexts
func newGuard(o Options) *guard {
	g := &guard{Options: o, upstreams: map[string]*upstream{}, exchanges: map[string]*exchange{}}
	g.lasting, g.giveUp = context.WithCancel(context.Background())
	g.ctx, g.stop = context.WithCancel(g.lasting)
	g.server = g.newServer()
	return g
}

// Serve guards a server for one client, until that leaves or ctx ends.
func Serve(ctx context.Context, transport sdk.Transport, o Options) error {
	return newGuard(o).serve(ctx, transport)
}

func (g *guard) serve(ctx context.Context, transport sdk.Transport) error {
	defer g.close()
	session, err := g.server.Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	left := make(chan error, 1)
	go func() { left <- session.Wait() }()
	select {
	case <-ctx.Done():
	case err = <-left:
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// close gives running calls a moment to end, and tells the gateway what became of each.
func (g *guard) close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	done := make(chan struct{})
	go func() {
		g.work.Wait()
		close(done)
	}()
	for _, end := range []func(){g.stop, g.giveUp} {
		select {
		case <-done:
		case <-time.After(closeTimeout):
		}
		end()
	}
	var closing sync.WaitGroup
	for _, u := range g.upstreams {
		closing.Go(u.close)
	}
	closing.Wait()
}

var errClosing = errors.New("the guard is shutting down")

// upstreamFor returns the server for a token's clients of one kind. A server
// shapes what it offers by what a client can do, so other kinds get their own.
func (g *guard) upstreamFor(token string, c clientInfo) (*upstream, error) {
	key := token + " " + c.version + string(encode(c.capabilities))
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil, errClosing
	}
	u := g.upstreams[key]
	if u == nil {
		if g.countUpstreams(token) >= maxUpstreams {
			return nil, errors.New("this token has too many kinds of client at the guard; try again later")
		}
		u = &upstream{
			options: &g.Options, client: c, token: token, send: g.send, greeted: make(chan struct{}),
			subscriptions: map[string]context.CancelFunc{}, listening: make(chan struct{}, 1),
		}
		u.ctx, u.stop = context.WithCancel(g.ctx)
		g.upstreams[key] = u
	}
	u.lastUsed = time.Now()
	return u, nil
}

func (g *guard) countUpstreams(token string) (n int) {
	for _, u := range g.upstreams {
		if u.token == token {
			n++
		}
	}
	return n
}

// closeUnused ends the servers that no client has used for a while, and those
// of revoked tokens, whose open streams would go on bringing logs and changes.
func (g *guard) closeUnused(revoked map[string]bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, x := range g.exchanges {
		x.upstream.lastUsed = time.Now()
	}
	for key, u := range g.upstreams {
		idle := time.Since(u.lastUsed) > idleTimeout && len(u.listenersNow()) == 0
		barred := revoked[u.token] && len(u.exchangesNow()) == 0
		if !g.closed && (idle || barred) {
			delete(g.upstreams, key)
			g.work.Go(u.close)
		}
	}
}

// join adds a caller to the exchange under the key. If there is none it starts one, unless work is nil.
func (g *guard) join(u *upstream, key string, c *caller, work func(*exchange)) (*exchange, error) {
	key = u.token + " " + key
	for {
		g.mu.Lock()
		x := g.exchanges[key]
		switch {
		case g.closed:
			g.mu.Unlock()
			return nil, errClosing
		case x == nil && work == nil:
			g.mu.Unlock()
			return nil, errNoSuchRound
		case x == nil:
			defer g.mu.Unlock()
			return g.start(u, key, c, work), nil
		}
		g.mu.Unlock()
		if x.join(c) {
			return x, nil
		}
		select {
		case <-x.over:
		case <-c.ctx.Done():
			return nil, c.ctx.Err()
		}
	}
}

// start needs the lock.
func (g *guard) start(u *upstream, key string, c *caller, work func(*exchange)) *exchange {
	x := newExchange(u)
	x.join(c)
	g.exchanges[key] = x
	x.release = sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.exchanges, key)
		close(x.over)
	})
	g.work.Go(func() {
		defer x.release()
		defer x.cancel(nil)
		work(x)
	})
	return x
}
