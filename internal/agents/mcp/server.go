// Package mcp offers a gateway to a model as tools of the Model Context Protocol.
//
// A call that waits for a person returns within Options.Wait, and a later call
// continues it. An approval is handed over once. The tools only advise a model:
// hooks and ACP enforce.
package mcp

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
)

const (
	// DefaultWait is under a minute, the shortest timeout among the clients.
	DefaultWait = 50 * time.Second
	// callTimeout is how long a call that needs no person may take, repeats included.
	callTimeout = 20 * time.Second
	// linger keeps a wait open while the model thinks, or the card would say after each call that the asker has left.
	linger = time.Minute
)

const instructions = `These tools reach your user in their chat app, wherever they are. ` +
	`Use them when you need consent or an answer and the user may not be watching this session. ` +
	`Only the status "approved" is consent. The status "pending" means that nobody has answered yet: call wait.`

// Options say whom a server speaks for.
type Options struct {
	// Open is called for each tool call, so the server needs no gateway to start.
	Open func() (agents.Link, error)
	// Task, if not empty, is the task that every call belongs to.
	Task string
	// Conversation is the host's id for its conversation, if the environment gave one.
	Conversation string
	// Bridged says that `gateway run` drives the host, and must find /new in the mailbox.
	Bridged bool
	// Places are what the agent is kept from.
	Places protect.Places
	// Dir is where the agent works.
	Dir     string
	Wait    time.Duration
	Version string
}

type server struct {
	Options
	tools *sdk.Server
	// lifetime ends when the client hangs up.
	lifetime context.Context
	asked    *ledger
	own      ownTask

	mu   sync.Mutex
	link agents.Link
}

// Serve answers one client until it hangs up or ctx ends.
func Serve(ctx context.Context, transport sdk.Transport, opts Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{Options: opts, lifetime: ctx, asked: newLedger()}
	about := &sdk.Implementation{Name: "gateway", Version: opts.Version}
	s.tools = sdk.NewServer(about, &sdk.ServerOptions{Instructions: instructions})
	s.addTools()

	err := s.tools.Run(ctx, transport)
	if ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, s.own.finish(context.WithoutCancel(ctx), s.asked))
}

// call is one use of a tool.
type call struct {
	agents.Link
	*server
	conversation string
	// deadline is when the call stops waiting for a person.
	deadline time.Time
}

// open keeps the link that it has, with its connections, until the address or token changes.
func (s *server) open() (agents.Link, error) {
	link, err := s.Open()
	if err != nil {
		return link, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link.Client == nil || s.link.URL != link.URL || s.link.Token != link.Token {
		s.link = link
	}
	return s.link, nil
}

// retryPolicy gives up at once where nothing listens.
var retryPolicy = agents.RetryPolicy{Timeout: callTimeout, Permanent: func(attempt int, err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return attempt == 1 && ok && op.Op == "dial"
}}
