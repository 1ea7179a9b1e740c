package mediation

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// WhyUnreachable returns why nothing can be sent to a room, or "" if it can.
func WhyUnreachable(tx *store.Tx, roomID string) (string, error) {
	return store.Scalar[string](tx, selectUnreachable, roomID)
}

// suspend stops a room's deliveries. They keep their places for when it resumes.
func suspend(tx *store.Tx, room directory.Room, cause string) error {
	changed, err := tx.Changed(insertUnreachable, room.ID, room.Workspace, cause)
	if err != nil || !changed {
		return err
	}
	return recordIn(tx, room, store.RoomUnreachable, room.ID, "", cause)
}

// resume undoes suspend. Anything heard from a room is reason to try it again.
func resume(tx *store.Tx, room directory.Room) error {
	changed, err := tx.Changed(deleteUnreachable, room.ID)
	if err != nil || !changed {
		return err
	}
	tx.Notify(roomTopic(room.ID))
	return recordIn(tx, room, store.RoomReachable, room.ID, "", "")
}

// recordIn logs something that happened in a room.
func recordIn(tx *store.Tx, room directory.Room, eventType store.EventType, subject, agentID, cause string) error {
	data := struct {
		Platform string `json:"platform"`
		Room     string `json:"room"`
		Error    string `json:"error,omitempty"`
	}{room.Platform, room.Name(), cause}
	return store.Record(tx, store.Event{
		Workspace: room.Workspace, Type: eventType, Subject: subject,
		Agent: agentID, Audience: room.Audience().String(), Actor: directory.Gateway(),
	}, data)
}
