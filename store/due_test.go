package store

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
)

func TestAScheduleDoesWhatIsDueAndRetriesAFailure(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db, topic := open(t, path), Topic{Kind: "notes"}
		ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		add := func(name string, in time.Duration) {
			check(t, db.Write(ctx, func(tx *Tx) error {
				tx.Notify(topic)
				return tx.Exec(`INSERT INTO note (name, at) VALUES ($1, $2)`, name, tx.Now().Add(in))
			}))
		}
		outcomes, failedOnce := make(chan error, 10), false
		expect := func(want error) {
			t.Helper()
			select {
			case got := <-outcomes:
				if !errors.Is(got, want) {
					t.Fatalf("got %v, want %v", got, want)
				}
			case <-ctx.Done():
				t.Fatal("the work was not done")
			}
			check(t, db.Write(ctx, func(*Tx) error { return nil })) // follows the work's commit
		}
		add("overdue", -time.Hour)
		add("distant", time.Hour)
		running.Go(func() {
			db.Run(ctx, Schedule{
				Topic: topic,
				Next: func(tx *Tx) (time.Time, error) {
					at, _, err := One(tx, Value[time.Time], `SELECT MIN(at) FROM note`)
					return at, err
				},
				Work: func(tx *Tx) error {
					if !failedOnce {
						failedOnce = true
						return errRefused
					}
					outcomes <- tx.Exec(`DELETE FROM note WHERE at = (SELECT MIN(at) FROM note)`)
					return nil
				},
				Failed: func(err error) { outcomes <- err },
			})
		})
		expect(errRefused)
		expect(nil)
		wantNotes(t, db, "distant")
		add("soon", 20*time.Millisecond)
		expect(nil)
		stop()
		running.Wait()
		wantNotes(t, db, "distant")
	})
}
