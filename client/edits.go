package client

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/gateway/gateway/internal/backoff"
)

// Changes has new values, as JSON, under the names of fields or of members of a tool's input.
type Changes = map[string]json.RawMessage

// Follow is Wait for a caller that will apply a person's edits: where a request is Edited,
// it goes on to wait for the successor. Act on the result's Changes, with [Request.ApplyToInput]
// or [Request.ApplyToFields], and repeat them in a claim.
func (c *Client) Follow(ctx context.Context, r Request, observe func(Request, error)) (Request, error) {
	for {
		var err error
		r, err = c.Wait(ctx, r, observe)
		if err != nil || r.State != Edited {
			return r, err
		}
		r, err = c.successor(ctx, r, observe)
		if err != nil {
			return r, err
		}
		if observe != nil {
			observe(r, nil)
		}
	}
}

// successor reads the request that an edit made, and outlasts an absent gateway as Wait does.
func (c *Client) successor(ctx context.Context, r Request, observe func(Request, error)) (Request, error) {
	for failures := 1; ; failures++ {
		attempt, cancel := context.WithTimeout(ctx, pollSlack)
		next, err := c.Get(attempt, r.SuccessorID)
		cancel()
		switch {
		case err == nil && (next.ID != r.SuccessorID || next.EditedFrom != r.ID):
			return r, fmt.Errorf("the answer is not about the edit of %s", r.ID)
		case err == nil:
			return next, nil
		case ctx.Err() != nil:
			return r, ctx.Err()
		case !worthRepeating(err) || failures > 1 && time.Since(r.ExpiresAt) > expiryGrace:
			return r, err
		}
		if observe != nil {
			observe(r, err)
		}
		if !backoff.Sleep(ctx, reconnect.Delay(failures)) {
			return r, ctx.Err()
		}
	}
}

// ApplyToInput returns the tool's input that the caller sent, with the request's Changes.
// The request's own copy is no substitute, since its credentials are masked.
func (r Request) ApplyToInput(sent json.RawMessage) (json.RawMessage, error) {
	if len(r.Changes) == 0 {
		return sent, nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(sent, &members); err != nil || members == nil {
		return nil, fmt.Errorf("%s has changes, and the input is no JSON object", r.ID)
	}
	maps.Copy(members, r.Changes)
	return encode(members)
}

// ApplyToFields returns the fields that the caller sent, with the request's Changes.
func (r Request) ApplyToFields(sent map[string]string) (map[string]string, error) {
	fields := maps.Clone(sent)
	for name, value := range r.Changes {
		text, known := fields[name]
		if !known || json.Unmarshal(value, &text) != nil {
			return nil, fmt.Errorf("%s changes %q, which is none of the fields", r.ID, name)
		}
		fields[name] = text
	}
	return fields, nil
}
