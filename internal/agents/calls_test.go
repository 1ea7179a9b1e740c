package agents

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gateway/gateway/client"
)

func TestRetryGivesUpAsItsPolicySays(t *testing.T) {
	lost := errors.New("lost")
	second := func(attempt int, _ error) bool { return attempt == 2 }
	for name, c := range map[string]struct {
		policy   RetryPolicy
		failure  error
		attempts int
	}{
		"it works in the end": {Forever, lost, 50},
		"a refusal":           {Forever, &client.Error{Status: 404, Code: "not_found"}, 1},
		"a permanent failure": {RetryPolicy{Permanent: second}, lost, 2},
		"the time is up":      {RetryPolicy{Timeout: time.Millisecond}, lost, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var attempts int
			_, err := Retry(t.Context(), c.policy, func(context.Context) (bool, error) {
				attempts++
				if attempts == 50 {
					return true, nil
				}
				return false, c.failure
			})
			if attempts != c.attempts || (err == nil) != (attempts == 50) {
				t.Errorf("%s: %d attempts ended with %v", name, attempts, err)
			}
		})
	}
}

func TestAnAttemptOutlivesItsContextByTheGrace(t *testing.T) {
	for _, grace := range []time.Duration{0, 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			began := time.Now()
			_, _ = Retry(ctx, RetryPolicy{Grace: grace}, func(attempt context.Context) (bool, error) {
				cancel()
				<-attempt.Done()
				return false, attempt.Err()
			})
			if took := time.Since(began); took != grace {
				t.Errorf("with a grace of %s it took %s", grace, took)
			}
		})
	}
}
