package directory

import (
	"fmt"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Room is a chat that receives cards: a person's private chat with the bot.
type Room struct {
	ID        string
	Workspace string
	Platform  string
	Chat      string
	Person    Person
	// Closed rooms are kept so that the cards in them can still be edited.
	Closed bool
}

// Name says which room this is, to someone who knows the platform.
func (r Room) Name() string { return r.Person.Name }

// Audience returns who reads the room.
func (r Room) Audience() Audience { return Only(r.Person) }

func roomColumns(r *Room) []any {
	return append([]any{&r.ID, &r.Workspace, &r.Platform, &r.Chat, &r.Closed}, personColumns(&r.Person)...)
}

// RoomByID returns a room, open or closed.
func RoomByID(tx *store.Tx, id string) (Room, error) {
	r, found, err := store.One(tx, roomColumns, selectRoom, id)
	if err == nil && !found {
		err = fmt.Errorf("room %s is missing", id)
	}
	return r, err
}

// RoomAt returns the open room at an address.
func RoomAt(tx *store.Tx, platform, chat string) (Room, bool, error) {
	return store.One(tx, roomColumns, selectRoomAt, platform, chat)
}

// RoomsOf lists a person's rooms, closed ones included.
func RoomsOf(tx *store.Tx, personID string) ([]Room, error) {
	return store.All(tx, roomColumns, selectRoomsOf, personID)
}

// openRoom reuses the person's earlier room there, so that its cards work again.
func openRoom(tx *store.Tx, p Person, platform, chat string) (Room, error) {
	reopened, err := tx.Changed(reopenRoom, p.ID, platform, chat)
	if err == nil && !reopened {
		err = tx.Exec(insertRoom, ids.New("rom"), p.Workspace, platform, chat, p.ID, tx.Now())
	}
	if err != nil {
		return Room{}, err
	}
	room, _, err := RoomAt(tx, platform, chat)
	return room, err
}
