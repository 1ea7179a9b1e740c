package store

import (
	"errors"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/jackc/pgx/v5"

	"github.com/gateway/gateway/internal/testkit/pgtest"
)

// onBoth makes a test part of the conformance suite: it runs on a new database of each kind.
func onBoth(t *testing.T, test func(t *testing.T, path string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, newPath(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, pgtest.Fresh(t, Open)) })
}

// inBubbles is onBoth on synctest's clock.
func inBubbles(t *testing.T, test func(*testing.T, *DB)) {
	onBoth(t, func(t *testing.T, path string) {
		synctest.Test(t, func(t *testing.T) { test(t, openWith(t, path, Options{Alone: true})) })
	})
}

func TestWhatPeopleTypeComesBackAsItWas(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		for i, typed := range []string{"", "a\x00b", "caf\xe9", `\x41 \\ '`, "👩‍💻"} {
			got, err := Change(t.Context(), db, func(tx *Tx) ([]string, error) {
				return All(tx, func(s *string) []any { return []any{Text{Of: s}} },
					`INSERT INTO note (name, body) VALUES ($1, $2) RETURNING body`, strings.Repeat("n", i), Text{Of: &typed})
			})
			if err != nil || !slices.Equal(got, []string{typed}) {
				t.Errorf("%q came back as %q, %v", typed, got, err)
			}
			found, err := Fetch(t.Context(), db, func(tx *Tx) (bool, error) { return Exists(tx, `SELECT name FROM note WHERE name = $1`, typed+"?") })
			if found || err != nil {
				t.Errorf("looking for the name %q gave %v, %v", typed, found, err)
			}
		}
	})
}

func TestAStatementsOwnFailureIsNotALostDatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		for _, write := range []func(*Tx) error{statement(`DELETE FROM missing`), statement(`DELETE FROM note WHERE at = $1`, struct{}{})} {
			if err := db.Write(t.Context(), write); err == nil || errors.Is(err, ErrUnreachable) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestTextSortsByItsBytesWhateverTheDatabasesLanguage(t *testing.T) {
	want := []string{"A", "B", "_z", "a", "b"}
	for name, path := range map[string]string{"SQLite": newPath(t), "PostgreSQL": pgtest.Empty(t, pgtest.English)} {
		db := open(t, path)
		for _, workspace := range want {
			check(t, db.Write(t.Context(), recordIn(workspace, "s")))
			check(t, db.Write(t.Context(), addNote(workspace)))
		}
		if got, err := Fetch(t.Context(), db, Workspaces); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		if db.Shared() { // a table that no migration made shows the language
			wantNotes(t, db, "_z", "a", "A", "b", "B")
		}
	}
}

func TestACopyKeepsEveryValueAndNeedsAnEmptyDatabase(t *testing.T) {
	from, to := open(t, newPath(t)), open(t, pgtest.Fresh(t, Open))
	for range 3 {
		check(t, from.Write(t.Context(), recordIn("w", "s")))
	}
	if rows, err := from.CopyTo(t.Context(), to); err != nil || rows != 4 {
		t.Fatalf("copied %d rows, %v", rows, err)
	}
	if got, want := wholeLog(t, to), wholeLog(t, from); len(got) != 3 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	check(t, to.Write(t.Context(), recordIn("w", "s")))
	_, err := from.CopyTo(t.Context(), to)
	wantError(t, err, "^the PostgreSQL database already holds")
	wantGapless(t, to, "w", 4)

	listed, err := Fetch(t.Context(), from, func(tx *Tx) ([]string, error) {
		return All(tx, Value[string], `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('note', 'goose_db_version', 'sqlite_sequence') ORDER BY name`)
	})
	if copied := slices.Sorted(slices.Values(Tables())); err != nil || !slices.Equal(copied, listed) {
		t.Errorf("a copy takes %q of %q (%v)", copied, listed, err)
	}
}

func TestADatabaseThatDoesNotSuitIsRefusedUntouched(t *testing.T) {
	_, err := Open(t.Context(), pgtest.Empty(t, "TEMPLATE template0 ENCODING 'LATIN1'"), Options{})
	wantError(t, err, "encoding is LATIN1")
	wantError(t, server{version: oldestServer - 1, encoding: "UTF8"}.check(), "needs 14 or later")

	address := pgtest.Empty(t, "")
	c, err := pgx.Connect(t.Context(), address)
	check(t, err)
	defer c.Close(t.Context())
	run := func(statement string) {
		t.Helper()
		_, err := c.Exec(t.Context(), statement)
		check(t, err)
	}
	run(`CREATE TABLE customer (id INT)`)
	_, err = Open(t.Context(), address, Options{})
	wantError(t, err, `another program's tables, such as "customer"`)
	run(`CREATE TABLE goose_db_version (); DROP TABLE goose_db_version`) // fails if the refusal left one

	// A table that came with an extension is no other program's.
	run(`ALTER EXTENSION plpgsql ADD TABLE customer`)
	open(t, address)
}

func TestNoErrorRepeatsAPassword(t *testing.T) {
	nowhere := "?host=" + url.QueryEscape(t.TempDir())
	for _, address := range []string{
		"postgres://a:hush@/db" + nowhere,
		"postgres://a:hush%zz@/db" + nowhere,
		"postgres://a:1/hush@/db" + nowhere,
		"postgres://a:hush@/db" + nowhere + "&sslmode=wrong",
		"postgres:///db" + nowhere + "&password=hush&port=x",
	} {
		if _, err := Open(t.Context(), address, Options{}); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
