// Package admin holds every use case about people, agents, tokens, rooms and webhooks, for the commands and the inbox.
//
// A change starts from who is acting. AsOwner returns a Team, whose methods make an owner's checks themselves.
// AsAdministrator returns an Administrator, who passes those checks and has the methods that no owner may use.
//
// No change leaves open work with nobody to see it, or ends a request that can still pass. Each new way to act
// as a person is announced to them in the transaction that makes it.
package admin

import (
	"slices"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

var (
	errOwnersOnly = fault.New(fault.Forbidden, "Only an owner manages the team. Nothing was changed.")
	errNotFound   = fault.New(fault.NotFound, "There is nothing here, or it is not yours to see.")
)

// Team is one workspace, as an owner or the administrator manages it within one transaction.
type Team struct {
	Tx        *store.Tx
	Workspace string

	by store.Actor
	// The rest are zero for the administrator, whom the safeguards then refuse nothing.
	owner      directory.Person
	rules      Rules
	safeguards directory.Safeguards
}

// Administrator is whoever can run commands on the gateway's home.
type Administrator struct{ Team }

// AsAdministrator returns the workspace with the given id, for the administrator to manage.
func AsAdministrator(tx *store.Tx, workspace string) Administrator {
	return Administrator{Team{Tx: tx, Workspace: workspace, by: directory.Admin()}}
}

// AsOwner returns a person's workspace for them to manage, and refuses anyone who is not an owner.
func AsOwner(tx *store.Tx, p directory.Person, via string, rules Rules) (Team, error) {
	if p.Role != directory.Owner {
		return Team{}, errOwnersOnly
	}
	safeguards, err := rules.Safeguards(tx, p.Workspace)
	return Team{Tx: tx, Workspace: p.Workspace, by: p.Actor(via), owner: p, rules: rules, safeguards: safeguards}, err
}

// change refuses to touch another workspace, and logs all that fn does in the name of who is acting.
func (t Team) change(workspace string, fn func() error) error {
	if workspace != t.Workspace {
		return errNotFound
	}
	return t.Tx.AdministerAs(t.by, fn)
}

// find returns the item of a workspace's list that matches.
func find[T any](t Team, list func(*store.Tx, string) ([]T, error), match func(T) bool) (none T, _ error) {
	all, err := list(t.Tx, t.Workspace)
	if err != nil {
		return none, err
	}
	i := slices.IndexFunc(all, match)
	if i < 0 {
		return none, errNotFound
	}
	return all[i], nil
}
