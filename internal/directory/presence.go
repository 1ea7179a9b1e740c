package directory

import (
	"slices"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// SetAway says whether a person has left their desk.
func SetAway(tx *store.Tx, p Person, away bool, by store.Actor) error {
	changed, err := tx.Changed(updateAway, p.ID, away)
	if err != nil || !changed {
		return err
	}
	eventType := store.PersonBack
	if away {
		eventType = store.PersonAway
	}
	return p.record(tx, eventType, by, change{})
}

// Away reports whether anyone in the audience has left their desk.
func (a Audience) Away(tx *store.Tx, workspace string) (bool, error) {
	people, err := a.People(tx, workspace)
	return slices.ContainsFunc(people, func(p Person) bool { return p.Away }), err
}

// DefaultPerson returns the caller or, for an agent, the one person whom it asks by default.
func (c Caller) DefaultPerson(tx *store.Tx) (Person, error) {
	if c.Person != nil {
		return *c.Person, nil
	}
	audience, err := Address(tx, *c.Agent, nil)
	if err != nil {
		return Person{}, err
	}
	people, err := audience.People(tx, c.Agent.Workspace)
	if err != nil {
		return Person{}, err
	}
	if len(people) == 1 {
		return people[0], nil
	}
	return Person{}, fault.New(fault.InvalidState,
		"the agent %s asks several people; "+
			"name one with --person on the gateway's machine, or give the agent an --owner", c.Agent.Name)
}
