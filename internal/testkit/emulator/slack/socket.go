package slack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	maxSockets = 10
	pingEvery  = 10 * time.Second
	// refreshGrace is how long a socket lives once it has been told to disconnect.
	refreshGrace = 10 * time.Second
	maxAck       = 20 << 10
)

type socket struct {
	drop   context.CancelFunc
	queue  [][]byte
	queued emulator.Signal
}

func (k *socket) send(frame object) {
	k.queue = append(k.queue, encode(frame))
	k.queued.Notify()
}

func (s *Server) openConnection(params) object {
	ticket := rand.Text()
	s.tickets[ticket] = true
	return object{"ok": true, "url": "ws://" + s.port.Addr() + "/link/" + ticket}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	ctx, drop := context.WithCancel(s.closed)
	defer drop()
	k := &socket{drop: drop}
	if !s.admit(k, r.PathValue("ticket")) {
		http.Error(w, "bad ticket, or too many sockets", http.StatusUnauthorized)
		return
	}
	defer func() {
		defer s.change()()
		s.forget(k)
	}()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		OriginPatterns: []string{"api.slack.com"},
		OnPingReceived: func(context.Context, []byte) bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			return !s.silent
		},
	})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(maxAck)
	go s.write(ctx, k, conn)
	for {
		_, frame, err := conn.Read(ctx)
		if err != nil {
			return
		}
		var ack struct {
			Envelope string          `json:"envelope_id"`
			Payload  json.RawMessage `json:"payload"`
		}
		if json.Unmarshal(frame, &ack) == nil {
			s.acknowledge(k, ack.Envelope, ack.Payload)
		}
	}
}

// admit spends a ticket, greets the socket, and hands it the events that wait for a retry.
func (s *Server) admit(k *socket, ticket string) bool {
	defer s.change()()
	if !s.tickets[ticket] || len(s.sockets) >= maxSockets || s.port.Closed() {
		return false
	}
	delete(s.tickets, ticket)
	s.sockets = append(s.sockets, k)
	k.send(object{"type": "hello", "num_connections": len(s.sockets), "connection_info": object{"app_id": appID}})
	for _, e := range s.events {
		if e.socket == nil {
			s.retry(e)
		}
	}
	return true
}

func (s *Server) write(ctx context.Context, k *socket, conn *websocket.Conn) {
	defer k.drop()
	pings := time.Tick(pingEvery)
	for {
		queued := k.queued.Changed()
		s.mu.Lock()
		frames, silent := k.queue, s.silent
		k.queue = nil
		s.mu.Unlock()
		for _, frame := range frames {
			if !silent && conn.Write(ctx, websocket.MessageText, frame) != nil {
				return
			}
		}
		select {
		case <-queued:
		case <-pings:
			if !silent {
				go func() { _ = conn.Ping(ctx) }()
			}
		case <-ctx.Done():
			return
		}
	}
}

// forget takes a socket out of use. What it had not acknowledged has failed.
func (s *Server) forget(k *socket) {
	k.drop()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k })
	for _, e := range s.events {
		if e.socket == k {
			s.retry(e)
		}
	}
}

func (s *Server) dropSockets() {
	sockets := s.sockets
	s.sockets = nil
	for _, k := range sockets {
		s.forget(k)
	}
}

// Sockets counts the open sockets.
func (s *Server) Sockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets)
}

// Disconnect tells the sockets to go, as Slack does every few hours with the
// reason "refresh_requested". They work for ten more seconds.
func (s *Server) Disconnect(reason string) {
	defer s.change()()
	for _, k := range s.sockets {
		k.send(object{"type": "disconnect", "reason": reason})
		time.AfterFunc(refreshGrace, k.drop)
	}
}

// Silence keeps sockets open but lets nothing through, not even a pong, as a
// broken proxy would. Ending it drops them.
func (s *Server) Silence() (end func()) {
	defer s.change()()
	s.silent = true
	return func() {
		defer s.change()()
		s.silent = false
		s.dropSockets()
	}
}
