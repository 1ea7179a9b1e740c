package api_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/store"
)

const (
	largestFile = 20 << 20
	uploadLine  = "POST /v1/attachments?name=a"
)

// rawCall is a client that sends and reads only when a test says so.
type rawCall struct {
	net.Conn
	t     *testing.T
	reply *bufio.Reader
}

// dialRaw sends a request's line and headers. The last of them must be empty to end them.
func dialRaw(t *testing.T, c *client.Client, line string, headers ...string) rawCall {
	t.Helper()
	conn := apitest.Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(c.URL, "http://")))(t)
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(2 * time.Minute)) // only ends a test that would otherwise hang
	apitest.Must(fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n%s\r\n", line, c.Token, strings.Join(headers, "\r\n")))(t)
	return rawCall{conn, t, bufio.NewReader(conn)}
}

// head reads a reply's headers, and the body only of a refusal.
func (c rawCall) head() apitest.Response {
	c.t.Helper()
	resp := apitest.Must(http.ReadResponse(c.reply, nil))(c.t) //nolint:bodyclose // closing would read it
	got := apitest.Response{Status: resp.StatusCode, Header: resp.Header}
	if got.Status >= http.StatusBadRequest {
		got.Body = string(apitest.Must(io.ReadAll(resp.Body))(c.t))
	}
	return got
}

// rest reads until the gateway hangs up.
func (c rawCall) rest() []byte {
	c.t.Helper()
	data, err := io.ReadAll(c.reply)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatal("the gateway kept the connection")
	}
	return data
}

// awaitDrop returns once the gateway has hung up, without reading what it has sent.
func (c rawCall) awaitDrop() {
	c.t.Helper()
	for tick := time.Tick(20 * time.Millisecond); ; <-tick {
		if _, err := io.WriteString(c, "\r\n"); errors.Is(err, os.ErrDeadlineExceeded) {
			c.t.Fatal("the gateway kept the connection")
		} else if err != nil {
			return
		}
	}
}

func impatient(o *server.Options) { o.StallTimeout = 2 * time.Second }

func TestSendersThatStallAreDroppedAndWaitsAreNot(t *testing.T) {
	g, ctx := apitest.Start(t, impatient), t.Context()
	id := g.Ask(apitest.Titled("Deploy?")).ID
	wait := dialRaw(t, g.Agent, "GET /v1/requests/"+id+"?wait=600", "")
	headers := dialRaw(t, g.Agent, "POST /v1/requests", "Content-Length: 100")
	stalled := map[rawCall]int{
		dialRaw(t, g.Agent, "POST /v1/requests", "Content-Length: 100", ""):                    408,
		dialRaw(t, g.Agent, uploadLine, "Content-Length: 1000000", ""):                         408,
		dialRaw(t, &client.Client{URL: g.URL}, "POST /v1/requests", "Content-Length: 100", ""): 401,
		dialRaw(t, g.Agent, "GET /healthz", "Content-Length: 100", ""):                         200,
	}
	for c := range stalled {
		apitest.Must(io.WriteString(c, `{"title":"Half"}`))(t)
	}
	g.Ask(apitest.Titled("Meanwhile"))
	headers.rest()
	for c, want := range stalled {
		if got := c.head(); got.Status != want {
			t.Errorf("got %d %s, want %d", got.Status, got.Body, want)
		}
		c.rest()
	}
	apitest.Must(g.As(g.Owner).Decide(ctx, id, apitest.Approve))(t)
	if got, made := wait.head(), apitest.Must(g.Agent.List(ctx, "", ""))(t).Items; got.Status != http.StatusOK || len(made) != 2 {
		t.Errorf("the wait ended with %d, and there are the requests %+v", got.Status, made)
	}
}

func TestAnEndlessBodyIsRefusedAtItsLimit(t *testing.T) {
	g := apitest.Start(t)
	chunk := fmt.Sprintf("%x\r\n%s\r\n", 1<<20, strings.Repeat(" ", 1<<20))
	for line, limit := range map[string]string{"POST /v1/requests": "1 MiB", "POST /v1/skills": "16 MiB", uploadLine: "20 MiB"} {
		c, cutOff := dialRaw(t, g.Agent, line, "Transfer-Encoding: chunked", ""), make(chan error)
		go func() {
			var err error
			for i := 0; i < 200 && err == nil; i++ {
				_, err = io.WriteString(c, chunk)
			}
			cutOff <- err
		}()
		if got := c.head(); got.Status != http.StatusRequestEntityTooLarge || !strings.Contains(got.Body, limit) {
			t.Errorf("%s: got %d %s", line, got.Status, got.Body)
		}
		if <-cutOff == nil {
			t.Errorf("%s took 200 MiB", line)
		}
	}
}

