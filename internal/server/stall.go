package server

import (
	"net"
	"net/http"
	"time"
)

const (
	// clientPatience is how long a client may send nothing of a body, or take nothing of a reply.
	clientPatience = 30 * time.Second
	headerPatience = 10 * time.Second
	// writePiece is the least that a reader must take within that time.
	writePiece = 64 << 10
)

// impatientListener drops readers that stall. http.Server's WriteTimeout would
// also end waits, streams and slow downloads, since it covers a whole reply.
type impatientListener struct {
	net.Listener
	patience time.Duration
}

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &clientConn{Conn: conn, patience: l.patience}, nil
}

type clientConn struct {
	net.Conn
	patience time.Duration
	// unread goes ahead of what the client sends. It is the call that was parked.
	unread []byte
}

func (c *clientConn) Read(data []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(data)
	}
	n := copy(data, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *clientConn) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		_ = c.SetWriteDeadline(time.Now().Add(c.patience)) // the write reports a closed connection
		var n int
		n, err = c.Conn.Write(data[written:min(len(data), written+writePiece)])
		written += n
	}
	return written, err
}

// CloseWrite lets net/http get a refusal through to a client that is still sending.
func (c *clientConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// limitUnreadBodies sets a deadline for a body that its handler does not read, as after
// a refused token: net/http reads it then. A handler that does read sets its own.
func limitUnreadBodies(next http.Handler, patience time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(patience)) // fails only on a closed connection
		}
		next.ServeHTTP(w, r)
	})
}
