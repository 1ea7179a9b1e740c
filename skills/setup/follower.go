package setup

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

// Follower hands installations over to setup.
type Follower struct{}

// Installed implements skills.Follower.
func (Follower) Installed(tx *store.Tx, i skills.Installation) error {
	s := Setup{
		ID: ids.New(Kind), Workspace: i.Workspace, InstallID: i.RequestID,
		Name: i.Name, Host: i.Host, Version: i.Version, PersonID: i.PersonID,
	}
	v, err := skills.Get(tx, i.Workspace, i.Name, i.Version)
	if err != nil {
		return err
	}
	if s.Before, err = supersede(tx, i); err != nil {
		return err
	}
	if _, has := v.Files.Find(skillfile.Setup); has {
		_, data, err := v.File(tx, skillfile.Setup)
		if err != nil {
			return err
		}
		plan, err := skillfile.ParsePlan(data)
		if err != nil {
			s.Unreadable = true
			return s.setState(tx, NeedsAttention, err.Error())
		}
		s.Items = itemsOf(plan)
	}
	if len(s.Items) == 0 && s.Before == "" {
		return s.setState(tx, Installed, "")
	}
	return s.setState(tx, Pending, "")
}

func itemsOf(plan skillfile.Plan) (items []Item) {
	for i, r := range plan.Requires {
		items = append(items, Item{Phase: Prerequisite, Index: i, Kind: r.Kind, Text: r.Name})
	}
	for i, step := range plan.Steps {
		items = append(items, Item{Phase: Step, Index: i, Text: step.Text, Command: step.Command})
	}
	if v := plan.Verify; v != nil {
		items = append(items, Item{Phase: Verify, Text: v.Text, Command: v.Command})
	}
	return items
}

// supersede closes the installation's setup so far, and returns its request whose run is unfinished, if any.
func supersede(tx *store.Tx, i skills.Installation) (unfinishedID string, err error) {
	old, err := newest(tx, i.Workspace, i.Name, i.Host)
	if err != nil || old.ID == "" {
		return "", err
	}
	if unfinishedID, err = old.unfinished(tx); err != nil {
		return "", err
	}
	if old.Current != "" {
		r, err := consent.Latest(tx, old.Current)
		if err == nil {
			err = consent.Withdraw(tx, r, "")
		}
		if err != nil {
			return "", err
		}
	}
	return unfinishedID, old.ensureState(tx, Superseded, superseded)
}

// Idle implements skills.Follower.
func (Follower) Idle(tx *store.Tx, i skills.Installation) error {
	s, err := newest(tx, i.Workspace, i.Name, i.Host)
	if err != nil {
		return err
	}
	return s.checkIdle(tx)
}

// Removed implements skills.Follower.
func (f Follower) Removed(tx *store.Tx, i skills.Installation) error {
	if err := f.Idle(tx, i); err != nil {
		return err
	}
	_, err := supersede(tx, i)
	return err
}
