package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// startTimeout is for a server that npx must first download.
	startTimeout = 2 * time.Minute
	// probeTimeout is for an older server that ignores a method which it does not know.
	probeTimeout = 10 * time.Second
)

// dial starts or reaches the server. The connection has had no handshake.
func (u *upstream) dial() (*conn, error) {
	c := &conn{
		closed: make(chan struct{}), notified: u.notified, asked: u.asked,
		outgoing: map[jsonrpc.ID]chan *jsonrpc.Response{}, incoming: map[jsonrpc.ID]context.CancelFunc{},
	}
	c.ctx, c.end = context.WithCancelCause(u.ctx)
	var err error
	if u.options.URL != nil {
		transport := &sdk.StreamableClientTransport{
			Endpoint: u.options.shownURL(), HTTPClient: u.httpClient(c), MaxEventSize: maxMessage,
		}
		c.wire, err = transport.Connect(c.ctx)
	} else {
		c.wire, err = startProcess(c.ctx, u.options)
	}
	if err != nil {
		c.end(err)
		return nil, err
	}
	go c.readAll()
	return c, nil
}

// open connects in the client's own protocol generation if the server has it, so that the least is translated.
func (u *upstream) open(ctx context.Context) (c *conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	attempts := []func(context.Context, *conn) error{u.initialize, u.discover}
	if u.client.stateless() {
		attempts = []func(context.Context, *conn) error{u.probe, u.initialize, u.discover}
	}
	var why error
	for i, greet := range attempts {
		if c == nil || c.ctx.Err() != nil { // some servers exit on a greeting that they do not know
			c, err = u.dial()
			if err != nil {
				return nil, err
			}
		}
		err = greet(ctx, c)
		if err == nil {
			return c, nil
		}
		if u.options.URL != nil {
			c.end(err) // it may have half a session
		}
		if i == len(attempts)-2 {
			why = err // the handshake's, which most servers have
		}
	}
	c.end(why)
	return nil, why
}

func (u *upstream) initialize(ctx context.Context, c *conn) (err error) {
	c.version.Store("")
	c.greeting, err = c.call(ctx, "initialize", object{
		"protocolVersion": encode(min(u.client.version, handshakeVersion)),
		"capabilities":    encode(u.client.capabilities),
		"clientInfo":      encode(u.client.info),
	})
	if err != nil {
		return err
	}
	version := c.greeting.text("protocolVersion")
	if version >= statelessVersion || !slices.Contains(sdk.SupportedProtocolVersions(), version) {
		return fmt.Errorf("its protocol version %.40q is not known", version)
	}
	c.version.Store(version)
	if err := c.notify("notifications/initialized", object{}); err != nil {
		return err
	}
	if u.options.URL != nil {
		u.openStream(ctx, c)
	}
	return nil
}

func (u *upstream) probe(ctx context.Context, c *conn) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return u.discover(ctx, c)
}

func (u *upstream) discover(ctx context.Context, c *conn) (err error) {
	c.version.Store(statelessVersion)
	c.greeting, err = c.call(ctx, "server/discover", u.stamped(c, object{}))
	if err != nil {
		return err
	}
	if !slices.Contains(read[[]string](c.greeting["supportedVersions"]), statelessVersion) {
		return errors.New("it has no protocol version that the guard knows")
	}
	c.greeting["serverInfo"] = c.greeting.meta(sdk.MetaKeyServerInfo)
	offers := read[sdk.ServerCapabilities](c.greeting["capabilities"])
	changes := sdk.NotificationSubscriptions{
		ToolsListChanged:     offers.Tools != nil && offers.Tools.ListChanged,
		PromptsListChanged:   offers.Prompts != nil && offers.Prompts.ListChanged,
		ResourcesListChanged: offers.Resources != nil && offers.Resources.ListChanged,
	}
	if changes.ToolsListChanged || changes.PromptsListChanged || changes.ResourcesListChanged {
		u.listenFor(c.ctx, c, changes)
	}
	return nil
}
