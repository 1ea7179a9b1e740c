package telegram

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	// idleConnections lets that many rooms send at once without a new handshake.
	idleConnections = 256
	maxErrorBody    = 64 << 10
	// maxBody has room for a full batch of long replies to long cards.
	maxBody = 32 << 20
)

// client makes every call, the library's too. It gives failures a type, since
// the library keeps neither the status nor whether the request left.
type client struct{ transport *http.Transport }

func newClient() *client {
	return &client{&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
		ForceAttemptHTTP2:   true,
		// Without pings, every call would keep to one dead HTTP/2 connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
	}}
}

// Do returns a response only for status 200. It follows no redirect, which would
// hand the URL, and so the token, to another host.
func (c *client) Do(req *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		// The transport asks for a second connection only if the first took no request.
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	req = req.WithContext(ctx)
	if login := req.URL.User; login != nil {
		password, _ := login.Password()
		req.SetBasicAuth(login.Username(), password)
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, &linkError{err: err, mayHaveLeft: connected.Load()}
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, readRefusal(resp)
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxBody)
	return resp, nil
}

func readRefusal(resp *http.Response) *apiError {
	var body struct {
		Description string `json:"description"`
		Parameters  struct {
			RetryAfter int   `json:"retry_after"`
			MigratedTo int64 `json:"migrate_to_chat_id"`
		} `json:"parameters"`
	}
	// A proxy's answer is not JSON, and then the status is all there is.
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxErrorBody)).Decode(&body)
	seconds := body.Parameters.RetryAfter
	if seconds == 0 {
		seconds, _ = strconv.Atoi(resp.Header.Get("Retry-After"))
	}
	return &apiError{
		status:      resp.StatusCode,
		description: body.Description,
		after:       time.Duration(max(seconds, 0)) * time.Second,
		migrated:    body.Parameters.MigratedTo != 0,
	}
}
