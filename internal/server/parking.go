package server

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"
)

// parking holds the connections of waiting calls, without the buffers and the deep stack that
// net/http keeps for each. It is the listener through which they go back to the server.
type parking struct {
	addr      net.Addr
	open      context.Context
	close     context.CancelFunc
	returning chan net.Conn
}

func newParking(ctx context.Context, addr net.Addr) *parking {
	p := &parking{addr: addr, returning: make(chan net.Conn)}
	p.open, p.close = context.WithCancel(ctx)
	return p
}

func (p *parking) Accept() (net.Conn, error) {
	select {
	case conn := <-p.returning:
		return conn, nil
	case <-p.open.Done():
		return nil, net.ErrClosed
	}
}

func (p *parking) Addr() net.Addr { return p.addr }

func (p *parking) Close() error {
	p.close()
	return nil
}

// park is api.Options.Park.
func (p *parking) park(w http.ResponseWriter, r *http.Request, uri string, wait func(context.Context)) bool {
	conn, buffers, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return false
	}
	var call bytes.Buffer
	fmt.Fprintf(&call, "%s %s %s\r\nHost: %s\r\n", r.Method, uri, r.Proto, r.Host)
	_ = r.Header.Write(&call) // a buffer takes every write
	pipelined, _ := buffers.Peek(buffers.Reader.Buffered())
	c := conn.(*clientConn) // the server has no other kind
	c.unread = slices.Concat(call.Bytes(), []byte("\r\n"), pipelined, c.unread)
	go p.hold(c, wait)
	return true
}

func (p *parking) hold(c *clientConn, wait func(context.Context)) {
	ctx, hangUp := context.WithCancel(p.open)
	defer hangUp()
	heard := make(chan []byte)
	go func() {
		// As in net/http, only reading tells that a client has gone.
		next := make([]byte, 1)
		n, err := c.Conn.Read(next)
		if err != nil {
			hangUp()
		}
		heard <- next[:n]
	}()
	wait(ctx)
	gone := ctx.Err() != nil
	_ = c.SetReadDeadline(time.Unix(1, 0)) // if the connection is broken, the read has ended already
	c.unread = append(c.unread, <-heard...)
	if !gone && c.SetReadDeadline(time.Time{}) == nil {
		select {
		case p.returning <- c:
			return
		case <-p.open.Done():
		}
	}
	_ = c.Close()
}
