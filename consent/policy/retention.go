package policy

import (
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Old lists grants that have ended or expired.
func Old(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(grantKind, s.Before), selectOld)
}

// Purge removes a grant.
func Purge(tx *store.Tx, id string) error { return tx.Exec(deleteGrant, id) }

// AnyOfTask reports whether a task has grants, in force or not.
func AnyOfTask(tx *store.Tx, taskID string) (bool, error) {
	return store.Exists(tx, selectAnyOfTask, taskID)
}
