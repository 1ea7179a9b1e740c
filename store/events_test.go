package store

import (
	"errors"
	"reflect"
	"sync"
	"testing"
)

func recordIn(workspace, subject string) func(*Tx) error {
	return func(tx *Tx) error {
		return Record(tx, Event{Workspace: workspace, Type: "test", Subject: subject}, struct{}{})
	}
}

func wantGapless(t *testing.T, db *DB, workspace string, count int) {
	t.Helper()
	events, err := Fetch(t.Context(), db, func(tx *Tx) ([]Event, error) { return EventsAfter(tx, workspace, 0, 10_000) })
	check(t, err)
	if len(events) != count {
		t.Errorf("%s has %d events, want %d", workspace, len(events), count)
	}
	for i, e := range events {
		if e.Number != int64(i+1) {
			t.Fatalf("event %d of %s has the number %d", i+1, workspace, e.Number)
		}
	}
}

func TestEventNumbersHaveNoGapsUnderConcurrencyRollbacksAndTwoHandles(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		handles := []*DB{open(t, path), open(t, path)}
		var running sync.WaitGroup
		for i := range 20 {
			running.Go(func() {
				for n := range 10 {
					var outcome error
					if n%5 == 0 {
						outcome = errRefused
					}
					err := handles[i%2].Write(t.Context(), func(tx *Tx) error {
						return errors.Join(recordIn([]string{"a", "b"}[n%2], "s")(tx), outcome)
					})
					if !errors.Is(err, outcome) {
						t.Error(err)
					}
				}
			})
		}
		running.Wait()
		wantGapless(t, handles[0], "a", 80)
		wantGapless(t, handles[1], "b", 80)
	})
}

func TestAnEventReadsBackByNumberAndBySubjectAndWakesItsWorkspace(t *testing.T) {
	inBubbles(t, func(t *testing.T, db *DB) {
		watch := db.Watch(EventsTopic("w"))
		defer watch.Stop()
		want := Event{Workspace: "w", Type: "request.denied", Subject: "req", Agent: "agt", Audience: " per ",
			Actor: Actor{Type: "person", ID: "per", Name: "Ada", Via: "inbox"}}
		check(t, db.Write(t.Context(), func(tx *Tx) error {
			return errors.Join(recordIn("w", "other")(tx), Record(tx, want, map[string]string{"reason": "no\x00"}), recordIn("w", "other")(tx))
		}))
		want.Number, want.At, want.Data = 2, db.Now(), []byte(`{"reason":"no\u0000"}`)
		want.Hash = want.Sum(Event{Workspace: "w", Number: 1, Type: "test", Subject: "other", At: want.At, Data: []byte("{}")}.Sum(""))
		for _, read := range []func(*Tx) ([]Event, error){
			func(tx *Tx) ([]Event, error) { return EventsAfter(tx, "w", 1, 1) },
			func(tx *Tx) ([]Event, error) { return EventsOf(tx, "req") },
		} {
			if got, err := Fetch(t.Context(), db, read); err != nil || !reflect.DeepEqual(got, []Event{want}) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		}
		if !woken(t, watch) {
			t.Error("the workspace's watcher was not woken")
		}
	})
}
