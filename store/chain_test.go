package store

import (
	"database/sql"
	"errors"
	"io/fs"
	"reflect"
	"testing"
	"time"

	"github.com/pressly/goose/v3"
)

func TestAnEventsHashKeepsItsDocumentedForm(t *testing.T) {
	e := Event{Workspace: "w", Number: 2, Type: "t", Subject: "é", Actor: Actor{Type: "gateway"}, At: time.UnixMicro(15), Data: []byte("{}")}
	// printf '2:ab,1:w,1:2,1:t,2:é,0:,0:,7:gateway,0:,0:,0:,2:15,2:{},' | sha256sum
	if got, want := e.Sum("ab"), "da311a26a420441f18d93e9b52389d3791af8063e2482d3f720e2b7a594b687b"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPruningTakesOnlyAPrefixAndNumbersNeverRepeat(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		var now time.Time
		db, err := Open(t.Context(), path, Options{Now: func() time.Time { return now }})
		check(t, err)
		defer db.Close()
		for _, second := range []int64{1, 2, 3, 9, 4} { // the clock is set back before the last
			now = time.Unix(second, 0)
			check(t, errors.Join(db.Write(t.Context(), recordIn("w", "s")), db.Write(t.Context(), recordIn("other", "s"))))
		}
		for _, step := range []struct{ before, limit, want int }{{5, 2, 2}, {5, 10, 1}, {5, 10, 0}, {10, 10, 2}} {
			got, err := Change(t.Context(), db, func(tx *Tx) (int, error) { return PruneEvents(tx, "w", time.Unix(int64(step.before), 0), step.limit) })
			if err != nil || got != step.want {
				t.Fatalf("%+v removed %d: %v", step, got, err)
			}
		}
		check(t, db.Write(t.Context(), recordIn("w", "s")))
		chain, err := Fetch(t.Context(), db, func(tx *Tx) (Chain, error) { return ChainOf(tx, "w") })
		check(t, err)
		if rest := wholeLog(t, db); len(rest) != 1 || rest[0].Number != 6 || rest[0].Link() != chain.Head || rest[0].Sum(chain.Anchor.Hash) != rest[0].Hash {
			t.Errorf("%+v is left of %+v", rest, chain)
		}
		wantGapless(t, db, "other", 5)
	})
}

func wholeLog(t *testing.T, db *DB) []Event {
	t.Helper()
	events, err := Fetch(t.Context(), db, func(tx *Tx) ([]Event, error) { return EventsAfter(tx, "w", 0, 100) })
	check(t, err)
	return events
}

func TestALogFromBeforeTheChainIsChainedWhenOpened(t *testing.T) {
	db := open(t, newPath(t))
	for range 3 {
		check(t, db.Write(t.Context(), recordIn("w", "s")))
	}
	want := wholeLog(t, db)

	path := newPath(t)
	pool, err := sql.Open("sqlite", path)
	check(t, err)
	files, err := fs.Sub(migrations, "migrations")
	check(t, err)
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, files, goose.WithDisableGlobalRegistry(true))
	check(t, err)
	_, err = provider.UpTo(t.Context(), 5)
	check(t, err)
	for _, e := range want {
		_, err = pool.ExecContext(t.Context(), `INSERT INTO event VALUES ('w', $1, 'test', 's', '', '', '', '', '', '', $2, '{}')`, e.Number, e.At.UnixMicro())
		check(t, err)
	}
	check(t, pool.Close())

	upgraded := open(t, path)
	check(t, upgraded.Write(t.Context(), recordIn("w", "s")))
	if got := wholeLog(t, upgraded); len(got) != 4 || !reflect.DeepEqual(got[:3], want) || got[3].Hash != got[3].Sum(want[2].Hash) {
		t.Errorf("got %+v, want one more than %+v", got, want)
	}
}
