package directory

import "github.com/gateway/gateway/store"

// OpenRooms lists a workspace's private chats and project rooms.
func OpenRooms(tx *store.Tx, workspace string) ([]Room, error) {
	return store.All(tx, roomColumns, selectOpenRooms, workspace)
}
