package runs

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// AfterRestore makes unknown the runs that were unfinished when a backup was made, and counts them.
func AfterRestore(tx *store.Tx) (int, error) {
	live, err := store.All(tx, runColumns, selectUnfinished)
	if err != nil {
		return 0, err
	}
	return len(live), each(tx, live, func(run Run, request consent.Request) error {
		// A person who read about it before the backup has not seen this doubt.
		run.Restored, run.RecoveredBy, run.RunnerGone = true, nil, false
		return run.becomeUnknown(tx, request, directory.Admin())
	})
}
