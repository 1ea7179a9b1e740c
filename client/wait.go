package client

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/backoff"
)

const (
	// longestPoll is short enough for the proxies that cut a silent connection after a minute.
	longestPoll = 30 * time.Second
	firstPoll   = 100 * time.Millisecond
	// pollSlack is how late an answer may be before its connection counts as dead.
	pollSlack = 15 * time.Second
	// expiryGrace is how long past its expiry a request is still polled.
	expiryGrace = time.Minute
)

var reconnect = backoff.Curve{First: 100 * time.Millisecond, Max: 2 * time.Second}

// Wait returns a request, as from Create or Get, once it is no longer pending.
// It outlasts restarts of the gateway, and gives up only if that is still away a
// minute after the request should have expired.
//
// observe, if not nil, is given the latest state after each attempt to read it,
// with the error if the attempt failed and will be repeated. All of a Client's waits
// that have no observer share one connection.
func (c *Client) Wait(ctx context.Context, r Request, observe func(Request, error)) (Request, error) {
	interval := firstPoll
	for failures := 0; r.State == Pending; {
		// A delivery does not end a poll, so an observer needs short polls until every card is sent.
		if !slices.ContainsFunc(r.Deliveries, func(d Delivery) bool { return d.State != "sent" }) {
			interval = longestPoll
		}
		wait := interval
		if failures > 0 {
			wait = 0 // so that the observer hears at once that the gateway is back
		}
		var next Request
		var err error
		if observe == nil {
			next, err = c.nextChange(ctx, r)
		} else {
			next, err = c.poll(ctx, r, wait)
		}
		switch {
		case err == nil:
			r, failures, interval = next, 0, min(2*interval, longestPoll)
		case ctx.Err() != nil:
			return r, ctx.Err()
		case !worthRepeating(err):
			return r, err
		case failures > 0 && time.Since(r.ExpiresAt) > expiryGrace:
			return r, fmt.Errorf("the request's time is up, and the gateway cannot be reached: %w", err)
		default:
			failures++
		}
		if observe != nil {
			observe(r, err)
		}
		if err != nil && !backoff.Sleep(ctx, reconnect.Delay(failures)) {
			return r, ctx.Err()
		}
	}
	return r, nil
}

func (c *Client) poll(ctx context.Context, r Request, wait time.Duration) (Request, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+pollSlack)
	defer cancel()
	path := fmt.Sprintf("%s?wait=%g&after=%d", requestPath(r.ID), wait.Seconds(), r.Revision)
	next, err := get[Request](ctx, c, path)
	if err == nil {
		err = next.sameAs(r)
	}
	return next, err
}

// sameAs fails unless r is a later state of the request that was asked about.
func (r Request) sameAs(asked Request) error {
	if r.ID != asked.ID || r.Digest != asked.Digest {
		return fmt.Errorf("the answer is not about %s", asked.ID)
	}
	return nil
}
