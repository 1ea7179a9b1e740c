package directory

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const maxRecipients = 50

// Audience is who may see and decide something, within its workspace. It lists
// people's ids and roles, each between spaces, so that SQL can search it with
// the patterns from Person.Patterns. A role stands for whoever has it now.
type Audience string

// Only returns the audience of one person.
func Only(p Person) Audience { return audienceOf(p.ID) }

func audienceOf(members ...string) Audience {
	slices.Sort(members)
	return Audience(" " + strings.Join(slices.Compact(members), " ") + " ")
}

func (r Role) member() string { return "role:" + string(r) }

// Includes reports whether the audience holds a person of the same workspace.
func (a Audience) Includes(p Person) bool {
	return a.has(p.ID) || a.has(p.Role.member())
}

func (a Audience) has(member string) bool {
	return member != "" && strings.Contains(string(a), " "+member+" ")
}

// Patterns returns LIKE patterns, one of which matches each audience that includes p.
func (p Person) Patterns() (byID, byRole string) {
	return "% " + p.ID + " %", "% " + p.Role.member() + " %"
}

// Address returns the audience that an agent means by the given names. With no
// names that is the agent's owner, or else the workspace's owners.
func Address(tx *store.Tx, from Agent, to []string) (Audience, error) {
	switch {
	case len(to) > maxRecipients:
		return "", fault.Invalid("to", "has %d names; the limit is %d", len(to), maxRecipients)
	case len(to) == 0 && from.Owner != "":
		return audienceOf(from.Owner), nil
	case len(to) == 0:
		return audienceOf(Owner.member()), nil
	}
	members := make([]string, len(to))
	for i, name := range to {
		if err := checkName("to", strings.TrimSpace(name)); err != nil {
			return "", err
		}
		p, err := FindPerson(tx, from.Workspace, name)
		if fault.Is(err, fault.NotFound) {
			err = fault.Invalid("to", "%s", err)
		}
		if err != nil {
			return "", err
		}
		members[i] = p.ID
	}
	return audienceOf(members...), nil
}

// People lists who is in the audience now.
func (a Audience) People(tx *store.Tx, workspace string) ([]Person, error) {
	people, err := People(tx, workspace)
	return slices.DeleteFunc(people, func(p Person) bool { return !a.Includes(p) }), err
}

// Rooms lists the open rooms that the audience reads.
func (a Audience) Rooms(tx *store.Tx, workspace string) ([]Room, error) {
	rooms, err := store.All(tx, roomColumns, selectOpenRooms, workspace)
	return slices.DeleteFunc(rooms, func(r Room) bool { return !a.Reaches(r) }), err
}

// Reaches reports whether a room of the same workspace may show what is meant for the audience.
func (a Audience) Reaches(r Room) bool { return !r.Closed && a.Includes(r.Person) }
