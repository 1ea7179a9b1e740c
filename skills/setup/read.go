package setup

import (
	"slices"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/store"
)

func columns(s *Setup) []any {
	return []any{
		&s.ID, &s.Workspace, &s.InstallID, &s.Name, &s.Host, &s.Version, &s.PersonID, &s.State,
		store.JSON[Progress]{Of: &s.Progress},
	}
}

func load(tx *store.Tx, id string) (Setup, error) {
	return store.Need(tx, errNotFound, columns, selectSetup, id)
}

// newest returns the setup of a skill's latest installation on a host, or one that is NotInstalled.
func newest(tx *store.Tx, workspace, name, host string) (Setup, error) {
	s, found, err := store.One(tx, columns, selectNewest, workspace, name, host)
	if !found {
		s = Setup{Workspace: workspace, Name: name, Host: host, State: NotInstalled}
	}
	return s, err
}

// Own returns a setup to the person who installed its skill, and to nobody else.
func Own(tx *store.Tx, who directory.Person, id string) (Setup, error) {
	s, err := load(tx, id)
	if err == nil && s.PersonID != who.ID {
		return Setup{}, errNotFound
	}
	return s, err
}

// OfRequest returns the setup that a request is a step of, or that it installed the files for.
func OfRequest(tx *store.Tx, r consent.Request) (s Setup, found bool, err error) {
	if b, ok := bindingOf(r); ok {
		return store.One(tx, columns, selectSetup, b.Setup)
	}
	if r.Content.Kind != skills.RequestKind {
		return s, false, nil
	}
	return store.One(tx, columns, selectOfRequest, r.ID)
}

// StuckOf lists a person's setups that are stuck and not dismissed, oldest first.
func StuckOf(tx *store.Tx, who directory.Person) ([]Setup, error) {
	stuck, err := store.All(tx, columns, selectOpenOf, who.ID)
	return slices.DeleteFunc(stuck, func(s Setup) bool { return s.Dismissed }), err
}
