package admin

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// Person returns the person with the given id.
func (t Team) Person(id string) (directory.Person, error) {
	return find(t, directory.People, func(p directory.Person) bool { return p.ID == id })
}

// FindPerson returns the named person. An empty name means the first owner.
func (t Team) FindPerson(name string) (directory.Person, error) {
	return directory.FindPerson(t.Tx, t.Workspace, name)
}

// EnsurePerson is FindPerson, but adds a person who is new, and reports that.
func (a Administrator) EnsurePerson(name string, role directory.Role) (p directory.Person, added bool, err error) {
	_, missing := a.FindPerson(name)
	p, err = directory.EnsurePerson(a.Tx, a.Workspace, name, role)
	return p, err == nil && missing != nil, err
}

// AddMember adds a person, who must be new.
func (t Team) AddMember(name string) (directory.Person, error) {
	if name == "" {
		return directory.Person{}, fault.Invalid("name", "a name cannot be empty")
	}
	p, err := t.FindPerson(name)
	if err == nil {
		return p, fault.New(fault.InvalidState, "%s is here already.", p.Name)
	}
	if err := t.safeguards.CheckNewName(); err != nil {
		return p, err
	}
	err = t.change(t.Workspace, func() error {
		p, err = directory.EnsurePerson(t.Tx, t.Workspace, name, directory.Member)
		return err
	})
	return p, err
}

// SetRoleAndAliases changes all that an owner may change of a person.
// Rules go by names, so an owner who could rename people could take another's place in them.
func (t Team) SetRoleAndAliases(id string, role directory.Role, aliases []string) error {
	before, err := t.Person(id)
	if err != nil {
		return err
	}
	p := before
	p.Role = role
	if err := p.SetAliases(aliases); err != nil {
		return err
	}
	if err := t.safeguards.CheckChange(before, p); err != nil {
		return err
	}
	return t.savePerson(p)
}

// UpdatePerson saves any change to a person.
func (a Administrator) UpdatePerson(p directory.Person) error { return a.savePerson(p) }

// SaveSettings changes a person's own time zone and quiet hours, which needs no role.
func SaveSettings(tx *store.Tx, p directory.Person, via, zone, quietHours string) error {
	p.TimeZone = zone
	if err := p.SetQuietHours(quietHours); err != nil {
		return err
	}
	return Team{Tx: tx, Workspace: p.Workspace, by: p.Actor(via)}.savePerson(p)
}

// savePerson also brings the person's cards and open work in line with the change.
func (t Team) savePerson(p directory.Person) error {
	before, err := t.Person(p.ID)
	if err != nil {
		return err
	}
	return t.change(p.Workspace, func() error {
		if err := directory.UpdatePerson(t.Tx, p, t.by); err != nil {
			return err
		}
		if before.Role == directory.Owner && p.Role != directory.Owner {
			loss := consent.Loss{Person: before, Cause: p.Name + " is no longer an owner", By: t.by}
			if err := afterLoss(t.Tx, p.Workspace, loss); err != nil {
				return err
			}
		}
		return consent.Reconcile(t.Tx, p.ID)
	})
}

// RemovePerson ends a person's ways in and their grants, withdraws what cannot pass without them,
// and hands over their tasks, runs, installations and setups.
func (t Team) RemovePerson(p directory.Person) error {
	return t.change(p.Workspace, func() error {
		if err := directory.RemovePerson(t.Tx, p); err != nil {
			return err
		}
		if err := markEnded(t.Tx, revoked, selectOfPerson, p.ID); err != nil {
			return err
		}
		loss := consent.Loss{Person: p, Cause: p.Name + " was removed", By: directory.Admin()}
		if err := afterLoss(t.Tx, p.Workspace, loss); err != nil {
			return err
		}
		return endGrants(t.Tx, p, "")
	})
}

// endGrants ends the grants that a person made on a surface, or on all if that is empty, and updates their cards.
func endGrants(tx *store.Tx, p directory.Person, platform string) error {
	if err := policy.EndFrom(tx, p, platform); err != nil {
		return err
	}
	return consent.Reconcile(tx, p.ID)
}
