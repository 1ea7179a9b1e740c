package store

import (
	"errors"
	"testing"
)

func TestAFailedAttemptIsUndoneAndTheTransactionGoesOn(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		check(t, db.Write(t.Context(), func(tx *Tx) error {
			if err := addNote("before")(tx); err != nil {
				return err
			}
			if err := tx.Attempt(func() error { return errors.Join(addNote("refused")(tx), errRefused) }); !errors.Is(err, errRefused) {
				t.Errorf("got %v", err)
			}
			wantError(t, tx.Attempt(func() error {
				_ = errors.Join(addNote("ignored")(tx), addNote("before")(tx))
				return nil
			}), "UNIQUE")
			check(t, tx.Attempt(func() error {
				wantError(t, tx.Attempt(func() error { return errors.Join(addNote("inner")(tx), errRefused) }), "refused")
				return addNote("outer")(tx)
			}))
			wantError(t, tx.Attempt(func() error {
				check(t, tx.Attempt(func() error { return addNote("inside a failure")(tx) }))
				return errRefused
			}), "refused")
			return addNote("after")(tx)
		}))
		wantNotes(t, db, "after", "before", "outer")
	})
}

func TestAnAttemptDoesNotRescueALostTransaction(t *testing.T) {
	db := open(t, newPath(t))
	for name, lose := range map[string]func(*Tx) error{
		"an earlier failure": func(tx *Tx) error {
			_ = addNote("a")(tx)
			return tx.Attempt(func() error { return nil })
		},
		"a rollback by SQLite": func(tx *Tx) error {
			return tx.Attempt(func() error { return tx.Exec(`INSERT OR ROLLBACK INTO note (name) VALUES ('a')`) })
		},
	} {
		err := db.Write(t.Context(), func(tx *Tx) error {
			if err := addNote("a")(tx); err != nil {
				return err
			}
			wantError(t, lose(tx), "UNIQUE")
			_ = addNote("b")(tx)
			return nil
		})
		if err == nil {
			t.Errorf("the write succeeded after %s", name)
		}
		wantNotes(t, db)
	}
}
