package files

import (
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/store"
)

// Release ends a removed subject's use of files, and removes those that nothing else uses.
func Release(tx *store.Tx, subject string) error {
	used, err := store.All(tx, store.Value[string], deleteUses, subject)
	for i := 0; err == nil && i < len(used); i++ {
		err = Purge(tx, used[i])
	}
	return err
}

// Old lists uploads that were never used.
func Old(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(attachmentKind, s.Before), selectOld)
}

// Purge removes a file, unless something uses it.
func Purge(tx *store.Tx, id string) error { return tx.Exec(deleteOrphan, id) }
