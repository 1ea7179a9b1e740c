// Package team holds the changes to people, agents and rooms that reach into other
// packages, so that the command line and the inbox make them alike.
//
// It checks nobody's authority, and acts as the administrator: see store.Tx.AdministerAs.
package team

import (
	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/steering"
	"github.com/gateway/gateway/internal/store"
	"github.com/gateway/gateway/internal/webhook"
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

// RemovePerson ends a person's ways in and their grants, withdraws what only they could decide,
// and hands their unfinished setup steps to the owners.
func RemovePerson(tx *store.Tx, p directory.Person) error {
	if err := directory.RemovePerson(tx, p); err != nil {
		return err
	}
	if err := consent.WithdrawStranded(tx, p); err != nil {
		return err
	}
	return cutOff(tx, p, "")
}

// Unpair unlinks a person's chat accounts on a platform, or on all if that is empty.
func Unpair(tx *store.Tx, p directory.Person, platform string) ([]directory.Identity, error) {
	identities, err := directory.Unpair(tx, p, platform)
	if err != nil {
		return nil, err
	}
	return identities, cutOff(tx, p, platform)
}

func cutOff(tx *store.Tx, p directory.Person, platform string) error {
	if err := policy.EndFrom(tx, p, platform); err != nil {
		return err
	}
	return consent.Reconcile(tx, p.ID)
}

// Unbind closes a project room, and takes the buttons off its cards.
func Unbind(tx *store.Tx, r directory.Room) error {
	if err := directory.CloseProject(tx, r, directory.Admin()); err != nil {
		return err
	}
	return mediation.Refresh(tx, r.ID)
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
