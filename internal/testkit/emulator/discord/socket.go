package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/gateway/gateway/internal/testkit/emulator"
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

	closeOpcode         = 4001
	closeDecode         = 4002
	closeNoSession      = 4003
	closeAuthentication = 4004
	closeTwice          = 4005
	closeSequence       = 4007
	closeFlood          = 4008
	closeTimeout        = 4009
	closeVersion        = 4012
	closeBadIntents     = 4013
	closePrivileged     = 4014

	maxClientFrame = 4096
)

type frame struct {
	Op   int             `json:"op"`
	Data json.RawMessage `json:"d"`
	Seq  *int64          `json:"s"`
	Name *string         `json:"t"`
}

// socket is one connection. The server's lock guards it.
type socket struct {
	drop    context.CancelFunc
	wake    chan struct{}
	out     []frame
	code    int // the close code that follows out, if any
	session *session
	// forResume says that the client dialled the address that READY gave.
	forResume bool
	asked     bool
	silent    bool
	sent      window
	overdue   *time.Timer
}

func (c *socket) send(f frame) {
	if c.code == 0 && !c.silent {
		c.out = append(c.out, f)
		c.flush()
	}
}

func (c *socket) flush() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	call, fault := s.record(request{Request: r, query: r.URL.Query()}, "GET "+r.URL.Path, emulator.OpReceive)
	if fault.Kind != "" && fault.Kind != emulator.Hang {
		write(w, badGateway)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, drop := context.WithCancel(s.closed)
	defer drop()
	c := &socket{drop: drop, wake: make(chan struct{}, 1), forResume: r.URL.Path == "/socket/resume" || r.URL.Path == "/socket/resume/"}
	s.greet(c, call)
	go s.writeFrames(ctx, conn, c)
	for {
		_, data, err := conn.Read(ctx)
		done := s.change()
		if err != nil {
			code := websocket.CloseStatus(err)
			s.hangUp(c, !c.silent && (code == websocket.StatusNormalClosure || code == websocket.StatusGoingAway))
			done()
			return
		}
		if c.code == 0 && !c.silent {
			s.receive(c, data)
		}
		done()
	}
}

func (s *Server) greet(c *socket, call *emulator.Call) {
	defer s.change()()
	call.Status = http.StatusSwitchingProtocols
	s.gateway.sockets[c], c.silent = true, s.gateway.silent
	c.overdue = time.AfterFunc(s.gateway.patience(), func() {
		defer s.change()()
		if !c.silent {
			s.closeSocket(c, closeTimeout)
		}
	})
	switch v := call.Params["v"]; {
	case s.port.Closed():
		c.drop()
	case v != "9" && v != "10":
		s.closeSocket(c, closeVersion)
	case call.Params["encoding"] != "json":
		s.closeSocket(c, closeDecode)
	default:
		c.send(frame{Op: opHello, Data: fmt.Appendf(nil, `{"heartbeat_interval":%d}`, s.gateway.interval.Milliseconds())})
	}
}

func (s *Server) writeFrames(ctx context.Context, conn *websocket.Conn, c *socket) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		}
		s.mu.Lock()
		out, code := c.out, c.code
		c.out = nil
		s.mu.Unlock()
		for _, f := range out {
			if conn.Write(ctx, websocket.MessageText, encode(f)) != nil {
				return
			}
		}
		if code != 0 {
			_ = conn.Close(websocket.StatusCode(code), "")
			return
		}
	}
}

func (s *Server) receive(c *socket, data []byte) {
	var f frame
	if len(data) > maxClientFrame || json.Unmarshal(data, &f) != nil {
		s.closeSocket(c, closeDecode)
		return
	}
	if now := s.now(); now.After(c.sent.ends) {
		c.sent = window{ends: now.Add(time.Minute)}
	}
	if !c.asked || f.Op != opHeartbeat {
		c.sent.used++
	}
	var code int
	switch {
	case c.sent.used > 120:
		code = closeFlood
	case f.Op == opHeartbeat:
		code = s.heartbeat(c, f.Data)
	case (f.Op == opIdentify || f.Op == opResume) && c.session != nil:
		code = closeTwice
	case f.Op == opIdentify:
		code = s.identify(c, f.Data)
	case f.Op == opResume:
		code = s.resume(c, f.Data)
	case c.session == nil:
		code = closeNoSession
	default:
		code = closeOpcode
	}
	if code != 0 {
		s.closeSocket(c, code)
	}
}

func (s *Server) heartbeat(c *socket, data json.RawMessage) (code int) {
	var seq int64
	if json.Unmarshal(data, &seq) != nil {
		return closeDecode
	}
	if c.session != nil {
		c.session.heard = max(c.session.heard, seq)
	}
	c.asked = false
	c.overdue.Reset(s.gateway.patience())
	c.send(frame{Op: opAck})
	return 0
}

func (s *Server) closeSocket(c *socket, code int) {
	if c.code == 0 {
		c.code = code
		c.flush()
	}
	s.hangUp(c, code == closeAuthentication || code == closeSequence || code >= closeTimeout)
}

// hangUp parts a socket from its session, which can be resumed unless it ends.
func (s *Server) hangUp(c *socket, endSession bool) {
	c.overdue.Stop()
	delete(s.gateway.sockets, c)
	ses := c.session
	if ses != nil && ses.socket == c {
		ses.socket, ses.left = nil, s.now()
	}
	if ses != nil && ses.socket == nil && endSession {
		delete(s.gateway.sessions, ses.id)
	}
}

func (s *Server) closeSockets(code int) {
	for c := range s.gateway.sockets {
		s.closeSocket(c, code)
	}
}

func (s *Server) dropSockets() {
	for c := range s.gateway.sockets {
		c.drop()
		s.hangUp(c, false)
	}
}

// CloseSockets closes every socket with one of Discord's close codes.
func (s *Server) CloseSockets(code int) {
	defer s.change()()
	s.closeSockets(code)
}

// AskToReconnect tells every client to reconnect and resume, and sends it nothing more.
func (s *Server) AskToReconnect() {
	defer s.change()()
	for c := range s.gateway.sockets {
		c.send(frame{Op: opReconnect})
		if ses := c.session; ses != nil && ses.socket == c {
			ses.socket, ses.left = nil, s.now()
		}
	}
}

// Silence makes every socket, open or new, carry nothing either way. After end,
// new sockets work and the old ones stay dead.
func (s *Server) Silence() (end func()) {
	defer s.change()()
	s.gateway.silent = true
	for c := range s.gateway.sockets {
		c.silent = true
	}
	return func() {
		defer s.change()()
		s.gateway.silent = false
	}
}
