package directory

import (
	"errors"

	"github.com/gateway/gateway/store"
)

// AfterRestore ends the ways in that may have been used up or signed out after a backup, and that
// are soon made anew: login links, inbox sessions and pairing codes. API tokens stay.
func AfterRestore(tx *store.Tx) error {
	return errors.Join(tx.Exec(deleteTimedTokens), tx.Exec(deleteAllCodes))
}
