package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/pgtest"
)

var errRefused = errors.New("refused")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile("(?i)"+pattern).MatchString(err.Error()) {
		t.Errorf("got error %v, want one that says %q", err, pattern)
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "gateway.db") }

// open returns a database with one more table, "note", for tests to write to.
func open(t *testing.T, path string) *DB {
	t.Helper()
	return openWith(t, path, Options{})
}

func openWith(t *testing.T, path string, opts Options) *DB {
	t.Helper()
	db, err := Open(t.Context(), path, opts)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	check(t, db.Write(t.Context(), statement(`CREATE TABLE IF NOT EXISTS note (name TEXT PRIMARY KEY, body BYTEA, at BIGINT)`)))
	return db
}

func statement(query string, args ...any) func(*Tx) error {
	return func(tx *Tx) error { return tx.Exec(query, args...) }
}

func addNote(name string) func(*Tx) error {
	return statement(`INSERT INTO note (name) VALUES ($1)`, name)
}

func notes(tx *Tx) ([]string, error) {
	return All(tx, Value[string], `SELECT name FROM note ORDER BY name`)
}

func wantNotes(t *testing.T, db *DB, want ...string) {
	t.Helper()
	got, err := Fetch(t.Context(), db, notes)
	check(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("the database holds %q, want %q", got, want)
	}
}

func TestEveryCommitIsSyncedToAWriteAheadLog(t *testing.T) {
	db := open(t, newPath(t))
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "foreign_keys": "1"} {
		got, err := Change(t.Context(), db, func(tx *Tx) ([]string, error) { return All(tx, Value[string], "PRAGMA "+pragma) })
		if err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%s is %v, %v; want %s", pragma, got, err, want)
		}
	}
}

func TestAnAcknowledgedWriteIsInTheFilesThatACrashLeaves(t *testing.T) {
	path, crashed := newPath(t), newPath(t)
	db := open(t, path)
	check(t, db.Write(t.Context(), addNote("acknowledged")))
	err := db.Write(t.Context(), func(tx *Tx) error {
		// Big enough to spill out of the page cache and into the log.
		err := tx.Exec(`INSERT INTO note (name, body) VALUES ('unfinished', $1)`, make([]byte, 4<<20))
		for _, suffix := range []string{"", "-wal"} {
			data, readErr := os.ReadFile(path + suffix)
			err = errors.Join(err, readErr, os.WriteFile(crashed+suffix, data, 0o600))
		}
		return err
	})
	check(t, err)
	wantNotes(t, open(t, crashed), "acknowledged")
}

func TestAWriteThatReturnsAnErrorIsUndone(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		result, err := Change(t.Context(), db, func(tx *Tx) (string, error) {
			return "half", errors.Join(addNote("undone")(tx), errRefused)
		})
		if result != "" || !errors.Is(err, errRefused) {
			t.Errorf("got %q, %v", result, err)
		}
		wantNotes(t, db)
	})
}

func TestAReadKeepsItsSnapshotAndCannotWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		check(t, db.Write(t.Context(), addNote("before")))
		check(t, db.Read(t.Context(), func(tx *Tx) error {
			first, err := notes(tx)
			check(t, err)
			check(t, db.Write(t.Context(), addNote("during")))
			second, err := notes(tx)
			if !slices.Equal(first, second) {
				t.Errorf("one read saw %q and then %q", first, second)
			}
			return err
		}))
		wantError(t, db.Read(t.Context(), addNote("from a read")), "read.?only")
		wantNotes(t, db, "before", "during")
	})
}

func TestAPanicInAReadGivesItsConnectionBack(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		for range db.engine.readers + 1 {
			if err := db.Read(t.Context(), func(*Tx) error { panic("bug") }); err == nil {
				t.Error("a read that panicked gave no error")
			}
		}
		wantNotes(t, db)
	})
}

func TestTimesAreStoredAsMicrosecondsAndZeroAsNull(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		at := time.Date(2031, 5, 6, 7, 8, 9, 123456789, time.FixedZone("east", 3600))
		check(t, db.Write(t.Context(), statement(`INSERT INTO note (at, name) VALUES ($2, 'set'), ($1, 'unset')`, time.Time{}, at)))
		got, err := Fetch(t.Context(), db, func(tx *Tx) ([]time.Time, error) {
			return All(tx, Value[time.Time], `SELECT at FROM note WHERE at IS NULL OR at = $1 ORDER BY name`, at.UnixMicro())
		})
		if want := []time.Time{at.UTC().Truncate(time.Microsecond), {}}; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestAClosedDatabaseRefusesWork(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		check(t, db.Close())
		wantError(t, db.Write(t.Context(), addNote("late")), "closed")
		wantError(t, db.Read(t.Context(), func(*Tx) error { return nil }), "closed")
	})
}

func TestAWriteWhoseCallerLeftEarlierDoesNotRunButOneThatStartedCommits(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		ctx, cancel := context.WithCancel(t.Context())
		check(t, db.Write(ctx, func(tx *Tx) error {
			cancel()
			return addNote("started")(tx)
		}))
		for range 20 {
			if err := db.Write(ctx, addNote("late")); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}
		}
		wantNotes(t, db, "started")
	})
}

func TestOnlyTheOwnerCanReadTheFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	path := newPath(t)
	open(t, path)
	for _, suffix := range []string{"", "-wal", "-shm", ".lock"} {
		info, err := os.Stat(path + suffix)
		check(t, err)
		if mode := info.Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has mode %o", info.Name(), mode)
		}
	}
}

func TestAPathMayHoldTheCharactersOfAURL(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b#c%20é&mode=memory.db")
	check(t, open(t, path).Close())
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		t.Errorf("the database is not at its path: %v", err)
	}
}

func TestAFileThatThisReleaseCannotReadIsRefusedUntouched(t *testing.T) {
	newer, foreign := newPath(t), newPath(t)
	db := open(t, newer)
	check(t, db.Write(t.Context(), statement(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)))
	check(t, db.Close())
	check(t, os.WriteFile(foreign, bytes.Repeat([]byte("some other file\n"), 500), 0o600))

	for path, cause := range map[string]string{newer: "a newer gateway wrote this database", foreign: "not a database"} {
		before, err := os.ReadFile(path)
		check(t, err)
		_, err = Open(t.Context(), path, Options{})
		wantError(t, err, cause)
		wantError(t, err, regexp.QuoteMeta(path))
		if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
			t.Errorf("%s: the file changed (%v)", cause, err)
		}
	}
}

func TestHandlesThatMeetAFreshDatabaseTogetherAllWork(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { meet(t, newPath(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { meet(t, pgtest.Empty(t, "")) })
}

func meet(t *testing.T, path string) {
	var running sync.WaitGroup
	for i := range 4 {
		running.Go(func() {
			db, err := Open(t.Context(), path, Options{})
			if err == nil {
				err = errors.Join(db.Write(t.Context(), recordIn("w", fmt.Sprint(i))), db.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	wantGapless(t, open(t, path), "w", 4)
}

func TestClosingLeavesEverythingInOneFile(t *testing.T) {
	path := newPath(t)
	for i := range 100 {
		db, err := Open(t.Context(), path, Options{})
		check(t, err)
		check(t, db.Write(t.Context(), recordIn("w", "subject")))
		check(t, db.Read(t.Context(), statement("SELECT COUNT(*) FROM event")))
		check(t, db.Close())
		if _, err := os.Stat(path + "-wal"); err == nil {
			t.Fatalf("close %d left the log behind", i)
		}
	}
}
