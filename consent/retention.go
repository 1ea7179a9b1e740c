package consent

import (
	"errors"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Old lists settled requests that no other has as its successor.
func Old(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(IDPrefix, s.Before), selectOld)
}

// Lineage returns a request and its successors.
func Lineage(tx *store.Tx, id string) (line []Row, err error) {
	for id != "" {
		r, err := loadRow(tx, id)
		if err != nil {
			return nil, err
		}
		line, id = append(line, r), r.SuccessorID
	}
	return line, nil
}

// DoneBy reports whether, by the time, the request was settled and nothing could come of its approval.
func (r Row) DoneBy(t time.Time) bool {
	inUse := r.Claim == ClaimTaken || r.Claim == ClaimExpected
	return r.State != Pending && !inUse && r.ClosedAt.Before(t) && r.ClaimBy().Before(t)
}

// AnyOfTask reports whether a task has requests.
func AnyOfTask(tx *store.Tx, taskID string) (bool, error) {
	return store.Exists(tx, selectAnyOfTask, taskID)
}

// Purge removes a request. What other packages keep about it must have gone.
func Purge(tx *store.Tx, id string) error {
	return errors.Join(directory.Unindex(tx, id),
		tx.Exec(deleteRestored, id), tx.Exec(deleteContent, id), tx.Exec(deleteRequest, id))
}

// CountPending counts the requests that wait for a person, in every workspace.
func CountPending(tx *store.Tx) (int, error) {
	return store.Scalar[int](tx, countAllPending)
}

// AskedAt returns when a request was made, or zero if it is no longer kept.
func AskedAt(tx *store.Tx, id string) (time.Time, error) {
	return store.Scalar[time.Time](tx, selectAskedAt, id)
}
