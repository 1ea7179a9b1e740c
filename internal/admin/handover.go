package admin

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

// afterLoss ends the requests that can no longer pass, and finds someone for all other open work.
func afterLoss(tx *store.Tx, workspace string, loss consent.Loss) error {
	roster, err := directory.LoadRoster(tx, workspace)
	if err != nil {
		return err
	}
	// A task's card goes ahead of its requests', and a setup follows its step.
	if err := steering.HandOver(tx, roster); err != nil {
		return err
	}
	if err := consent.AfterLoss(tx, roster, loss); err != nil {
		return err
	}
	return handOverRunsAndSkills(tx, roster)
}

func handOverRunsAndSkills(tx *store.Tx, roster directory.Roster) error {
	if err := consent.HandOverRuns(tx, roster); err != nil {
		return err
	}
	if err := skills.HandOver(tx, roster); err != nil {
		return err
	}
	return setup.HandOver(tx, roster)
}

// HandOverStranded finds someone for the work that has nobody, as a removal under an earlier release left it.
func HandOverStranded(tx *store.Tx) error {
	workspaces, err := store.Workspaces(tx)
	if err != nil {
		return err
	}
	for _, workspace := range workspaces {
		roster, err := directory.LoadRoster(tx, workspace)
		if err != nil {
			return err
		}
		if len(roster.People) == 0 {
			continue
		}
		if err := steering.HandOver(tx, roster); err != nil {
			return err
		}
		if err := handOverRunsAndSkills(tx, roster); err != nil {
			return err
		}
	}
	return nil
}
