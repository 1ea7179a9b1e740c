package agents

import (
	"context"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/awake"
	"github.com/gateway/gateway/internal/backoff"
)

// CallTimeout bounds one attempt at a call to the gateway.
const CallTimeout = 30 * time.Second

// Backoff spaces the attempts out.
var Backoff = backoff.Curve{First: 100 * time.Millisecond, Max: 2 * time.Second}

// RetryPolicy says when Retry gives up.
type RetryPolicy struct {
	// Timeout, if set, bounds all attempts together. Time for which the process is paused does not count.
	Timeout time.Duration
	// Grace is how long an attempt may go on after the context has ended, so that the caller learns what to undo.
	Grace time.Duration
	// Permanent, if set, picks more failures that are not worth repeating. Attempts count from 1.
	Permanent func(attempt int, err error) bool
}

// Forever retries until the context ends.
var Forever RetryPolicy

// Retry makes a call that is safe to repeat until it works or is refused, ctx ends, or the policy gives up.
func Retry[T any](ctx context.Context, policy RetryPolicy, call func(context.Context) (T, error)) (T, error) {
	if policy.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = awake.WithTimeout(ctx, policy.Timeout)
		defer stop()
	}
	callCtx := ctx
	if policy.Grace > 0 {
		var stop context.CancelFunc
		callCtx, stop = context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(policy.Grace, stop) })()
	}
	for attempt := 1; ; attempt++ {
		attemptCtx, cancel := context.WithTimeout(callCtx, CallTimeout)
		value, err := call(attemptCtx)
		cancel()
		final := err == nil || client.RefusalCode(err) != "" ||
			policy.Permanent != nil && policy.Permanent(attempt, err)
		if final || !backoff.Sleep(ctx, Backoff.Delay(attempt)) {
			return value, err
		}
	}
}

// AllPages follows a list to its end.
func AllPages[T any](list func(cursor string) (client.Page[T], error)) ([]T, error) {
	var all []T
	for cursor := new(""); cursor != nil; {
		page, err := list(*cursor)
		if err != nil {
			return nil, err
		}
		all, cursor = append(all, page.Items...), page.Next
	}
	return all, nil
}
