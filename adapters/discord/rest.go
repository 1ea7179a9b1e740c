package discord

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
)

// userAgent has the form that Discord asks for.
const userAgent = "DiscordBot (https://github.com/bwmarrin/discordgo, v" + discordgo.VERSION + ")"

func readRefusal(resp *http.Response) *apiError {
	e := &apiError{status: resp.StatusCode}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	_ = json.Unmarshal(body, e) // a proxy's page has only its status to tell
	if e.RetryAfter <= 0 {
		e.RetryAfter, _ = strconv.ParseFloat(resp.Header.Get("Retry-After"), 64)
	}
	return e
}

func (e *apiError) after() time.Duration {
	const longest = 24 * time.Hour
	if e.RetryAfter > 0 {
		return time.Duration(min(e.RetryAfter, longest.Seconds()) * float64(time.Second))
	}
	return 0
}

// request makes one attempt, and decodes the answer into out unless that is nil.
// Its errors are not yet scrubbed. The library's client is not used: it would repeat
// a post after a 502, and sleep through its context on a 429 or a rate limit header.
func (b *Bot) request(ctx context.Context, method, path, contentType string, body []byte, out any) error {
	req, err := http.NewRequestWithContext(ctx, method, b.base.String()+"/api/v"+apiVersion+path, bytes.NewReader(body))
	if err != nil {
		return adapterkit.WithoutURL(err) // a callback's address holds the interaction's token
	}
	req.Header.Set("Authorization", "Bot "+b.token)
	req.Header.Set("User-Agent", userAgent)
	if body != nil {
		req.Header.Set("Content-Type", contentType)
	}
	resp, err := b.client.Do(req)
	if err != nil {
		return adapterkit.WithoutURL(err)
	}
	defer resp.Body.Close()
	if !slices.Contains([]int{http.StatusOK, http.StatusCreated, http.StatusNoContent}, resp.StatusCode) {
		return readRefusal(resp)
	}
	answer, err := io.ReadAll(resp.Body)
	if err != nil || out == nil {
		return err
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

// timedCall is call for a context that has no deadline of its own.
func (b *Bot) timedCall(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	return b.call(ctx, method, path, in, out)
}

func (b *Bot) get(ctx context.Context, path string, out any) error {
	return b.timedCall(ctx, http.MethodGet, path, nil, out)
}
