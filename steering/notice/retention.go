package notice

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Old lists notices by their age.
func Old(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(kind, s.Before), selectOld)
}

// AnyOfTask reports whether a task has notices.
func AnyOfTask(tx *store.Tx, taskID string) (bool, error) {
	return store.Exists(tx, selectAnyOfTask, taskID)
}

// Purge removes a notice.
func Purge(tx *store.Tx, id string) error {
	if err := directory.Unindex(tx, id); err != nil {
		return err
	}
	return tx.Exec(deleteNotice, id)
}
