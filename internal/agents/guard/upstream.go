package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/backoff"
)

// maxToolPages ends a list whose cursors never do.
const maxToolPages = 100

// clientInfo is what a server is told about the client in front of the guard.
type clientInfo struct {
	version      string
	info         *sdk.Implementation
	capabilities capabilities
}

func (c clientInfo) stateless() bool { return c.version >= statelessVersion }

// upstream is the guarded server, as one kind of client of one agent sees it.
type upstream struct {
	options *Options
	client  clientInfo
	token   string
	ctx     context.Context
	stop    context.CancelFunc
	// send is the SDK's way to a client.
	send sdk.MethodHandler
	// greeted is closed once a client with a session is ready for the server's requests.
	greeted chan struct{}

	// dialing guards conn.
	dialing sync.Mutex
	conn    *conn

	mu       sync.Mutex
	tools    map[string]tool
	logLevel json.RawMessage
	// exchanges are those that the server is working on, oldest first.
	exchanges []*exchange
	listeners []*listener
	// subscriptions end the guard's own subscriptions to resources, by their address.
	subscriptions map[string]context.CancelFunc
	// listening is told of each subscription that the server acknowledges.
	listening chan struct{}

	// lastUsed is under the guard's lock.
	lastUsed time.Time
}

// connect returns a live connection. A server that has gone is started or reached anew.
func (u *upstream) connect(ctx context.Context) (*conn, error) {
	u.dialing.Lock()
	defer u.dialing.Unlock()
	if u.conn != nil && u.conn.ctx.Err() == nil {
		return u.conn, nil
	}
	u.mu.Lock()
	u.tools = nil
	clear(u.subscriptions)
	u.mu.Unlock()
	c, err := u.open(ctx)
	if err != nil {
		// It is not wrapped, since no call has failed with it.
		return nil, fmt.Errorf("%w: cannot reach %q: %s", errNotSent, u.options.Name, err.Error())
	}
	u.conn = c
	return c, nil
}

// close returns once the server's process has ended.
func (u *upstream) close() {
	u.stop()
	u.dialing.Lock()
	defer u.dialing.Unlock()
	if u.conn != nil {
		<-u.conn.closed
	}
}

// stamped returns params with what the server's protocol generation wants in each request, and no more.
func (u *upstream) stamped(c *conn, params object) object {
	params = maps.Clone(params)
	meta := objectOf(params["_meta"])
	if c.stateless() {
		meta[sdk.MetaKeyProtocolVersion] = encode(statelessVersion)
		meta[sdk.MetaKeyClientInfo] = encode(u.client.info)
		meta[sdk.MetaKeyClientCapabilities] = encode(u.client.capabilities)
		u.mu.Lock()
		defer u.mu.Unlock()
		if u.logLevel != nil {
			meta[logLevelKey] = u.logLevel
		}
	} else {
		delete(meta, sdk.MetaKeyProtocolVersion)
		delete(meta, sdk.MetaKeyClientInfo)
		delete(meta, sdk.MetaKeyClientCapabilities)
		delete(meta, logLevelKey)
	}
	params.replaceMeta(meta)
	return params
}

// call sends one request. It is sent again only if a session that the server has forgotten refused it.
func (u *upstream) call(ctx context.Context, method string, params object) (object, error) {
	for attempt := 1; ; attempt++ {
		c, err := u.connect(ctx)
		if err != nil {
			return nil, err
		}
		result, err := c.call(ctx, method, u.stamped(c, params))
		if attempt > 1 || !errors.Is(err, errNotSent) || c.ctx.Err() == nil {
			return result, err
		}
	}
}

// tool is as much of a tool's definition as a card needs.
type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
	Annotations struct {
		ReadOnly bool `json:"readOnlyHint"`
	} `json:"annotations"`
}

// describe returns a tool's definition, which is empty if the server does not list it.
func (u *upstream) describe(ctx context.Context, name string) (tool, error) {
	if _, err := u.connect(ctx); err != nil {
		return tool{}, err
	}
	params := object{}
	for range maxToolPages {
		u.mu.Lock()
		known, found := u.tools[name]
		u.mu.Unlock()
		if found || params == nil {
			return known, nil
		}
		page, err := u.call(ctx, listTools, params)
		if err != nil && serverError(err) == nil {
			return tool{}, err
		}
		u.noteTools(page)
		params["cursor"] = page["nextCursor"]
		if page.text("nextCursor") == "" {
			params = nil
		}
	}
	return tool{}, nil
}

func (u *upstream) noteTools(page object) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.tools == nil {
		u.tools = map[string]tool{}
	}
	for _, t := range read[[]tool](page["tools"]) {
		u.tools[t.Name] = t
	}
}

func (u *upstream) setLogLevel(ctx context.Context, params object) error {
	c, err := u.connect(ctx)
	if err != nil {
		return err
	}
	if !c.stateless() {
		_, err = u.call(ctx, "logging/setLevel", params)
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.logLevel = params["level"]
	return nil
}

// listenFor keeps a subscription at a stateless server until ctx ends. It returns once that is acknowledged.
func (u *upstream) listenFor(ctx context.Context, c *conn, what sdk.NotificationSubscriptions) {
	go func() {
		for attempt := 1; ; attempt++ {
			_, err := c.call(ctx, listen, u.stamped(c, object{"notifications": encode(what)}))
			if serverError(err) != nil || !backoff.Sleep(ctx, agents.Backoff.Delay(attempt)) {
				return
			}
		}
	}()
	select {
	case <-u.listening:
	case <-time.After(noticeTimeout):
	}
}

func (u *upstream) subscribe(ctx context.Context, uri string) error {
	c, err := u.connect(ctx)
	if err != nil {
		return err
	}
	if !c.stateless() {
		_, err = u.call(ctx, subscribe, object{"uri": encode(uri)})
		return err
	}
	u.mu.Lock()
	if u.subscriptions[uri] != nil {
		u.mu.Unlock()
		return nil
	}
	ctx, u.subscriptions[uri] = context.WithCancel(c.ctx) //nolint:gosec // unsubscribe cancels it
	u.mu.Unlock()
	u.listenFor(ctx, c, sdk.NotificationSubscriptions{ResourceSubscriptions: []string{uri}})
	return nil
}

// unsubscribe leaves a subscription that another of the agent's clients still has.
func (u *upstream) unsubscribe(ctx context.Context, uri string) error {
	for _, l := range u.listenersNow() {
		if l.wants(resourceUpdated, uri) {
			return nil
		}
	}
	c, err := u.connect(ctx)
	if err != nil {
		return err
	}
	if !c.stateless() {
		_, err = u.call(ctx, unsubscribe, object{"uri": encode(uri)})
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	cancel, found := u.subscriptions[uri]
	if found {
		cancel()
		delete(u.subscriptions, uri)
	}
	return nil
}