func TestABodyPastItsLimitIsRefusedWhetherOrNotItIsSentFirst(t *testing.T) {
	const size = 30 << 20
	g := apitest.Start(t)
	for _, sent := range []int{0, size} {
		c := dialRaw(t, g.Agent, "POST /v1/requests", fmt.Sprint("Content-Length: ", size), "")
		apitest.Must(c.Write(make([]byte, sent)))(t)
		if got := c.head(); got.Status != http.StatusRequestEntityTooLarge || !strings.Contains(got.Body, "1 MiB") {
			t.Errorf("after %d bytes: got %d %s", sent, got.Status, got.Body)
		}
	}
}

func TestStalledTransfersHoldBoundedMemoryAndKeepNobodyOut(t *testing.T) {
	g, ctx := apitest.Start(t, func(o *server.Options) { o.StallTimeout, o.MemoryTimeout = time.Hour, time.Millisecond }), t.Context()
	data := bytes.Repeat([]byte("x"), largestFile)
	// The gateway says 100 Continue when it starts to read, so these are all that it holds.
	flood := func(by *client.Client) (held []rawCall) {
		for range 20 {
			c := dialRaw(t, by, uploadLine, fmt.Sprint("Content-Length: ", largestFile), "Expect: 100-continue", "")
			if got := c.head(); got.Status == http.StatusContinue {
				apitest.Must(c.Write(data[:1000]))(t)
				held = append(held, c)
			} else if p := got.Problem(t); p.Code != "limit_exceeded" || !strings.Contains(p.Detail, "40 MiB") {
				t.Fatalf("got %+v", p)
			}
		}
		return held
	}
	held, reader := flood(g.Agent), g.NewAgent(g.Owner, "reader")
	file := apitest.Must(reader.Upload(ctx, "large", data))(t)
	for i, want := range []int{200, 200, 429} {
		if got := dialRaw(t, reader, "GET /v1/attachments/"+file.ID, "").head(); got.Status != want {
			t.Fatalf("unread download %d: got %d, want %d", i, got.Status, want)
		}
	}
	if third, fourth := flood(g.NewAgent(g.Owner, "third")), flood(g.NewAgent(g.Owner, "fourth")); len(held) != 2 || len(third) != 2 || len(fourth) != 0 {
		t.Fatalf("it holds %d, %d and %d uploads", len(held), len(third), len(fourth))
	}
	g.Ask(client.NewRequest{Title: "Meanwhile", Detail: strings.Repeat("word ", 100_000)})
	apitest.Must(g.Agent.Upload(ctx, "small", data[:1000]))(t)

	_ = held[0].Conn.(*net.TCPConn).CloseWrite()
	apitest.Must(held[1].Write(data[1000:]))(t)
	if broken, resumed := held[0].head(), held[1].head(); broken.Status != http.StatusBadRequest || resumed.Status != http.StatusCreated {
		t.Errorf("the broken upload got %d, and the resumed one %d", broken.Status, resumed.Status)
	}
	if again := flood(g.Agent); len(again) != 2 {
		t.Errorf("afterwards there is room for %d uploads", len(again))
	}
}

func TestUploadsPastTheRoomWaitTheirTurn(t *testing.T) {
	g := apitest.Start(t, func(o *server.Options) { o.MemoryTimeout = 2 * time.Minute })
	data, done := make([]byte, 14<<20), make(chan error)
	for range 4 {
		go func() { done <- apitest.ErrorOf(g.Agent.Upload(t.Context(), "large", data)) }()
	}
	for range 4 {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
}

func TestReadersThatStallAreDroppedAndLoseNothing(t *testing.T) {
	// The gateway is impatient only while the readers stall: a busy machine can hold up an honest transfer too.
	var opts *server.Options
	g, ctx := apitest.Start(t, func(o *server.Options) { opts = o }), t.Context()
	owner, first := g.As(g.Owner), lastEvent(t, g)
	file := apitest.Must(g.Agent.Upload(ctx, "large", make([]byte, largestFile)))(t)
	impatient(opts)
	g.Restart()
	download, stream := dialRaw(t, g.Agent, "GET /v1/attachments/"+file.ID, ""), dialRaw(t, owner, "GET /v1/events", "")
	stream.head()
	// This is more than the system buffers for a connection.
	const events = 160
	g.Write(func(tx *store.Tx) (err error) {
		for i := 0; i < events && err == nil; i++ {
			err = store.Record(tx, store.Event{Workspace: g.Owner.Workspace, Type: "test.filler", Audience: " role:owner "}, struct{ Text string }{strings.Repeat("x", 100_000)})
		}
		return err
	})
	last := g.Ask(apitest.Titled("Meanwhile")).ID
	download.awaitDrop()
	stream.awaitDrop()
	opts.StallTimeout = time.Hour
	g.Restart()

	if got := apitest.Must(g.Agent.Download(ctx, file.ID))(t); len(got) != largestFile {
		t.Errorf("the file has %d bytes", len(got))
	}
	var resumed int
	for e, err := range owner.Events(ctx, first) {
		if apitest.Must(e, err)(t).Subject == last {
			break
		}
		if e.Type == "test.filler" {
			resumed++
		}
	}
	if resumed != events {
		t.Errorf("a resumed stream brings %d of %d events", resumed, events)
	}
}
