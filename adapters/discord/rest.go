package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

// plainAnswers keeps from the library all that it would act on by itself. It
// would repeat a post after a 502, sleep through its context on a 429 or a rate
// limit header, and lose the status of a 429 that is not JSON.
type plainAnswers struct{ next http.RoundTripper }

func (t plainAnswers) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusCreated || resp.StatusCode == http.StatusNoContent {
		for name := range resp.Header {
			if strings.HasPrefix(name, "X-Ratelimit-") {
				delete(resp.Header, name)
			}
		}
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	return nil, readRefusal(resp.StatusCode, resp.Header.Get("Retry-After"), body)
}

func readRefusal(status int, retryAfter string, body []byte) *apiError {
	e := &apiError{status: status}
	_ = json.Unmarshal(body, e) // a proxy's page has only its status to tell
	if e.RetryAfter <= 0 {
		e.RetryAfter, _ = strconv.ParseFloat(retryAfter, 64)
	}
	return e
}

func (e *apiError) after() time.Duration {
	if longest := 24 * time.Hour; e.RetryAfter > 0 {
		return time.Duration(min(e.RetryAfter, longest.Seconds()) * float64(time.Second))
	}
	return 0
}

// request makes one attempt, and decodes the answer into out unless that is nil.
// Its errors are not yet scrubbed.
func (b *Bot) request(ctx context.Context, method, path, contentType string, body []byte, out any) error {
	// The library locks a bucket for a whole call and never frees it, so a shared
	// one would queue every callback behind the slowest. Each call gets its own.
	bucket := discordgo.NewRatelimiter().LockBucket("")
	// A whole address bypasses the library's endpoints, which are package variables.
	address := b.base.String() + "/api/v" + apiVersion + path
	answer, err := b.rest.RequestWithLockedBucket(method, address, contentType, body, bucket, 0, discordgo.WithContext(ctx))
	if err != nil || out == nil {
		return withoutAddress(err)
	}
	if err := json.Unmarshal(answer, out); err != nil {
		return fmt.Errorf("cannot read Discord's answer: %w", err)
	}
	return nil
}

// call is request with a JSON body, or none if in is nil.
func (b *Bot) call(ctx context.Context, method, path string, in, out any) (err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	return b.request(ctx, method, path, "application/json", body, out)
}

// ask is call for a context that has no deadline of its own.
func (b *Bot) ask(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	return b.call(ctx, method, path, in, out)
}

func (b *Bot) get(ctx context.Context, path string, out any) error {
	return b.ask(ctx, http.MethodGet, path, nil, out)
}
