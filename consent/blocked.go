package consent

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// Blocks reports whether the request's agent is known to be waiting for it, and so reads no message meanwhile.
func (r Row) Blocks() bool {
	return r.State == Pending && (r.asker == askerWaiting || r.Attended && r.asker != askerGone)
}

// AwaitsAnswer reports whether a task's agent is blocked by a question that the person may answer from the room.
func AwaitsAnswer(tx *store.Tx, taskID string, who directory.Person, room directory.Room) (bool, error) {
	open, err := store.All(tx, rowColumns, selectOpenOfTask, taskID)
	for _, row := range open {
		if !row.Blocks() || !row.Audience.Admits(who, room) {
			continue
		}
		r, err := row.Request(tx)
		if err != nil || r.Kind().TakesAnswers {
			return err == nil, err
		}
	}
	return false, err
}
