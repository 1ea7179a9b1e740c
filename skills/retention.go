package skills

import "github.com/gateway/gateway/store"

// Needs reports whether an installation rests on a request, or is still to come of it.
func Needs(tx *store.Tx, requestID string) (bool, error) {
	return store.Exists(tx, selectNeeding, requestID)
}

// Purge removes what came of a request that is being removed.
func Purge(tx *store.Tx, requestID string) error { return tx.Exec(deletePlacement, requestID) }
