package consent

import (
	"math/rand/v2"
	"testing"
	"time"
)

// Whatever happens to a request, in whatever order and at whatever time.
func TestRequestIsSettledOnceAndNeverAfterItsExpiry(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	reached := map[State]int{}
	for range 2000 {
		now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
		r := Row{State: Pending, CreatedAt: now, lifetime: time.Duration(1+random.IntN(4)) * time.Hour}
		r.ExpiresAt = now.Add(r.lifetime)
		asked := r.ExpiresAt
		for range 12 {
			// Whole hours often land exactly on a deadline.
			now = now.Add(time.Duration(random.IntN(3)) * time.Hour)
			by, until := Decider{ID: "someone"}, now.Add(time.Duration(random.IntN(5)-1)*time.Hour)
			next, applied := []func() (Row, bool){
				func() (Row, bool) { return r.decided(Approved, by, "", now) },
				func() (Row, bool) { return r.decided(Denied, by, "no", now) },
				func() (Row, bool) { return r.cancelled("", now) },
				func() (Row, bool) { return r.deferred(by, until, now) },
				func() (Row, bool) { return r.deferred(by, until, now) },
				func() (Row, bool) { return r.resumed(now) },
				func() (Row, bool) { return r.expired(now) },
			}[random.IntN(7)]()
			switch {
			case !applied && (next.State != r.State || next.By != r.By || next.Reason != r.Reason):
				t.Fatalf("a refusal changed %+v to %+v", r, next)
			case applied && r.State != Pending:
				t.Fatalf("%+v changed again, to %+v", r, next)
			case applied && (next.State == Expired) == now.Before(r.ExpiresAt):
				t.Fatalf("at %s, %+v became %s", now, r, next.State)
			case next.ExpiresAt.Before(asked) || !next.DeferredUntil.IsZero() && !next.ExpiresAt.After(next.DeferredUntil):
				t.Fatalf("the expiry of %+v is too early", next)
			case !next.DeferredUntil.IsZero() && next.ExpiresAt.After(asked) && next.ExpiresAt.Sub(next.DeferredUntil) > time.Hour:
				t.Fatalf("the expiry of %+v is later than it need be", next)
			case next.wakeAt().IsZero() != (next.State != Pending):
				t.Fatalf("%+v wakes at %s", next, next.wakeAt())
			}
			r = next
		}
		reached[r.State]++
	}
	for _, state := range []State{Approved, Denied, Cancelled, Expired} {
		if reached[state] == 0 {
			t.Errorf("no run ended as %s", state)
		}
	}
}
