package directory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const (
	maxRecipients = 50
	roomPrefix    = "room:"
	// whoeverIsThere opens an audience to the people in its rooms. Its other people
	// can still use the inbox, but are sent no card of their own.
	whoeverIsThere = "rooms:anyone"
)

// Audience is who may see and decide something, within its workspace. It lists
// people's ids, roles and project rooms, each between spaces, so that SQL can
// search it with the patterns from Person.Patterns. A role stands for whoever has
// it now, and a room's name for every chat that has it now.
type Audience string

// Only returns the audience of one person.
func Only(p Person) Audience { return audienceOf(p.ID) }

// Owners returns the audience of whoever is an owner.
func Owners() Audience { return audienceOf(Owner.member()) }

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

// Address returns the audience that an agent means by the given names: people,
// and project rooms as "room:NAME". With no people that is the agent's owner, or
// else the workspace's owners.
//
// A room shows the card. Where people are named too, only they decide. Where none
// are, so may anyone of the workspace who is in the room.
func Address(tx *store.Tx, from Agent, to []string) (Audience, error) {
	if len(to) > maxRecipients {
		return "", fault.Invalid("to", "has %d names; the limit is %d", len(to), maxRecipients)
	}
	var people, rooms []string
	for _, name := range to {
		name = strings.TrimSpace(name)
		if project, isRoom := strings.CutPrefix(nameKey(name), roomPrefix); isRoom {
			project, err := FindProject(tx, from.Workspace, project)
			if err != nil {
				return "", fault.Blame("to", err)
			}
			rooms = append(rooms, roomPrefix+project)
			continue
		}
		if err := checkName("to", name); err != nil {
			return "", err
		}
		p, err := FindPerson(tx, from.Workspace, name)
		if err != nil {
			return "", fault.Blame("to", err)
		}
		people = append(people, p.ID)
	}
	if len(people) == 0 {
		people = []string{cmp.Or(from.Owner, Owner.member())}
		if len(rooms) > 0 {
			rooms = append(rooms, whoeverIsThere)
		}
	}
	return audienceOf(append(people, rooms...)...), nil
}

// People lists who is in the audience now.
func (a Audience) People(tx *store.Tx, workspace string) ([]Person, error) {
	people, err := People(tx, workspace)
	return slices.DeleteFunc(people, func(p Person) bool { return !a.Includes(p) }), err
}

// Overlaps reports whether two audiences of the workspace have a person in common.
func (a Audience) Overlaps(tx *store.Tx, workspace string, other Audience) (bool, error) {
	people, err := a.People(tx, workspace)
	return slices.ContainsFunc(people, other.Includes), err
}

// Rooms lists the open rooms that the audience reads.
func (a Audience) Rooms(tx *store.Tx, workspace string) ([]Room, error) {
	rooms, err := store.All(tx, roomColumns, selectOpenRooms, workspace)
	return slices.DeleteFunc(rooms, func(r Room) bool { return !a.Reaches(r) }), err
}

// Reaches reports whether a room of the same workspace shows what is meant for the audience.
func (a Audience) Reaches(r Room) bool {
	if r.Project != "" {
		return !r.Closed && a.has(roomPrefix+r.Project)
	}
	return !r.Closed && !a.has(whoeverIsThere) && a.Includes(r.Person)
}

// Admits reports whether a person of the same workspace may act from a room. The
// zero Room stands for the inbox and the API.
func (a Audience) Admits(p Person, from Room) bool {
	return a.Includes(p) || a.has(whoeverIsThere) && from.Project != "" && a.Reaches(from)
}
