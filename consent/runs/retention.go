package runs

import (
	"errors"

	"github.com/gateway/gateway/store"
)

// Purge removes the run of a request that is being removed.
func Purge(tx *store.Tx, requestID string) error {
	return errors.Join(tx.Exec(deleteOutput, requestID), tx.Exec(deleteRun, requestID))
}
