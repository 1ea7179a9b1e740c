package store

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func wantKeys(t *testing.T, w *Watch, want ...string) {
	t.Helper()
	got, complete := w.Keys()
	slices.Sort(got)
	if !complete || !slices.Equal(got, want) {
		t.Errorf("changed keys are %q (complete: %v), want %q", got, complete, want)
	}
}

// woken reports whether a notice was waiting. It runs in a synctest bubble.
func woken(t *testing.T, w *Watch) bool {
	start := time.Now()
	return w.Wait(t.Context(), start.Add(time.Second)) && time.Since(start) == 0
}

func notify(key string, result error) func(*Tx) error {
	return func(tx *Tx) error {
		tx.Notify(Topic{Kind: "note", Key: key})
		return result
	}
}

func TestNoticesGoOutOnlyAfterTheCommitAndOnlyForWhatWasKept(t *testing.T) {
	inBubbles(t, func(t *testing.T, db *DB) {
		all := db.Watch(Topic{Kind: "note"})
		defer all.Stop()
		together(t, db, notify("kept", nil), notify("undone", errRefused), func(*Tx) error {
			wantKeys(t, all)
			return nil
		})
		wantKeys(t, all, "kept")
		wantKeys(t, all)
	})
}

func TestAWatchHearsItsOwnTopicOnceUntilItStops(t *testing.T) {
	inBubbles(t, func(t *testing.T, db *DB) {
		mine, other := db.Watch(Topic{Kind: "note", Key: "a"}), db.Watch(Topic{Kind: "note", Key: "b"})
		defer other.Stop()
		together(t, db, notify("a", nil), notify("a", nil))
		if !woken(t, mine) || woken(t, mine) || woken(t, other) {
			t.Error("two notices must wake their own watcher once, and no other")
		}
		mine.Stop()
		check(t, db.Write(t.Context(), notify("a", nil)))
		if woken(t, mine) {
			t.Error("a stopped watch was woken")
		}
	})
}

func TestNotifyAllSaysThatAnyKeyMayHaveChanged(t *testing.T) {
	inBubbles(t, func(t *testing.T, db *DB) {
		all := db.Watch(Topic{Kind: "note"})
		defer all.Stop()
		db.NotifyAll()
		if _, complete := all.Keys(); complete || !woken(t, all) {
			t.Error("the watcher was not told to read everything")
		}
		wantKeys(t, all)
	})
}

func TestWaitEndsAtItsDeadlineOrWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, newPath(t)).Watch(Topic{Kind: "note"})
		defer w.Stop()
		for ahead, want := range map[time.Duration]time.Duration{-time.Hour: 0, time.Second: time.Second, time.Hour: maxSleep} {
			start := time.Now()
			if !w.Wait(t.Context(), start.Add(ahead)) || time.Since(start) != want {
				t.Errorf("a deadline %v ahead ended the wait after %v, want %v", ahead, time.Since(start), want)
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if w.Wait(ctx, time.Time{}) {
			t.Error("a wait with no deadline ended before its context")
		}
	})
}
