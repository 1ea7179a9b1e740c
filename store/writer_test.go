package store

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
)

// together queues the writes, in order, so that they share one commit, and
// returns the error of each. It runs in a synctest bubble.
func together(t *testing.T, db *DB, writes ...func(*Tx) error) []error {
	queued := make(chan struct{})
	errs := make([]error, len(writes))
	var running sync.WaitGroup
	for i, write := range writes {
		running.Go(func() {
			errs[i] = db.Write(t.Context(), func(tx *Tx) error {
				<-queued
				return write(tx)
			})
		})
		synctest.Wait()
	}
	close(queued)
	running.Wait()
	return errs
}

func TestWaitingWritesShareOneCommitUpToALimit(t *testing.T) {
	inBubbles(t, func(t *testing.T, db *DB) {
		writes := make([]func(*Tx) error, maxGroup+1)
		committed := make([]int, len(writes))
		for i := range writes {
			writes[i] = func(tx *Tx) error {
				visible, err := Fetch(t.Context(), db, notes)
				committed[i] = len(visible)
				return errors.Join(err, addNote(fmt.Sprint(i))(tx))
			}
		}
		check(t, errors.Join(together(t, db, writes...)...))
		if committed[maxGroup-1] != 0 || committed[maxGroup] != maxGroup {
			t.Errorf("notes committed when each write ran: %v", committed)
		}
	})
}

func TestAFailingWriteSparesItsNeighbours(t *testing.T) {
	for cause, fail := range map[string]func(*Tx) error{
		"refused":                     func(*Tx) error { return errRefused },
		"panic in a transaction: bug": func(*Tx) error { panic("bug") },
		"UNIQUE":                      addNote("a"),
		"no such table|does not exist": func(tx *Tx) error { //nolint:unparam // it swallows the error on purpose
			_ = tx.Exec(`DELETE FROM missing`)
			return nil
		},
	} {
		t.Run(cause, func(t *testing.T) {
			inBubbles(t, func(t *testing.T, db *DB) {
				errs := together(t, db, addNote("a"), func(tx *Tx) error { return errors.Join(addNote("b")(tx), fail(tx)) }, addNote("c"))
				check(t, errors.Join(errs[0], errs[2]))
				wantError(t, errs[1], cause)
				wantNotes(t, db, "a", "c")
			})
		})
	}
}

func TestAFullDiskRefusesNewWorkAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newPath(t)
		db := open(t, path)
		check(t, db.Write(t.Context(), addNote("earlier")))
		// SQLite raises a limit that is too low to the present size.
		check(t, db.Write(t.Context(), statement(`PRAGMA max_page_count = 1`)))
		watch := db.Watch(Topic{Kind: "note"})
		defer watch.Stop()

		neighbour := func(tx *Tx) error {
			tx.Notify(Topic{Kind: "note", Key: "neighbour"})
			return addNote("neighbour")(tx)
		}
		carriesOn := func(tx *Tx) error {
			full := tx.Exec(`INSERT INTO note (name, body) VALUES ('big', $1)`, make([]byte, 1<<20))
			return errors.Join(full, addNote("after the failure")(tx))
		}
		for _, err := range together(t, db, neighbour, carriesOn) {
			wantError(t, err, "disk is full")
		}
		wantKeys(t, watch)
		wantNotes(t, db, "earlier")

		check(t, db.Write(t.Context(), statement(`PRAGMA max_page_count = 100000`)))
		check(t, db.Write(t.Context(), carriesOn))
		check(t, db.Close())
		wantNotes(t, open(t, path), "after the failure", "big", "earlier")
	})
}

func TestACommitThatFailsIsReportedToItsWholeGroup(t *testing.T) {
	inBubbles(t, func(t *testing.T, db *DB) {
		check(t, db.Write(t.Context(), statement(`CREATE TABLE child (name TEXT REFERENCES note DEFERRABLE INITIALLY DEFERRED)`)))
		for _, err := range together(t, db, addNote("lost"), statement(`INSERT INTO child VALUES ('orphan')`)) {
			wantError(t, err, "FOREIGN KEY")
		}
		check(t, db.Write(t.Context(), addNote("later")))
		wantNotes(t, db, "later")
	})
}
