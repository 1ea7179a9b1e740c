package runs

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// AfterRestore makes unknown the runs that were unfinished when a backup was made, and counts them.
func AfterRestore(tx *store.Tx) (count int, err error) {
	err = eachRun(tx, func(run Run, request consent.Request) error {
		count++
		// Recover must be tapped again, since the card did not mention the restore before.
		run.Restored, run.RecoveredBy, run.RunnerGone = true, nil, false
		return run.becomeUnknown(tx, request, directory.Admin())
	}, selectUnfinished)
	return count, err
}
