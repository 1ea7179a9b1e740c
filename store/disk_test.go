package store

import (
	"strings"
	"testing"
	"time"
)

func TestWhatFitsBesideTheReserve(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		free, reusable, bytes, stored int64
		want                          bool
	}{
		"a small write above the reserve":             {free: 19, bytes: 1, want: true},
		"a small write in the reserve":                {free: 15, bytes: 1},
		"a file that fits once, but not twice":        {free: 50, bytes: 20},
		"a file that fits twice":                      {free: 56, bytes: 20, want: true},
		"an agent that holds much stops sooner":       {free: 30, bytes: 1, stored: 60},
		"it leaves room for its own removal":          {free: 60, bytes: 1, stored: 50},
		"but no more than the largest reserve":        {free: 274, bytes: 1, stored: 900, want: true},
		"empty pages are room":                        {free: 12, reusable: 60, bytes: 1, want: true},
		"empty pages are no room for the journal":     {free: 12, reusable: 60, bytes: 10},
		"nor do they stand in for all of the reserve": {free: 4, reusable: 60, bytes: 1},
	} {
		space := Space{Free: c.free * mib, Reusable: c.reusable * mib, Reserve: 16 * mib}
		if got := space.Fits(c.bytes*mib, c.stored*mib); got != c.want {
			t.Errorf("%s: fits is %v", name, got)
		}
	}
}

func TestWritesAreCheckedAfterOneFailsUntilTheyWorkAgain(t *testing.T) {
	db := open(t, newPath(t))
	check(t, db.CheckWrites(t.Context()))
	// SQLite takes this as the size that the file has now.
	limitPages := func(pages string) {
		check(t, db.Write(t.Context(), statement("PRAGMA max_page_count = "+pages)))
	}
	limitPages("1")
	if err := db.Write(t.Context(), addNote(strings.Repeat("n", 1<<20))); !Full(err) {
		t.Fatalf("got %v", err)
	}
	for range 2 {
		if err := db.CheckWrites(t.Context()); !Full(err) {
			t.Errorf("the check gave %v", err)
		}
	}
	limitPages("1000000")
	check(t, db.CheckWrites(t.Context()))
}

func TestOnlyADiskWithAmpleSpaceGoesUnmeasured(t *testing.T) {
	at := time.Unix(1000, 0)
	for name, c := range map[string]struct {
		free, journalled int64
		later            time.Duration
		want             bool
	}{
		"ample":              {free: 3 << 30, want: true},
		"measured long ago":  {free: 3 << 30, later: time.Second},
		"little is free":     {free: 1 << 30},
		"much written since": {free: 3 << 30, journalled: 2 << 30},
	} {
		d := disk{free: c.free, journalled: c.journalled, measuredAt: at}
		if got := d.current(at.Add(c.later)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
