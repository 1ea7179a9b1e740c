package steering

import (
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// OldMessages lists messages that are in no mailbox, and of which there is no relay.
func OldMessages(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(messageKind, s.Before), selectOldMessages)
}

// OldUpdates lists updates by their age.
func OldUpdates(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(updateKind, s.Before), selectOldUpdates)
}

// TaskOf returns the task of a message or an update, or "" if it has none.
func TaskOf(tx *store.Tx, id string) (string, error) {
	return store.Scalar[string](tx, selectTaskOf, id)
}

// AnyOfTask reports whether a task has messages or updates.
func AnyOfTask(tx *store.Tx, taskID string) (bool, error) {
	return store.Exists(tx, selectAnyOfTask, taskID)
}

// PurgeMessage removes a message.
func PurgeMessage(tx *store.Tx, id string) error { return tx.Exec(deleteMessage, id) }

// PurgeUpdate removes an update.
func PurgeUpdate(tx *store.Tx, id string) error { return tx.Exec(deleteUpdate, id) }
