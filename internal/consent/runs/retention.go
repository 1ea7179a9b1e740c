package runs

import (
	"cmp"
	"strings"

	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/store"
)

// OutputID returns the subject of the message that brings a run's output.
func OutputID(requestID string) string {
	return outputKind + strings.TrimPrefix(requestID, consent.Kind)
}

// Purge removes the run of a request that is being removed.
func Purge(tx *store.Tx, requestID string) error {
	return cmp.Or(tx.Exec(deleteOutput, requestID), tx.Exec(deleteRun, requestID))
}
