package store

import (
	"context"
	"errors"
)

// maxLookups bounds the look-ups that run at once, since each may hold a file in memory.
const maxLookups = 4

var errLookupNeeded = errors.New("the transaction needs a look-up outside the database")

// lookups is what one call of Read or Write needs to know from outside the database, by key.
type lookups struct {
	known  map[any]any
	wanted map[any]func() any
}

// Outside gives a transaction a fact from the disk, without holding the database while the disk is read.
//
// The first time that a key is asked for, Outside returns an error. Read or Write then undoes the
// transaction, calls look, and runs its function again; this time Outside returns the result. So the
// fact is never older than the call of Read or Write. The key must hold all that look depends on, in
// a type of the caller's own, and the transaction's function must be safe to run twice.
func Outside[K comparable, T any](tx *Tx, key K, look func() T) (T, error) {
	fact, known := tx.lookups.known[key].(T)
	if known {
		return fact, nil
	}
	if tx.lookups.wanted == nil {
		tx.lookups.wanted = map[any]func() any{}
	}
	tx.lookups.wanted[key] = func() any { return look() }
	return fact, errLookupNeeded
}

// withLookups has run make transactions for fn, until one ends with no look-up wanted.
func (db *DB) withLookups(
	ctx context.Context, run func(context.Context, func(*Tx) error) error, fn func(*Tx) error,
) error {
	var facts lookups
	for {
		err := run(ctx, func(tx *Tx) error {
			tx.lookups = &facts
			err := fn(tx)
			if len(facts.wanted) > 0 {
				return errLookupNeeded // even if fn went on without the fact
			}
			return err
		})
		if !errors.Is(err, errLookupNeeded) {
			return err
		}
		if err := db.lookUp(ctx, &facts); err != nil {
			return err
		}
	}
}

func (db *DB) lookUp(ctx context.Context, facts *lookups) error {
	select {
	case db.lookupSlots <- struct{}{}:
		defer func() { <-db.lookupSlots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if facts.known == nil {
		facts.known = map[any]any{}
	}
	for key, look := range facts.wanted {
		facts.known[key] = look()
	}
	facts.wanted = nil
	return nil
}
