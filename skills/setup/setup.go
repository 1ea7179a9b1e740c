// Package setup walks the person who installed a skill through its setup.yaml.
//
// There is one card at a time. Each command runs once, after an owner's tap on a
// card that is bound to the installed bytes. Only a passed verification makes a
// skill ready. What to do next is always worked out from the database, so a new
// process carries on where an old one died.
package setup

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/store"
)

// Kind is the prefix of a setup's id.
const Kind = "stp"

var errNotFound = fault.New(fault.NotFound, "setup not found")

// State is where a skill's setup stands.
type State string

// The states of a setup.
const (
	NotInstalled State = "not_installed"
	// Installed has nothing left to do, and nothing that verifies it.
	Installed       State = "installed"
	Pending         State = "pending"
	WaitingForModel State = "waiting_for_model"
	NeedsAttention  State = "needs_attention"
	Ready           State = "ready"
	// Superseded belongs to an installation that has since been replaced or removed.
	Superseded State = "superseded"
)

// Phase is a part of a setup.yaml.
type Phase string

// The phases, in their order.
const (
	Prerequisite Phase = "prerequisite"
	Step         Phase = "step"
	Verify       Phase = "verify"
)

// Item is one thing that must pass.
type Item struct {
	Phase Phase `json:"phase"`
	// Index counts from 0 within the phase.
	Index int `json:"index"`
	// Kind is a prerequisite's.
	Kind string `json:"kind,omitempty"`
	Text string `json:"text"`
	// Command is the one that the skill declares, if any.
	Command string `json:"command,omitempty"`
	Passed  bool   `json:"passed,omitempty"`
	// RequestID is the latest request that was made for it.
	RequestID string `json:"request_id,omitempty"`
}

// Setup is the progress of one installation.
type Setup struct {
	ID        string
	Workspace string
	// InstallID is the request that installed the files.
	InstallID  string
	Name, Host string
	Version    int64
	PersonID   string
	State      State
	Progress
}

// Progress is the part of a setup that is stored as JSON.
type Progress struct {
	Items []Item `json:"items"`
	// Current is the request that the setup waits for or, in NeedsAttention, that went wrong.
	Current string `json:"current,omitempty"`
	// Before is a request of the installation before, whose run was unfinished.
	Before string `json:"before,omitempty"`
	// Cause says why it needs attention.
	Cause string `json:"cause,omitempty"`
	// Unreadable says that setup.yaml gave no plan, which no retry mends.
	Unreadable bool `json:"unreadable,omitempty"`
	// Dismissed keeps a stuck setup off its person's lists, until its state or cause changes.
	Dismissed bool `json:"dismissed,omitempty"`
	// Reported lists what the asker has been told.
	Reported []string `json:"reported,omitempty"`

	// Lease is the right to ask the model, until LeaseUntil. With no Lease, that is the time of the next attempt.
	Lease      string    `json:"lease,omitempty"`
	LeaseUntil time.Time `json:"lease_until,omitzero"`
	Attempts   int       `json:"attempts,omitempty"`
}

// Stuck reports whether the setup waits for a model or needs attention.
func (s Setup) Stuck() bool { return s.State == WaitingForModel || s.State == NeedsAttention }

func (s Setup) open() bool { return s.State == Pending || s.Stuck() }

// next returns the position of the first item that has not passed, or -1.
func (s Setup) next() int { return slices.IndexFunc(s.Items, func(i Item) bool { return !i.Passed }) }

func (s Setup) position(phase Phase, index int) int {
	return slices.IndexFunc(s.Items, func(i Item) bool { return i.Phase == phase && i.Index == index })
}

// Label names an item by its place, such as "Step 2 of 3".
func (s Setup) Label(item Item) string {
	count := len(slices.DeleteFunc(slices.Clone(s.Items), func(i Item) bool { return i.Phase != item.Phase }))
	switch item.Phase {
	case Prerequisite:
		return fmt.Sprintf("Prerequisite %d of %d", item.Index+1, count)
	case Step:
		return fmt.Sprintf("Step %d of %d", item.Index+1, count)
	}
	return "Verification"
}

