package directory

import (
	"slices"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Roster is a workspace's people and open rooms. It answers questions about many audiences with no further query.
type Roster struct {
	Workspace string
	// People are oldest first.
	People []Person
	rooms  []Room
}

// LoadRoster returns a workspace's roster as it is now.
func LoadRoster(tx *store.Tx, workspace string) (Roster, error) {
	people, err := People(tx, workspace)
	if err != nil {
		return Roster{}, err
	}
	rooms, err := OpenRooms(tx, workspace)
	return Roster{Workspace: workspace, People: people, rooms: rooms}, err
}

// Person returns someone who has not been removed.
func (r Roster) Person(id string) (Person, bool) {
	for _, p := range r.People {
		if p.ID == id {
			return p, true
		}
	}
	return Person{}, false
}

// OwnerFor returns the person with the id if they are an owner, and otherwise the first owner, who takes their place.
func (r Roster) OwnerFor(id string) Person {
	p, _ := r.Person(id)
	if p.Role == Owner {
		return p
	}
	for _, p := range r.People {
		if p.Role == Owner {
			return p
		}
	}
	return Person{} // a workspace that has only agents
}

// Includes reports whether the audience has any person in it, by name or by role.
func (r Roster) Includes(a Audience) bool { return slices.ContainsFunc(r.People, a.Includes) }

// IncludesOwner reports whether the audience has an owner in it.
func (r Roster) IncludesOwner(a Audience) bool {
	return slices.ContainsFunc(r.People, func(p Person) bool { return p.Role == Owner && a.Includes(p) })
}

// Admitted lists the people who may act for the audience, from the inbox or from one of its rooms.
func (r Roster) Admitted(a Audience) []Person {
	anyone := r.hasRoomForAnyone(a)
	return slices.DeleteFunc(slices.Clone(r.People), func(p Person) bool { return !anyone && !a.Includes(p) })
}

func (r Roster) hasRoomForAnyone(a Audience) bool {
	return slices.ContainsFunc(r.rooms, func(room Room) bool { return a.Admits(Person{}, room) })
}

// Reachable returns the audience itself, unless it was left to its rooms and those have all closed.
// Its people are then sent cards of their own.
func (r Roster) Reachable(a Audience) Audience {
	if !a.open || r.hasRoomForAnyone(a) {
		return a
	}
	for _, member := range a.members {
		_, present := r.Person(member)
		if present || ids.Kind(member) != personKind {
			a.direct = union(a.direct, member)
		}
	}
	return a
}
