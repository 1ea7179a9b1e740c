package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// codeTransport is the SDK's code for a failure of its own transport.
	codeTransport = -32005
	noticeTimeout = 2 * time.Second
)

// errNotSent marks a failure after which the server has certainly not acted.
var errNotSent = errors.New("the MCP server did not take the request")

// serverError returns the error with which the server itself answered, or nil after any other failure.
func serverError(err error) *jsonrpc.Error {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || answer.Code == codeTransport && err != error(answer) { //nolint:errorlint // only the SDK wraps its own
		return nil
	}
	return answer
}

// conn is one connection to the upstream server. It speaks JSON-RPC over one of the SDK's transports.
type conn struct {
	wire sdk.Connection
	// ctx ends with the connection, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
	// closed is closed once the server's process or session is gone.
	closed chan struct{}
	// notified is called in order, and asked in a goroutine of its own.
	notified func(method string, params object)
	asked    func(context.Context, inputRequest) (json.RawMessage, error)

	// These are set by the handshake.
	version  atomic.Value
	greeting object

	lastID   atomic.Int64
	mu       sync.Mutex
	outgoing map[jsonrpc.ID]chan *jsonrpc.Response
	incoming map[jsonrpc.ID]context.CancelFunc
}

func (c *conn) protocol() string {
	version, _ := c.version.Load().(string)
	return version
}

func (c *conn) stateless() bool { return c.protocol() >= statelessVersion }

func (c *conn) readAll() {
	defer close(c.closed)
	defer c.wire.Close()
	for {
		message, err := c.wire.Read(c.ctx)
		if err != nil {
			c.end(fmt.Errorf("the connection to the MCP server ended: %w", err))
			return
		}
		c.receive(message)
	}
}

func (c *conn) receive(message jsonrpc.Message) {
	switch m := message.(type) {
	case *jsonrpc.Response:
		c.mu.Lock()
		defer c.mu.Unlock()
		waiting, found := c.outgoing[m.ID]
		if found {
			delete(c.outgoing, m.ID)
			waiting <- m
		}
	case *jsonrpc.Request:
		switch {
		case m.IsCall():
			ctx, cancel := context.WithCancel(c.ctx) //nolint:gosec // forget cancels it
			c.mu.Lock()
			defer c.mu.Unlock()
			c.incoming[m.ID] = cancel
			go c.answer(ctx, m)
		case m.Method == cancelled:
			id, _ := jsonrpc.MakeID(read[sdk.CancelledParams](m.Params).RequestID) // a bad one names nothing
			c.forget(id)
		default:
			c.notified(m.Method, objectOf(m.Params))
		}
	}
}

func (c *conn) forget(incoming jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cancel, found := c.incoming[incoming]
	if found {
		delete(c.incoming, incoming)
		cancel()
	}
}

func (c *conn) answer(ctx context.Context, request *jsonrpc.Request) {
	defer c.forget(request.ID)
	response := &jsonrpc.Response{ID: request.ID, Result: encode(object{})}
	if request.Method != "ping" {
		response.Result, response.Error = c.asked(ctx, inputRequest{Method: request.Method, Params: request.Params})
	}
	if ctx.Err() == nil {
		_ = c.wire.Write(ctx, response) // a broken connection shows in readAll
	}
}

// call sends a request once. If ctx ends first, the server is told to cancel it.
func (c *conn) call(ctx context.Context, method string, params object) (object, error) {
	if err := errors.Join(context.Cause(c.ctx), context.Cause(ctx)); err != nil {
		return nil, fmt.Errorf("%w: %w", errNotSent, err)
	}
	id, _ := jsonrpc.MakeID(float64(c.lastID.Add(1))) // a number is always an id
	answered := make(chan *jsonrpc.Response, 1)
	c.mu.Lock()
	c.outgoing[id] = answered
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.outgoing, id)
	}()

	err := c.wire.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: encode(params)})
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	select {
	case response := <-answered:
		return objectOf(response.Result), response.Error
	case <-c.ctx.Done():
		// It is not wrapped: what ended the connection may say that another request was not sent, or was refused.
		err = errors.New(context.Cause(c.ctx).Error())
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if len(answered) > 0 { // a server may answer and exit at once
		response := <-answered
		return objectOf(response.Result), response.Error
	}
	if c.ctx.Err() == nil {
		_ = c.notify(cancelled, object{"requestId": encode(id.Raw())})
	}
	return nil, err
}

func (c *conn) notify(method string, params object) error {
	ctx, cancel := context.WithTimeout(c.ctx, noticeTimeout)
	defer cancel()
	return c.wire.Write(ctx, &jsonrpc.Request{Method: method, Params: encode(params)})
}
