package awake

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// pausable returns a clock that jumps at each pause, as that of a frozen process seems to.
func pausable() (now clock, pause func(time.Duration)) {
	var skipped atomic.Int64
	now = func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) }
	return now, func(d time.Duration) { skipped.Add(int64(d)) }
}

func TestAPauseDoesNotUseUpALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now, pause := pausable()
		began := time.Now()
		over := now.after(t.Context(), time.Minute)
		time.Sleep(10*time.Second + step/2)
		pause(time.Hour)
		<-over
		if got := time.Since(began); got < time.Minute || got > time.Minute+step {
			t.Errorf("a minute was over after %s awake", got)
		}
	})
}

func TestAMeasurementAcrossAPauseIsNotKnown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now, pause := pausable()
		const length = 4100 * time.Millisecond
		if got := now.measure(now(), func() { time.Sleep(length) }); got != length {
			t.Errorf("a wait of %s took %s", length, got)
		}
		if got := now.measure(now(), func() { pause(time.Minute) }); got != 0 {
			t.Errorf("a wait that ended in a pause took %s", got)
		}
	})
}
