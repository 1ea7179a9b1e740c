package directory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

const (
	maxRecipients = 50
	roomPrefix    = "room:"
	// whoeverIsThere opens an audience to the people in its rooms. Its other people
	// can still use the inbox, but are sent no card of their own.
	whoeverIsThere = "rooms:anyone"
	// ownCard marks a person or role that is sent a card of their own all the same.
	ownCard = "direct:"
	// onlyShown marks a room whose people may not decide, although those of another room may.
	onlyShown = "shown:"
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

// OpenToRoom reports whether anyone of the workspace who is in one of its rooms may act there.
func (a Audience) OpenToRoom() bool { return a.has(whoeverIsThere) }

// Widen returns everyone in either audience, each reached as they were.
func (a Audience) Widen(other Audience) Audience {
	var members []string
	for _, side := range []Audience{a, other} {
		for member := range strings.FieldsSeq(string(side)) {
			switch members = append(members, member); {
			case side.OpenToRoom() || !a.OpenToRoom() && !other.OpenToRoom():
			case !strings.HasPrefix(member, roomPrefix):
				members = append(members, ownCard+member)
			case !a.has(member) || !other.has(member):
				members = append(members, onlyShown+member)
			}
		}
	}
	return audienceOf(members...)
}

// Narrow returns the part of the audience that an agent names, and refuses any name outside it.
func (a Audience) Narrow(tx *store.Tx, from Agent, to []string) (Audience, error) {
	outside := func(name string) error {
		return fault.Invalid("to", "a rule routes this request, and not to %q; to can only narrow that", name)
	}
	var people []string
	for _, name := range to {
		if strings.HasPrefix(nameKey(name), roomPrefix) {
			if !a.has(roomPrefix + projectKey(name)) {
				return "", outside(name)
			}
			continue
		}
		p, err := FindPerson(tx, from.Workspace, name)
		if err != nil {
			return "", fault.Blame("to", err)
		}
		if people = append(people, p.ID); !a.Includes(p) {
			return "", outside(name)
		}
	}
	if len(people) == 0 {
		return a, nil
	}
	rooms := slices.DeleteFunc(strings.Fields(string(a)), func(member string) bool { return !strings.HasPrefix(member, roomPrefix) })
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
	query, key := selectOpenRooms, workspace
	// Most are one person, whose request should not cost more as the team grows.
	if only := strings.TrimSpace(string(a)); ids.Kind(only) != "" {
		query, key = selectRoomsOf, only
	}
	rooms, err := store.All(tx, roomColumns, query, key)
	return slices.DeleteFunc(rooms, func(r Room) bool { return r.Workspace != workspace || !a.Reaches(r) }), err
}

// Reaches reports whether a room of the same workspace shows what is meant for the audience.
func (a Audience) Reaches(r Room) bool {
	if r.Project != "" {
		return !r.Closed && a.has(roomPrefix+r.Project)
	}
	direct := !a.OpenToRoom() || a.has(ownCard+r.Person.ID) || a.has(ownCard+r.Person.Role.member())
	return !r.Closed && direct && a.Includes(r.Person)
}

// Admits reports whether a person of the same workspace may act from a room. The
// zero Room stands for the inbox and the API.
func (a Audience) Admits(p Person, from Room) bool {
	return a.Includes(p) || a.has(whoeverIsThere) && from.Project != "" && a.Reaches(from) && !a.has(onlyShown+roomPrefix+from.Project)
}

// Names lists those of a workspace's people who are in the audience, and then its rooms.
func (a Audience) Names(people []Person) (names []string) {
	for _, p := range people {
		if a.Includes(p) {
			names = append(names, p.Name)
		}
	}
	for member := range strings.FieldsSeq(string(a)) {
		if strings.HasPrefix(member, roomPrefix) {
			names = append(names, member)
		}
	}
	return names
}
