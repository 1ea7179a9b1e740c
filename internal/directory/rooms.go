package directory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

const (
	maxProjectLength = 40
	projectAlphabet  = "abcdefghijklmnopqrstuvwxyz0123456789._-"
)

// Room is a chat that receives cards: a person's private chat with the bot, or a
// shared chat or topic that an owner has bound as a project room.
type Room struct {
	ID        string
	Workspace string
	Platform  string
	Chat      string
	Thread    string
	// Project is a project room's name, which several chats may share.
	Project string
	// Person is whose private chat it is, or who bound it. Cards use their time zone.
	Person   Person
	OpenedAt time.Time
	// Closed rooms are kept so that the cards in them can still be edited.
	Closed bool
}

// Name is how an agent would address the room.
func (r Room) Name() string {
	if r.Project != "" {
		return roomPrefix + r.Project
	}
	return r.Person.Name
}

// Audience returns whom the state of the room concerns.
func (r Room) Audience() Audience {
	if r.Project != "" {
		return Owners()
	}
	return Only(r.Person)
}

func roomColumns(r *Room) []any {
	own := []any{&r.ID, &r.Workspace, &r.Platform, &r.Chat, &r.Thread, &r.Project, &r.OpenedAt, &r.Closed}
	return append(own, personColumns(&r.Person)...)
}

// RoomByID returns a room, open or closed.
func RoomByID(tx *store.Tx, id string) (Room, error) {
	return store.Need(tx, fmt.Errorf("room %s is missing", id), roomColumns, selectRoom, id)
}

// DescribeRoom returns a room's platform and Name, for much less than RoomByID costs.
func DescribeRoom(tx *store.Tx, id string) (platform, name string, err error) {
	columns := func(r *Room) []any { return []any{&r.Platform, &r.Project, &r.Person.Name} }
	r, _, err := store.One(tx, columns, selectRoomName, id)
	return r.Platform, r.Name(), err
}

// RoomsAt lists the open rooms in a chat: its topics first, and then the chat as a whole.
func RoomsAt(tx *store.Tx, platform, chat string) ([]Room, error) {
	return store.All(tx, roomColumns, selectRoomsAt, platform, chat)
}

// OpenRooms lists a workspace's private chats and project rooms.
func OpenRooms(tx *store.Tx, workspace string) ([]Room, error) {
	return store.All(tx, roomColumns, selectOpenRooms, workspace)
}

// RoomsOn lists a platform's open rooms, in every workspace.
func RoomsOn(tx *store.Tx, platform string) ([]Room, error) {
	return store.All(tx, roomColumns, selectRoomsOn, platform)
}

// RoomsOf lists a person's private rooms, closed ones included.
func RoomsOf(tx *store.Tx, personID string) ([]Room, error) {
	return store.All(tx, roomColumns, selectRoomsOf, personID)
}

// openRoom reuses the same room from earlier, if there was one, so that its cards work again.
func openRoom(tx *store.Tx, r Room) (Room, error) {
	p := r.Person
	id, err := store.Scalar[string](tx, selectSameRoom, p.Workspace, r.Platform, r.Chat, r.Thread, r.Project, p.ID)
	switch {
	case err != nil:
	case id != "":
		err = tx.Exec(reopenRoom, id, p.ID, tx.Now())
	default:
		id = ids.New("rom")
		err = tx.Exec(insertRoom, id, p.Workspace, r.Platform, r.Chat, r.Thread, r.Project, p.ID, tx.Now())
	}
	if err != nil {
		return Room{}, err
	}
	return RoomByID(tx, id)
}

// FindProject returns the name of a project room that is open, as it is stored.
func FindProject(tx *store.Tx, workspace, name string) (string, error) {
	projects, err := store.All(tx, store.Value[string], selectProjects, workspace)
	name = projectKey(name)
	if err == nil && !slices.Contains(projects, name) {
		err = fault.New(fault.NotFound,
			"there is no room named %.50q (rooms: %s); an owner binds one from inside its chat",
			name, cmp.Or(strings.Join(projects, ", "), "none"))
	}
	return name, err
}

