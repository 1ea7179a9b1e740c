package directory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

const maxRecipients = 50

// Audience is who may see and decide something, within its workspace. A role stands for whoever has
// it now, and a room's name for every chat that has it now. The zero Audience is nobody.
type Audience struct {
	// members are people's ids, and roles.
	members []string
	// rooms are the names of project rooms.
	rooms []string
	// open lets whoever is in one of the rooms decide. The members can then still use
	// the inbox, but only those in direct are sent a card of their own.
	open   bool
	direct []string
	// viewOnly are the rooms of an open audience whose people may not decide.
	viewOnly []string
}

// Only returns the audience of one person.
func Only(p Person) Audience { return Audience{members: []string{p.ID}} }

// Owners returns the audience of whoever is an owner.
func Owners() Audience { return Audience{members: []string{Owner.member()}} }

func (r Role) member() string { return "role:" + string(r) }

// Includes reports whether the audience holds a person of the same workspace.
func (a Audience) Includes(p Person) bool { return p.isAmong(a.members) }

func (p Person) isAmong(members []string) bool {
	return p.ID != "" && slices.Contains(members, p.ID) || slices.Contains(members, p.Role.member())
}

// union returns a new sorted list without repeats. Audiences share their lists, so none is changed in place.
func union(a []string, b ...string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// Address returns the audience that an agent means by the given names: people,
// and project rooms as "room:NAME". With no people that is the agent's owner, or
// else the workspace's owners.
//
// A room shows the card. Where people are named too, only they decide. Where none
// are, so may anyone of the workspace who is in the room.
func Address(tx *store.Tx, from Agent, to []string) (Audience, error) {
	if len(to) > maxRecipients {
		return Audience{}, fault.Invalid("to", "has %d names; the limit is %d", len(to), maxRecipients)
	}
	var a Audience
	for _, name := range to {
		name = strings.TrimSpace(name)
		project, isRoom := strings.CutPrefix(nameKey(name), roomPrefix)
		if isRoom {
			project, err := FindProject(tx, from.Workspace, project)
			if err != nil {
				return Audience{}, fault.InField("to", err)
			}
			a.rooms = union(a.rooms, project)
			continue
		}
		if err := checkName("to", name); err != nil {
			return Audience{}, err
		}
		p, err := FindPerson(tx, from.Workspace, name)
		if err != nil {
			return Audience{}, fault.InField("to", err)
		}
		a.members = union(a.members, p.ID)
	}
	if len(a.members) == 0 {
		a.members = []string{cmp.Or(from.Owner, Owner.member())}
		a.open = len(a.rooms) > 0
	}
	return a, nil
}

// OpenToRoom reports whether anyone of the workspace who is in one of its rooms may act there.
func (a Audience) OpenToRoom() bool { return a.open }

// HasRoom reports whether the audience names a project room.
func (a Audience) HasRoom(r Room) bool { return slices.Contains(a.rooms, r.Project) }

// With returns the audience with the people of another added. Its rooms stay as they are.
func (a Audience) With(people Audience) Audience {
	a.members = union(a.members, people.members...)
	return a
}

// Widen returns everyone in either audience, each reached as they were.
func (a Audience) Widen(other Audience) Audience {
	if other.open {
		a, other = other, a
	}
	if a.open && !other.open {
		other.direct = other.members
		other.viewOnly = slices.DeleteFunc(slices.Clone(other.rooms), func(room string) bool {
			return slices.Contains(a.rooms, room)
		})
	}
	a.members = union(a.members, other.members...)
	a.rooms = union(a.rooms, other.rooms...)
	a.direct = union(a.direct, other.direct...)
	a.viewOnly = union(a.viewOnly, other.viewOnly...)
	return a
}

// Intersect returns the people who are in both audiences now. The rooms of both only show the card.
func (a Audience) Intersect(tx *store.Tx, workspace string, other Audience) (Audience, error) {
	if a.Equal(other) {
		return a, nil
	}
	people, err := a.People(tx, workspace)
	both := Audience{rooms: union(a.rooms, other.rooms...)}
	for _, p := range people {
		if other.Includes(p) {
			both.members = union(both.members, p.ID)
		}
	}
	return both, err
}

// Narrow returns the part of the audience that an agent names, and refuses any name outside it.
func (a Audience) Narrow(tx *store.Tx, from Agent, to []string) (Audience, error) {
	outside := func(name string) error {
		return fault.Invalid("to", "a rule routes this request, and not to %q; to can only narrow that", name)
	}
	var people []string
	for _, name := range to {
		if strings.HasPrefix(nameKey(name), roomPrefix) {
			if !slices.Contains(a.rooms, projectKey(name)) {
				return Audience{}, outside(name)
			}
			continue
		}
		p, err := FindPerson(tx, from.Workspace, name)
		if err != nil {
			return Audience{}, fault.InField("to", err)
		}
		if !a.Includes(p) {
			return Audience{}, outside(name)
		}
		people = union(people, p.ID)
	}
	if len(people) == 0 {
		return a, nil
	}
	return Audience{members: people, rooms: a.rooms}, nil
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
	if len(a.members) == 1 && len(a.rooms) == 0 && ids.Kind(a.members[0]) == personKind {
		query, key = selectRoomsOf, a.members[0]
	}
	rooms, err := store.All(tx, roomColumns, query, key)
	return slices.DeleteFunc(rooms, func(r Room) bool { return r.Workspace != workspace || !a.Reaches(r) }), err
}

// Reaches reports whether a room of the same workspace shows what is meant for the audience.
func (a Audience) Reaches(r Room) bool {
	if r.Project != "" {
		return !r.Closed && a.HasRoom(r)
	}
	direct := !a.open || r.Person.isAmong(a.direct)
	return !r.Closed && direct && a.Includes(r.Person)
}

// Admits reports whether a person of the same workspace may act from a room. The
// zero Room stands for the inbox and the API.
func (a Audience) Admits(p Person, from Room) bool {
	return a.Includes(p) || a.open && a.HasRoom(from) && !from.Closed && !slices.Contains(a.viewOnly, from.Project)
}

// Names lists those of a workspace's people who are in the audience, and then its rooms.
func (a Audience) Names(people []Person) (names []string) {
	for _, p := range people {
		if a.Includes(p) {
			names = append(names, p.Name)
		}
	}
	for _, room := range a.rooms {
		names = append(names, roomPrefix+room)
	}
	return names
}
