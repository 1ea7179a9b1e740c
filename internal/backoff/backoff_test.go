package backoff

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestDelaysDoubleUpToTheMaximumWithJitter(t *testing.T) {
	curve := Curve{First: time.Second, Max: 10 * time.Second}
	for failures, top := range map[int]time.Duration{
		0: time.Second, 1: time.Second, 2: 2 * time.Second, 4: 8 * time.Second, 5: curve.Max, 1 << 30: curve.Max,
	} {
		seen := map[time.Duration]bool{}
		for range 200 {
			d := curve.Delay(failures)
			if d < top/2 || d > top {
				t.Fatalf("after %d failures the delay is %v, want %v to %v", failures, d, top/2, top)
			}
			seen[d] = true
		}
		if len(seen) == 1 {
			t.Errorf("after %d failures the delay never varies", failures)
		}
	}
}

func TestSleepLastsItsTimeOrUntilTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Minute)
		defer cancel()
		start := time.Now()
		if whole := Sleep(ctx, time.Hour); !whole || time.Since(start) != time.Hour {
			t.Errorf("the first sleep reported %v after %v", whole, time.Since(start))
		}
		if whole := Sleep(ctx, time.Hour); whole || time.Since(start) != 90*time.Minute {
			t.Errorf("the second sleep reported %v after %v", whole, time.Since(start))
		}
	})
}
