package files

import (
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Release ends a removed subject's use of files, and removes those that nothing else uses.
func Release(tx *store.Tx, subject string) error {
	return store.Each(tx, Purge, store.Value[string], deleteUses, subject)
}

// Old lists uploads that were never used. They go after a day, however long other things are kept.
func Old(tx *store.Tx, s store.Sweep) ([]string, error) {
	dayAgo := tx.Now().Add(-unusedLifetime)
	if s.Before.Before(dayAgo) {
		s.Before = dayAgo
	}
	return s.IDs(tx, ids.At(attachmentKind, s.Before), selectOld)
}

// Purge removes a file, unless something uses it.
func Purge(tx *store.Tx, id string) error { return remove(tx, deleteOrphan, id) }

// remove runs a query that deletes files and returns their ids, and gives their uploaders the bytes back.
func remove(tx *store.Tx, query string, args ...any) error {
	return store.Each(tx, store.Refund, store.Value[string], query, args...)
}
