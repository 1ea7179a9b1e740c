package mediation

import (
	"errors"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// AfterRestore is for a database that has come back from a backup made at the given time. What a chat's
// history holds from since then has been acted on, so it is not read again, and every room is told.
func AfterRestore(tx *store.Tx, backupAt time.Time) error {
	// An act that was waiting for its parts has been applied since, and may have been an answer or a command.
	if err := tx.Exec(deleteGathering); err != nil {
		return err
	}
	restore := func(tx *store.Tx, roomID string) error { return restoreRoom(tx, roomID, backupAt) }
	return store.Each(tx, restore, store.Value[string], selectOpenRooms)
}

func restoreRoom(tx *store.Tx, roomID string, backupAt time.Time) error {
	room, err := directory.RoomByID(tx, roomID)
	if err != nil {
		return err
	}
	news := card.Dated("⚠️ The gateway was restored from a backup of ", backupAt, room.Person.Location(),
		". Requests and tasks from after that are gone, and messages may not have arrived. "+
			"Grants and inbox sign-ins have ended. A token, person or agent that was removed since then is back.")
	return errors.Join(
		tx.Exec(insertCursor, room.ID, room.Thread, room.Workspace, tx.Now()),
		tx.Exec(skipHistoryIn, room.ID, tx.Now()),
		tx.Exec(doubtSendsIn, room.ID),
		Refresh(tx, room.ID),
		say(tx, room, Message{}, news...),
	)
}
