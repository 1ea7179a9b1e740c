package guard

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/backoff"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
)

// shownURL stands for the server's address in errors, which callers see. A path or a query may be a credential.
func (o Options) shownURL() string { return o.URL.Scheme + "://" + o.URL.Host }

// paramHeadersKey is the context key of the headers that repeat a call's arguments.
type paramHeadersKey struct{}

// httpTransport adds to each request what the SDK's own client would, and the server's credentials.
type httpTransport struct {
	options *Options
	conn    *conn
}

func (u *upstream) httpClient(c *conn) *http.Client {
	return &http.Client{
		Transport: httpTransport{u.options, c},
		// A redirect would send the call a second time.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (t httpTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL = t.options.URL
	params, _ := req.Context().Value(paramHeadersKey{}).(http.Header)
	maps.Copy(req.Header, params)
	maps.Copy(req.Header, t.options.Header)
	req.Header.Del(versionHeader) // the SDK may have taken the caller's from the context
	if t.conn.protocol() != "" {
		req.Header.Set(versionHeader, t.conn.protocol())
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	failure, ok := errors.AsType[*net.OpError](err)
	if ok && failure.Op == "dial" {
		return nil, fmt.Errorf("%w: %w", errNotSent, err)
	}
	if err != nil || req.Method != http.MethodPost {
		return resp, err
	}
	status := resp.StatusCode
	sessionGone := status == http.StatusNotFound && req.Header.Get(sessionHeader) != ""
	moved := status/100 == 3 && status != http.StatusSeeOther // which may point to the result
	turnedAway := status == http.StatusUnauthorized || status == http.StatusForbidden ||
		status == http.StatusTooManyRequests || moved
	if !sessionGone && !turnedAway {
		return resp, nil
	}
	_ = resp.Body.Close()
	err = fmt.Errorf("%w: it answered %s", errNotSent, resp.Status)
	if sessionGone {
		t.conn.end(err)
	}
	return nil, err
}

// openStream follows the stream on which a server with sessions says what belongs to no request.
// The SDK opens that only for its own client. It returns once the stream is open, or seems not to open.
func (u *upstream) openStream(ctx context.Context, c *conn) {
	ctx, opened := context.WithTimeout(ctx, noticeTimeout)
	go func() {
		defer opened()
		for attempt := 1; u.followStream(c, opened); attempt++ {
			if !backoff.Sleep(c.ctx, agents.Backoff.Delay(attempt)) {
				return
			}
		}
	}()
	<-ctx.Done()
}

// followStream reports whether to try again.
func (u *upstream) followStream(c *conn, opened func()) bool {
	req, err := http.NewRequestWithContext(c.ctx, http.MethodGet, u.options.shownURL(), nil)
	if err != nil {
		return false
	}
	req.Header.Set("Accept", "text/event-stream")
	if c.wire.SessionID() != "" {
		req.Header.Set(sessionHeader, c.wire.SessionID())
	}
	resp, err := u.httpClient(c).Do(req)
	opened()
	if err != nil {
		return true
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return resp.StatusCode == http.StatusConflict || resp.StatusCode >= http.StatusInternalServerError
	}
	readEvents(resp.Body, c.receive)
	return true
}

// readEvents passes on the messages in a stream of server-sent events.
func readEvents(stream io.Reader, receive func(jsonrpc.Message)) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxMessage)
	var data []byte
	for lines.Scan() && len(data) < maxMessage {
		part, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if isData {
			data = append(append(data, part...), '\n')
		}
		if len(lines.Bytes()) > 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(data)
		if err == nil {
			receive(message)
		}
		data = nil
	}
}

// addParamHeaders repeats the arguments that a tool's schema marks with x-mcp-header.
func addParamHeaders(header http.Header, schema, value json.RawMessage) {
	node := objectOf(schema)
	name := node.text("x-mcp-header")
	if name == "" {
		members := objectOf(value)
		for member, property := range objectOf(node["properties"]) {
			if members[member] != nil {
				addParamHeaders(header, property, members[member])
			}
		}
		return
	}
	text := string(value)
	if text == "null" {
		return
	}
	if strings.HasPrefix(text, `"`) {
		text = read[string](value)
	}
	unsafe := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || text != strings.TrimSpace(text) || strings.HasPrefix(text, "=?base64?") {
		text = "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	header.Set("Mcp-Param-"+name, text)
}
