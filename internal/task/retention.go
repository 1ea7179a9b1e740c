package task

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Old lists tasks that have ended, each child ahead of its parent.
func Old(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(Kind, s.Before), selectOld)
}

// DoneBy reports whether a task and the root of its tree had ended by the time. An empty id has.
func DoneBy(tx *store.Tx, id string, t time.Time) (bool, error) {
	open, err := store.Exists(tx, selectOpenSince, id, t)
	return !open, err
}

// HasChildren reports whether a task has any.
func HasChildren(tx *store.Tx, id string) (bool, error) { return store.Exists(tx, selectAnyChild, id) }

// Purge removes a task. What other packages keep about it must have gone.
func Purge(tx *store.Tx, id string) error {
	if err := directory.Unindex(tx, id); err != nil {
		return err
	}
	return tx.Exec(deleteTask, id)
}