// projectKey forgives the ways in which people write a room's name.
func projectKey(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(nameKey(name), roomPrefix), "#")
}

// Bind makes a shared chat, or a topic in one, a project room of r.Person's workspace.
func Bind(tx *store.Tx, r Room) (Room, error) {
	r.Project = projectKey(r.Project)
	switch {
	case r.Person.Role != Owner:
		return r, fault.New(fault.Forbidden, "Only an owner of the gateway can bind a room.")
	case r.Project == "" || len(r.Project) > maxProjectLength || strings.Trim(r.Project, projectAlphabet) != "":
		return r, fault.New(fault.InvalidParams,
			"Give the room a name of up to %d letters (a to z), digits, dots, dashes and underscores.",
			maxProjectLength)
	}
	taken, found, err := roomAt(tx, r.Platform, r.Chat, r.Thread)
	if err != nil {
		return r, err
	}
	if found && (taken.Workspace != r.Person.Workspace || taken.Project != r.Project) {
		return r, fault.New(fault.InvalidState, "This is already a room. Its owner must unbind it first.")
	}
	bound, err := openRoom(tx, r)
	if err != nil {
		return r, err
	}
	return bound, bound.record(tx, store.RoomBound, r.Person.Actor(r.Platform))
}

func roomAt(tx *store.Tx, platform, chat, thread string) (Room, bool, error) {
	rooms, err := RoomsAt(tx, platform, chat)
	for _, r := range rooms {
		if r.Thread == thread {
			return r, true, nil
		}
	}
	return Room{}, false, err
}

// Unbind closes a project room.
func Unbind(tx *store.Tx, r Room, by Person) error {
	switch {
	case r.Project == "" || r.Workspace != by.Workspace:
		return fault.New(fault.InvalidState, "This is not a project room of yours.")
	case by.Role != Owner:
		return fault.New(fault.Forbidden, "Only an owner of the gateway can unbind a room.")
	}
	return CloseProject(tx, r, by.Actor(r.Platform))
}

// CloseProject is Unbind for a caller that has checked who may.
func CloseProject(tx *store.Tx, r Room, by store.Actor) error {
	if err := tx.Exec(closeRoom, r.ID, tx.Now()); err != nil {
		return err
	}
	return r.record(tx, store.RoomUnbound, by)
}

// ProjectRooms returns the open project room that has an id, or all that have a name.
func ProjectRooms(tx *store.Tx, workspace, nameOrID string) ([]Room, error) {
	rooms, err := OpenRooms(tx, workspace)
	rooms = slices.DeleteFunc(rooms, func(r Room) bool {
		return r.Project == "" || r.ID != nameOrID && r.Project != projectKey(nameOrID)
	})
	if err == nil && len(rooms) == 0 {
		err = fault.New(fault.NotFound,
			"there is no project room %.50q; "+
				"`gateway room list` shows the rooms, and `gateway unpair` closes a private chat", nameOrID)
	}
	return rooms, err
}

// Move follows a chat to its new id. If that is a room already, this one closes.
func Move(tx *store.Tx, r Room, chat string) error {
	_, taken, err := roomAt(tx, r.Platform, chat, r.Thread)
	if err != nil {
		return err
	}
	if taken {
		if err := tx.Exec(closeRoom, r.ID, tx.Now()); err != nil {
			return err
		}
	}
	if err := tx.Exec(moveRoom, r.ID, chat); err != nil {
		return err
	}
	return r.record(tx, store.RoomMoved, Gateway())
}

func (r Room) record(tx *store.Tx, eventType store.EventType, by store.Actor) error {
	event := store.Event{
		Workspace: r.Workspace, Type: eventType, Subject: r.ID, Audience: r.Audience().String(), Actor: by,
	}
	return store.Record(tx, event, change{Platform: r.Platform, Room: r.Name()})
}
