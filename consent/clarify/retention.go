package clarify

import "github.com/gateway/gateway/store"

// Purge removes the answers to a request that is being removed.
func Purge(tx *store.Tx, requestID string) error { return tx.Exec(deleteProgress, requestID) }
