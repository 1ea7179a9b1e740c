package mediation

import (
	"errors"
	"time"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Owed reports whether some room still waits for a subject's card, or for an edit of it.
func Owed(tx *store.Tx, subject string) (bool, error) { return store.Exists(tx, selectOwed, subject) }

// Forget removes the deliveries, copies and threads of a subject that is being removed.
// Its messages stay in the chats, where a press on one finds nothing.
func Forget(tx *store.Tx, subject string) error {
	return errors.Join(tx.Exec(deleteCopiesOf, subject),
		store.Each(tx, forgetEmptyDigest, store.Value[string], deleteDeliveriesOf, subject),
		tx.Exec(deleteCursorsOf, subject), tx.Exec(deleteThreadsOf, subject), tx.Exec(deleteSaidOf, subject))
}

// OldRemarks lists remarks by their age.
func OldRemarks(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(remarkKind, s.Before), selectOldRemarks)
}

// PurgeRemark removes a remark.
func PurgeRemark(tx *store.Tx, id string) error { return tx.Exec(deleteRemark, id) }

// replayHorizon is well past the age at which a platform may offer an event again.
const replayHorizon = 30 * 24 * time.Hour

// PruneInbound forgets some of the events that were taken before the time, and reports whether there were any.
// Parked ones stay: they moved no cursor, so a chat's history may offer them again at any time.
func PruneInbound(tx *store.Tx, before time.Time, limit int) (bool, error) {
	if horizon := tx.Now().Add(-replayHorizon); before.After(horizon) {
		before = horizon
	}
	more, err := tx.Changed(deleteOldInbound, before, limit)
	if more || err != nil {
		return more, err
	}
	return tx.Changed(deleteOldSaid, before, limit)
}
