// Package backoff spaces out retries.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Curve doubles a delay from First up to Max.
type Curve struct {
	First, Max time.Duration
}

// Delay returns the pause after the given number of failures in a row, from 1.
// It lies in the upper half of the curve's value: jitter keeps callers that
// failed together from retrying together, and the floor keeps it a real pause.
func (c Curve) Delay(failures int) time.Duration {
	d := c.First
	for ; failures > 1 && d < c.Max; failures-- {
		d *= 2
	}
	d = min(d, c.Max)
	return d/2 + rand.N(d/2+1) //nolint:gosec // jitter needs no secrecy
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
