package skills

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

const selectInWorkspace = fromInstallations + ` WHERE workspace_id = $1`

// HandOver gives the first owner the installations whose person is no longer an owner, so that updates are offered.
func HandOver(tx *store.Tx, roster directory.Roster) error {
	handOver := func(tx *store.Tx, i Installation) error {
		owner := roster.OwnerFor(i.PersonID)
		if owner.ID == i.PersonID {
			return nil
		}
		i.PersonID = owner.ID
		// Updating unasked was the choice of someone who no longer has a say.
		if i.Mode == Auto {
			i.Mode = Ask
		}
		return i.update(tx, store.SkillHandedOver, directory.Gateway())
	}
	return store.Each(tx, handOver, installationColumns, selectInWorkspace, roster.Workspace)
}
