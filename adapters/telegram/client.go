package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
)

const (
	title        = "Telegram"
	maxErrorBody = 64 << 10
)

// client makes every call, the library's too. It gives failures a type, since
// the library keeps neither the status nor whether the request left.
type client struct{ transport *adapterkit.Transport }

// Do returns a response only for status 200. It follows no redirect, which would
// hand the URL, and so the token, to another host.
func (c *client) Do(req *http.Request) (*http.Response, error) {
	if login := req.URL.User; login != nil {
		password, _ := login.Password()
		req.SetBasicAuth(login.Username(), password)
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, readRefusal(resp)
	}
	return resp, nil
}

// post makes a call that the library cannot, and returns the body of the answer.
func (b *Bot) post(ctx context.Context, method string, params []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.methodURL+method, bytes.NewReader(params))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := b.client.Do(req) //nolint:bodyclose // ReadBody closes it
	if err != nil {
		return nil, err
	}
	return adapterkit.ReadBody(title, resp)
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
		movedTo:     formatID(body.Parameters.MigratedTo),
	}
}
