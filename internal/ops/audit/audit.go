// Package audit exports, verifies and searches a workspace's event log.
//
// Each row's hash covers the row before, and an export ends with a signature
// over the last hash. So no row of an export can be changed, removed or added
// unnoticed by anyone who lacks the gateway's key. The key is in the database:
// whoever can write that can also rebuild its chain, and only an earlier export
// then shows it.
package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/gateway/gateway/store"
)

// batch bounds memory, and how long a transaction stays open.
const batch = 500

var errPruned = errors.New("old rows were pruned while the log was being read; try again")

// BrokenError says where a log stops being trustworthy.
type BrokenError struct {
	// Row is the id of the first row that was changed or removed, or 0 if that cannot be told.
	Row   int64
	Cause string
}

func (e *BrokenError) Error() string { return e.Cause }

func broken(row int64, format string, args ...any) error {
	return &BrokenError{Row: row, Cause: fmt.Sprintf(format, args...)}
}

// Span is a stretch of one workspace's log: the rows that follow After, up to Last.
type Span struct {
	Workspace string     `json:"workspace"`
	After     store.Link `json:"after"`
	Last      store.Link `json:"last"`
}

// Rows returns how many rows the span holds.
func (s Span) Rows() int64 { return s.Last.Number - s.After.Number }

// follows checks that an event is the one that comes after a link.
func follows(at store.Link, e store.Event) error {
	switch want := at.Number + 1; {
	case e.Number > want:
		return broken(want, "row %d is missing: row %d is in its place", want, e.Number)
	case e.Number < want:
		return broken(want, "row %d is where row %d belongs", e.Number, want)
	case e.Sum(at.Hash) != e.Hash:
		return broken(want, "row %d was changed: it does not match its hash", want)
	}
	return nil
}

// reaches checks that a chain has ended where it is known to end.
func reaches(at, last store.Link) error {
	switch {
	case at.Number < last.Number:
		return broken(at.Number+1, "row %d is missing: the log ends at row %d", at.Number+1, last.Number)
	case at.Number > last.Number:
		return broken(last.Number+1, "row %d was added: the log ends at row %d", last.Number+1, last.Number)
	case at.Hash != last.Hash:
		return broken(0,
			"the chain was rewritten at or before row %d: its last hash is not the one on record", at.Number)
	}
	return nil
}

// walk gives each stored row of a span to visit, and checks the chain on the
// way. It goes on past a break, and returns the first.
func walk(ctx context.Context, db *store.DB, span Span, visit func(store.Event) error) error {
	var firstBreak error
	at := span.After
	for done := false; !done; {
		events, err := store.Fetch(ctx, db, func(tx *store.Tx) ([]store.Event, error) {
			chain, err := store.ChainOf(tx, span.Workspace)
			if err != nil {
				return nil, err
			}
			if chain.Anchor.Number > at.Number {
				return nil, errPruned
			}
			return store.EventsAfter(tx, span.Workspace, at.Number, batch)
		})
		if err != nil {
			return err
		}
		done = len(events) < batch
		for _, e := range events {
			if e.Number > span.Last.Number {
				done = true
				break
			}
			if firstBreak == nil {
				firstBreak = follows(at, e)
			}
			if err := visit(e); err != nil {
				return err
			}
			at = e.Link()
		}
	}
	if firstBreak != nil {
		return firstBreak
	}
	return reaches(at, span.Last)
}

// wholeLog returns the span of all that is kept.
func wholeLog(tx *store.Tx, workspace string) (Span, error) {
	chain, err := store.ChainOf(tx, workspace)
	return Span{Workspace: workspace, After: chain.Anchor, Last: chain.Head}, err
}

// VerifyStored checks a workspace's log in the database. A broken one gives a *BrokenError.
func VerifyStored(ctx context.Context, db *store.DB, workspace string) (Span, error) {
	var beyond []store.Event
	span, err := store.Fetch(ctx, db, func(tx *store.Tx) (Span, error) {
		span, err := wholeLog(tx, workspace)
		if err == nil {
			beyond, err = store.EventsAfter(tx, workspace, span.Last.Number, 1)
		}
		return span, err
	})
	if err == nil {
		err = walk(ctx, db, span, func(store.Event) error { return nil })
	}
	if err == nil && len(beyond) > 0 {
		err = reaches(beyond[0].Link(), span.Last)
	}
	return span, err
}
