package server

import (
	"net"
	"net/http"
	"time"
)

const (
	// stallTimeout is how long a client may send nothing of a body, or take nothing of a reply.
	stallTimeout  = 30 * time.Second
	headerTimeout = 10 * time.Second
	// writeChunk is the least that a reader must take within that time.
	writeChunk = 64 << 10
)

// timeoutListener drops readers that stall. http.Server's WriteTimeout would
// also end waits, streams and slow downloads, since it covers a whole reply.
type timeoutListener struct {
	net.Listener
	timeout time.Duration
}

func (l timeoutListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &timeoutConn{Conn: conn, timeout: l.timeout}, nil
}

type timeoutConn struct {
	net.Conn
	timeout time.Duration
}

func (c *timeoutConn) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		_ = c.SetWriteDeadline(time.Now().Add(c.timeout)) // the write reports a closed connection
		var n int
		n, err = c.Conn.Write(data[written:min(len(data), written+writeChunk)])
		written += n
	}
	return written, err
}

// CloseWrite lets net/http get a refusal through to a client that is still sending.
func (c *timeoutConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// limitUnreadBodies sets a deadline for a body that its handler does not read, as after
// a refused token: net/http reads it then. A handler that does read sets its own.
func limitUnreadBodies(next http.Handler, timeout time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			// This fails only on a closed connection.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(timeout))
		}
		next.ServeHTTP(w, r)
	})
}
