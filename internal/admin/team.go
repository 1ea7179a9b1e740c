// Package admin holds the changes to people, agents and rooms that reach into other
// packages, so that the command line and the inbox make them alike.
//
// No change leaves open work with nobody to see it, or ends a request that can still pass. Each new way to act
// as a person is announced to them in the transaction that makes it.
//
// Its functions check nobody's authority, and act as the administrator: see store.Tx.AdministerAs.
package admin

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

// RemoveAgent ends an agent's tokens, pending requests, unused approvals, grants, tasks and webhook.
func RemoveAgent(tx *store.Tx, a directory.Agent) error {
	if err := directory.RemoveAgent(tx, a); err != nil {
		return err
	}
	if err := webhook.Remove(tx, a); err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	if err := consent.WithdrawAgent(tx, a.ID); err != nil {
		return err
	}
	if err := policy.EndAgent(tx, a); err != nil {
		return err
	}
	return steering.CancelAll(tx, a)
}

// RemovePerson ends a person's ways in and their grants, withdraws what cannot pass without them,
// and hands over their tasks, runs, installations and setups.
func RemovePerson(tx *store.Tx, p directory.Person) error {
	if err := directory.RemovePerson(tx, p); err != nil {
		return err
	}
	if err := markEnded(tx, revoked, selectOfPerson, p.ID); err != nil {
		return err
	}
	loss := consent.Loss{Person: p, Cause: p.Name + " was removed", By: directory.Admin()}
	if err := afterLoss(tx, p.Workspace, loss); err != nil {
		return err
	}
	return cutOff(tx, p, "")
}

// UpdatePerson saves a change to a person, and brings their cards and their open work in line with it.
func UpdatePerson(tx *store.Tx, p directory.Person, by store.Actor) error {
	before, _, err := directory.PersonByID(tx, p.ID)
	if err != nil {
		return err
	}
	if err := directory.UpdatePerson(tx, p, by); err != nil {
		return err
	}
	if before.Role == directory.Owner && p.Role != directory.Owner {
		loss := consent.Loss{Person: before, Cause: p.Name + " is no longer an owner", By: by}
		if err := afterLoss(tx, p.Workspace, loss); err != nil {
			return err
		}
	}
	return consent.Reconcile(tx, p.ID)
}

// Unpair unlinks a person's chat accounts on a platform, or on all if that is empty.
func Unpair(tx *store.Tx, p directory.Person, platform string) ([]directory.Identity, error) {
	identities, err := directory.Unpair(tx, p, platform)
	if err != nil {
		return nil, err
	}
	for _, who := range identities {
		if err := markEnded(tx, revoked, selectOfAccount, p.ID, who.Platform, who.User); err != nil {
			return nil, err
		}
	}
	return identities, cutOff(tx, p, platform)
}

func cutOff(tx *store.Tx, p directory.Person, platform string) error {
	if err := policy.EndFrom(tx, p, platform); err != nil {
		return err
	}
	return consent.Reconcile(tx, p.ID)
}

// Unbind closes a project room, takes the buttons off its cards, and sends its open work to its people.
func Unbind(tx *store.Tx, r directory.Room) error {
	if err := directory.CloseProject(tx, r, directory.Admin()); err != nil {
		return err
	}
	return afterUnbinding(tx, r, directory.Admin())
}

func afterUnbinding(tx *store.Tx, r directory.Room, by store.Actor) error {
	if err := mediation.Refresh(tx, r.ID); err != nil {
		return err
	}
	return afterLoss(tx, r.Workspace, consent.Loss{Room: r, Cause: "The room " + r.Project + " was unbound", By: by})
}

// Room is an open room, and how it is doing.
type Room struct {
	directory.Room
	// Problem says why cards do not get there, if they do not.
	Problem string
}

// Rooms lists a workspace's open rooms. down says what is wrong with a whole platform, if anything is.
func Rooms(tx *store.Tx, workspace string, down func(platform string) string) ([]Room, error) {
	open, err := directory.OpenRooms(tx, workspace)
	if err != nil {
		return nil, err
	}
	rooms := make([]Room, len(open))
	for i, r := range open {
		problem, err := mediation.WhyUnreachable(tx, r.ID)
		if err != nil {
			return nil, err
		}
		if problem == "" {
			problem = down(r.Platform)
		}
		rooms[i] = Room{Room: r, Problem: problem}
	}
	return rooms, nil
}
