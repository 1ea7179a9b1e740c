package store

import (
	"cmp"
	"time"
)

// Sweep is a place in a walk over old rows, from the newest to the oldest.
type Sweep struct {
	// Before is the time by which a row must have been done with.
	Before time.Time
	// Below is the last id of the batch before, or empty at the start.
	Below string
	Limit int
}

// IDs runs a query for the $3 highest ids below $1 that were done with before $2. The walk starts at top.
func (s Sweep) IDs(tx *Tx, top, query string) ([]string, error) {
	return All(tx, Value[string], query, cmp.Or(s.Below, top), s.Before, s.Limit)
}

// Exists reports whether a query gives a row. The query selects one text.
func Exists(tx *Tx, query string, args ...any) (bool, error) {
	_, found, err := One(tx, Value[string], query, args...)
	return found, err
}

// ForgetKeys drops the idempotency keys that lead to a resource which is being removed.
func ForgetKeys(tx *Tx, resource string) error { return tx.Exec(deleteKeys, resource) }

// Workspaces lists the workspaces that have a log, which is all of them.
func Workspaces(tx *Tx) ([]string, error) { return All(tx, Value[string], selectLogged) }
