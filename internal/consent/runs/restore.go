package runs

import (
	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/store"
)

// AfterRestore makes unknown the runs that were going on when a backup was made, and counts them.
func AfterRestore(tx *store.Tx) (int, error) {
	live, err := store.All(tx, runColumns, selectWatched)
	if err != nil {
		return 0, err
	}
	return len(live), each(tx, live, func(run Run, request consent.Request) error {
		if run.StartedAt.IsZero() {
			run.StartedAt = run.ClaimedAt // or its card would say that it has most likely not run
		}
		return run.becomeUnknown(tx, request, directory.Admin())
	})
}
