package skills

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// Mode says what a new version does about an installation.
type Mode string

// The modes.
const (
	Ask Mode = "ask"
	// Auto updates at once and sends a notice, unless an agent had a hand in the change.
	Auto   Mode = "auto"
	Manual Mode = "manual"
)

// Installation is a skill on a host, and the person who answers for it there.
type Installation struct {
	Workspace, Name, Host string
	PersonID              string
	Version               int64
	// RequestID is the request whose approval put this version there.
	RequestID string
	Mode      Mode
	// Removing says that its removal was asked for, and its files may still be there.
	Removing bool

	// offered is the newest version that its person has been offered.
	offered int64
}

func installationColumns(i *Installation) []any {
	return []any{
		&i.Workspace, &i.Name, &i.Host, &i.PersonID, &i.Version, &i.RequestID, &i.Mode, &i.offered, &i.Removing,
	}
}

func (i Installation) save(tx *store.Tx) error {
	tx.Notify(workTopic)
	return tx.Exec(saveInstallation,
		i.Workspace, i.Name, i.Host, i.PersonID, i.Version, i.RequestID, i.Mode, i.offered, i.Removing)
}

// version returns the version that is installed, or the zero Version if none is.
func (i Installation) version(tx *store.Tx) (Version, error) {
	if i.Version == 0 {
		return Version{}, nil
	}
	return Get(tx, i.Workspace, i.Name, i.Version)
}

// installed returns the zero Installation if there is none.
func installed(tx *store.Tx, workspace, name, host string) (Installation, error) {
	i, _, err := store.One(tx, installationColumns, selectInstallation, workspace, name, host)
	return i, err
}

// Installations lists the hosts that have a skill's files.
func Installations(tx *store.Tx, workspace, name string) ([]Installation, error) {
	return store.All(tx, installationColumns, selectInstallations, workspace, name)
}

// owned returns the skill's installation on this host, for an owner to change.
func (s *Service) owned(tx *store.Tx, who directory.Person, name string) (Installation, error) {
	if who.Role != directory.Owner {
		return Installation{}, fault.New(fault.Forbidden, "only an owner changes what is installed")
	}
	if _, err := Get(tx, who.Workspace, name, 0); err != nil {
		return Installation{}, err
	}
	i, err := installed(tx, who.Workspace, name, s.Host)
	if err == nil && i.Version == 0 {
		err = fault.New(fault.InvalidState, "%s is not installed on %s", name, s.Host)
	}
	return i, err
}

// SetMode chooses what new versions do about a skill on this host.
func (s *Service) SetMode(tx *store.Tx, who directory.Person, via, name string, mode Mode) error {
	if mode != Ask && mode != Auto && mode != Manual {
		return fault.Invalid("mode", "must be ask, auto or manual")
	}
	i, err := s.owned(tx, who, name)
	if err != nil || i.Mode == mode {
		return err
	}
	i.Mode = mode
	return i.update(tx, store.SkillModeSet, who.Actor(via))
}

// Remove has a skill's files taken off this host. The library keeps its versions.
func (s *Service) Remove(tx *store.Tx, who directory.Person, via, name string, force bool) error {
	i, err := s.owned(tx, who, name)
	if err != nil || i.Removing {
		return err
	}
	how, err := s.localEdits(tx, i, Version{})
	if err != nil {
		return err
	}
	if how != "" && !force {
		return fault.New(fault.LocalEdits, "%s has local edits (%s); "+
			"publish them first, or force the removal", name, how)
	}
	if err := s.opts.Follower.Removed(tx, i); err != nil {
		return err
	}
	open, err := s.Outstanding(tx, i.Workspace, name)
	for n := 0; err == nil && n < len(open); n++ {
		err = consent.Withdraw(tx, open[n], "")
	}
	if err != nil {
		return err
	}
	i.Removing = true
	return i.update(tx, store.SkillRemoved, who.Actor(via))
}

// update saves a change, and logs it.
func (i Installation) update(tx *store.Tx, eventType store.EventType, by store.Actor) error {
	if err := i.save(tx); err != nil {
		return err
	}
	event := store.Event{Workspace: i.Workspace, Type: eventType, Subject: i.Name, Actor: by}
	return store.Record(tx, event, eventData{Skill: i.Name, Version: i.Version, Host: i.Host, Mode: i.Mode})
}
