package skills

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

const selectInWorkspace = fromInstallations + ` WHERE workspace_id = $1`

// HandOver gives the first owner the installations whose person is no longer an owner, so that updates are offered.
func HandOver(tx *store.Tx, roster directory.Roster) error {
	all, err := store.All(tx, installationColumns, selectInWorkspace, roster.Workspace)
	if err != nil {
		return err
	}
	for _, i := range all {
		owner := roster.OwnerFor(i.PersonID)
		if owner.ID == i.PersonID {
			continue
		}
		i.PersonID = owner.ID
		// Updating unasked was the choice of someone who no longer has a say.
		if i.Mode == Auto {
			i.Mode = Ask
		}
		if err := i.update(tx, store.SkillHandedOver, directory.Gateway()); err != nil {
			return err
		}
	}
	return nil
}