// StateOf says whether an item has passed, is the current one, or is waiting for its turn.
func (s Setup) StateOf(item Item) string {
	switch {
	case item.Passed:
		return "passed"
	case s.Current != "" && item.RequestID == s.Current,
		s.Current == "" && s.next() == s.position(item.Phase, item.Index):
		return "current"
	}
	return "waiting"
}

func (s Setup) audience() directory.Audience { return directory.Only(directory.Person{ID: s.PersonID}) }

// save stores the setup, and tells nobody.
func (s Setup) save(tx *store.Tx) error {
	tx.Notify(topic(s.ID))
	return tx.Exec(saveSetup, s.ID, s.Workspace, s.InstallID, s.Name, s.Host, s.Version, s.PersonID, s.State,
		store.JSON[Progress]{Of: &s.Progress})
}

func (s Setup) saveAndRedraw(tx *store.Tx) error {
	return errors.Join(s.save(tx), mediation.Touch(tx, s.ID))
}

func topic(id string) store.Topic { return store.Topic{Kind: "setup", Key: id} }

// askerStatus is what the asker is told of each state that ends a setup, or stops it.
var askerStatus = map[State]string{
	Installed: "completed", Ready: "completed", NeedsAttention: "failed", Superseded: "failed",
}

// setState changes the state. If the new one waits for no request, the person gets the setup's own card.
func (s *Setup) setState(tx *store.Tx, state State, cause string) error {
	if s.State == state && s.Cause == cause {
		return s.save(tx)
	}
	s.State, s.Cause, s.Dismissed = state, cause, false
	s.endLease()
	install, err := consent.Load(tx, s.InstallID)
	if err != nil {
		return err
	}
	status := askerStatus[state]
	if status != "" && !slices.Contains(s.Reported, status) && !slices.Contains(s.Reported, "completed") {
		s.Reported = append(s.Reported, status)
		err = skills.Report(tx, install, store.EventType("install."+status), cause)
	}
	data := struct {
		Skill   string `json:"skill"`
		Version int64  `json:"version"`
		Cause   string `json:"cause,omitempty"`
	}{s.Name, s.Version, cause}
	event := store.Event{
		Workspace: s.Workspace, Type: store.EventType("setup." + state), Subject: s.ID,
		Agent: install.AgentID, Audience: s.audience().String(), Actor: directory.Gateway(),
	}
	if err := errors.Join(err, s.save(tx), store.Record(tx, event, data)); err != nil {
		return err
	}
	// A run that becomes unknown sends its own card again.
	if state == Pending || state == Superseded || cause == unknownOutcome && s.Current != "" {
		return mediation.Touch(tx, s.ID)
	}
	rooms, err := s.audience().Rooms(tx, s.Workspace)
	// An edit notifies nobody, so a room that has the card gets a new copy.
	return errors.Join(err, mediation.Resend(tx, s.ID),
		mediation.Show(tx, s.ID, install.AgentID, mediation.Urgent, rooms...))
}

// unfinished returns the request whose run is going on, or has an outcome that is unknown, if there is one.
func (s Setup) unfinished(tx *store.Tx) (string, error) {
	for _, id := range []string{s.Before, s.Current} {
		if id == "" {
			continue
		}
		if r, err := consent.Latest(tx, id); err != nil || r.Claim == consent.ClaimTaken {
			return r.ID, err
		}
	}
	return "", nil
}

func (s Setup) checkIdle(tx *store.Tx) error {
	id, err := s.unfinished(tx)
	if err == nil && id != "" {
		err = fault.New(fault.Unfinished,
			"unfinished: a setup step of %s is running, or its outcome is unknown and a person must clear it (%s)",
			s.Name, id)
	}
	return err
}
