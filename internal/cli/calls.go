package cli

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/config"
)

// retryFor outlasts a restart of the gateway.
const retryFor = 30 * time.Second

var (
	// firstCall fails at once if there is no gateway to reach.
	firstCall = agents.RetryPolicy{Timeout: retryFor, Permanent: func(attempt int, err error) bool {
		return refused(err) || attempt == 1 && neverSent(err)
	}}
	// laterCall is for a gateway that has answered before, and so is restarting if it is away.
	laterCall = agents.RetryPolicy{Timeout: retryFor, Permanent: func(_ int, err error) bool { return refused(err) }}
)

// apiCall is a call to the gateway that has its arguments, and so can be repeated.
type apiCall[T any] = func(context.Context) (T, error)

// bind gives a client's method its argument.
func bind[A, T any](method func(context.Context, A) (T, error), a A) apiCall[T] {
	return func(ctx context.Context) (T, error) { return method(ctx, a) }
}

// bind2 is bind for a method with two arguments.
func bind2[A, B, T any](method func(context.Context, A, B) (T, error), a A, b B) apiCall[T] {
	return func(ctx context.Context) (T, error) { return method(ctx, a, b) }
}

// retry repeats a call as the policy says, and words a failure for a terminal.
// An attempt outlives an interrupt, so that the command learns what to undo.
func retry[T any](ctx context.Context, policy agents.RetryPolicy, call apiCall[T]) (T, error) {
	policy.Grace = agents.CallTimeout
	value, err := agents.Retry(ctx, policy, call)
	return value, explain(err)
}

// allPages follows a list to its end. read takes a cursor.
func allPages[T any](ctx context.Context, read func(context.Context, string) (client.Page[T], error)) ([]T, error) {
	return agents.AllPages(func(cursor string) (client.Page[T], error) {
		return retry(ctx, firstCall, bind(read, cursor))
	})
}

var pollBackoff = backoff.Curve{First: 20 * time.Millisecond, Max: time.Second}

// pollUntil reads something again and again, through restarts of the gateway, until it is done or ctx ends.
func pollUntil[T any](ctx context.Context, read apiCall[T], done func(T) bool) (T, error) {
	for attempt := 1; ; attempt++ {
		value, err := retry(ctx, laterCall, read)
		if err == nil && done(value) || refused(err) {
			return value, err
		}
		if !backoff.Sleep(ctx, pollBackoff.Delay(attempt)) {
			return value, exitInterrupted
		}
	}
}

// refused reports whether a call got a 4xx answer, even one from something that is not a gateway: the address
// may be wrong, and the user should hear so at once. A proxy's 5xx says nothing of what the gateway did.
func refused(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusRequestTimeout
}

func neverSent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	return ok && op.Op == "dial" || badCertificate ||
		errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, config.ErrNotRunning)
}

// explain words a failure to reach the gateway.
func explain(err error) error {
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if u, parseErr := url.Parse(failed.URL); parseErr == nil {
		return fmt.Errorf("cannot reach the gateway at %s://%s: %w", u.Scheme, u.Host, failed.Err)
	}
	return err
}

// keyOrRandom returns the user's idempotency key or else a new one, so that a call is safe to repeat either way.
func keyOrRandom(key string) string {
	if key == "" {
		return rand.Text()
	}
	return key
}
