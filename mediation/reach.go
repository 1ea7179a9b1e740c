package mediation

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// WhyUnreachable returns why nothing can be sent to a room, or "" if it can.
func WhyUnreachable(tx *store.Tx, roomID string) (string, error) {
	return store.Scalar[string](tx, selectUnreachable, roomID)
}

// suspend stops a room's deliveries until it is time to try one again. They keep their places.
func suspend(tx *store.Tx, room directory.Room, cause string) error {
	since, suspended, err := store.One(tx, store.Value[time.Time], selectUnreachableSince, room.ID)
	if err != nil {
		return err
	}
	if !suspended {
		since = tx.Now()
	}
	err = tx.Exec(upsertUnreachable, room.ID, room.Workspace, cause, since, nextTry(since, tx.Now()))
	if err != nil || suspended {
		return err
	}
	return recordIn(tx, room, store.RoomUnreachable, room.ID, "", cause)
}

// resume undoes suspend. It is for a room that was heard from, or has taken a message.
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
