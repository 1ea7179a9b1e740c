package server_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

// line is one connection to a gateway.
type line struct {
	*gatewaytest.Gateway
	t       *testing.T
	conn    net.Conn
	replies *bufio.Reader
}

func dial(t *testing.T) line {
	t.Parallel()
	g := gatewaytest.Start(t, nil, func(o *server.Options) { o.AskerTimeout = 5 * time.Second })
	conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute)) // only ends a test that would otherwise hang
	return line{g, t, conn, bufio.NewReader(conn)}
}

// get sends the calls in one write.
func (l line) get(paths ...string) {
	l.t.Helper()
	var calls []byte
	for _, path := range paths {
		calls = fmt.Appendf(calls, "GET /v1/requests/%s HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer %s\r\n\r\n", path, l.Agent.Token)
	}
	if _, err := l.conn.Write(calls); err != nil {
		l.t.Fatal(err)
	}
}

// waitsFor returns once the gateway has found the request pending, and so holds the call.
func (l line) waitsFor(id string) {
	l.t.Helper()
	for waiting := false; !waiting; time.Sleep(time.Millisecond) {
		l.Write(func(tx *store.Tx) (err error) {
			waiting, _, err = store.One(tx, store.Value[bool], `SELECT asker = 'waiting' FROM request WHERE id = $1`, id)
			return err
		})
	}
}

func (l line) approve(id string) {
	l.t.Helper()
	if _, err := l.As(l.Owner).Decide(l.t.Context(), id, client.NewDecision{Action: client.Approve}); err != nil {
		l.t.Fatal(err)
	}
}

func (l line) want(status int, id string, state client.State) {
	l.t.Helper()
	resp, err := http.ReadResponse(l.replies, nil)
	if err != nil {
		l.t.Fatal(err)
	}
	defer resp.Body.Close()
	var got struct {
		ID    string
		State client.State
	}
	if err := json.NewDecoder(resp.Body).Decode(&got); err != nil || resp.StatusCode != status || got.ID != id || got.State != state {
		l.t.Fatalf("got %d %+v (%v), want %d %s %s", resp.StatusCode, got, err, status, id, state)
	}
}

var deploy = client.NewRequest{Title: "Deploy?"}

func TestWaitsAreAnsweredAndKeepTheirConnection(t *testing.T) {
	l := dial(t)
	for range 3 {
		id := l.Ask(deploy).ID
		l.get(id + "?wait=3600")
		l.waitsFor(id)
		l.approve(id)
		l.want(http.StatusOK, id, client.Approved)
	}
	id := l.Ask(deploy).ID
	l.get(id + "?wait=0.2")
	l.want(http.StatusOK, id, client.Pending)
}

func TestCallsBehindAWaitKeepTheirOrder(t *testing.T) {
	l := dial(t)
	first, second, third := l.Ask(deploy).ID, l.Ask(deploy).ID, l.Ask(deploy).ID
	l.get(first+"?wait=3600", second+"?wait=3600")
	l.waitsFor(first)
	l.get(third)
	l.approve(first)
	l.want(http.StatusOK, first, client.Approved)
	l.waitsFor(second)
	l.approve(second)
	l.want(http.StatusOK, second, client.Approved)
	l.want(http.StatusOK, third, client.Pending)
}

func TestRevokingEndsAWait(t *testing.T) {
	l := dial(t)
	id := l.Ask(deploy).ID
	l.get(id + "?wait=3600")
	l.waitsFor(id)
	l.Write(func(tx *store.Tx) error {
		tokens, err := directory.Tokens(tx, l.Owner.Workspace)
		if err != nil {
			return err
		}
		return directory.RevokeToken(tx, l.Owner.Workspace, tokens[0].ID)
	})
	l.want(http.StatusUnauthorized, "", "")
}

func TestHangingUpOnAWaitIsNoticed(t *testing.T) {
	l := dial(t)
	id := l.Ask(client.NewRequest{Title: "Deploy?", Attended: true}).ID
	l.get(id + "?wait=3600")
	l.waitsFor(id)
	_ = l.conn.Close()
	if r := l.Settled(id); r.State != client.Cancelled {
		t.Errorf("the request of an asker that left is %s", r.State)
	}
}

func TestStoppingEndsAWait(t *testing.T) {
	l := dial(t)
	id := l.Ask(deploy).ID
	l.get(id + "?wait=3600")
	l.waitsFor(id)
	l.Stop()
	if _, err := l.replies.Peek(1); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the connection outlived the server: %v", err)
	}
}
