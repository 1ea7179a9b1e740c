package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
)

// strictClient fails a Web API answer that neither succeeds nor names an error,
// which the library would take for a success.
type strictClient struct{ http *http.Client }

func (c strictClient) Do(req *http.Request) (*http.Response, error) {
	resp, err := c.http.Do(req) //nolint:gosec // the address is the operator's
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, adapterkit.WithoutURL(err)
	}
	body, err := adapterkit.ReadBody(title, resp)
	if err != nil {
		return nil, err
	}
	var verdict struct {
		OK    bool
		Error string
	}
	if json.Unmarshal(body, &verdict) != nil || !verdict.OK && strings.TrimSpace(verdict.Error) == "" {
		return nil, errors.New("the answer is not the Web API's")
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// call is for a method whose answer the library would not keep whole. It fails as the library does.
func (b *Bot) call(ctx context.Context, method string, args url.Values, answer any) error {
	form := strings.NewReader(args.Encode())
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.base.String()+"/"+method, form)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Authorization", "Bearer "+b.token)
	resp, err := strictClient{b.http}.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	if resp.StatusCode != http.StatusOK {
		return slack.StatusCodeError{Code: resp.StatusCode, Status: resp.Status}
	}
	body, _ := io.ReadAll(resp.Body) // it is in memory
	var verdict slack.SlackResponse
	if err := json.Unmarshal(body, &verdict); err != nil {
		return err
	}
	if err := verdict.Err(); err != nil {
		return err
	}
	return json.Unmarshal(body, answer)
}
