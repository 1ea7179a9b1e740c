package agents

import (
	"context"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/backoff"
)

// CallTimeout bounds one attempt at a call to the gateway.
const CallTimeout = 30 * time.Second

// Backoff spaces the attempts out.
var Backoff = backoff.Curve{First: 100 * time.Millisecond, Max: 2 * time.Second}

// Retry makes a call that is safe to repeat until it works or is refused, or ctx ends.
func Retry[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	return RetryUnless(ctx, func(int, error) bool { return false }, call)
}

// RetryUnless is Retry, but also gives up on a failure that hopeless picks. Attempts count from 1.
func RetryUnless[T any](ctx context.Context, hopeless func(attempt int, err error) bool, call func(context.Context) (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		callCtx, cancel := context.WithTimeout(ctx, CallTimeout)
		value, err := call(callCtx)
		cancel()
		if err == nil || client.RefusalCode(err) != "" || hopeless(attempt, err) || !backoff.Sleep(ctx, Backoff.Delay(attempt)) {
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
