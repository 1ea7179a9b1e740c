package steering

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

const selectIDsOfTask = `SELECT id FROM message WHERE task_id = $1`

// HandOver gives the open tasks that nobody is left to see to the people whom their agents ask now.
// A task whose room has closed goes on in its people's own chats.
func HandOver(tx *store.Tx, roster directory.Roster) error {
	return task.EachOpenRoot(tx, roster.Workspace, func(tx *store.Tx, root task.Task) error {
		audience, err := nextAudience(tx, root, roster)
		if err != nil || audience.Equal(root.Audience) {
			return err
		}
		_, err = eachOf(tx, root, func(t task.Task) error { return readdress(tx, t, audience) })
		return err
	})
}

func nextAudience(tx *store.Tx, t task.Task, roster directory.Roster) (directory.Audience, error) {
	if roster.Includes(t.Audience) {
		return roster.Reachable(t.Audience), nil
	}
	agent, err := directory.AgentByID(tx, t.AgentID)
	if err != nil {
		return t.Audience, err
	}
	people, err := directory.Address(tx, agent, nil)
	return roster.Reachable(t.Audience.With(people)), err
}

func readdress(tx *store.Tx, t task.Task, audience directory.Audience) error {
	share := func(tx *store.Tx, id string) error { return files.Share(tx, id, audience) }
	if err := store.Each(tx, share, store.Value[string], selectIDsOfTask, t.ID); err != nil {
		return err
	}
	return t.Readdress(tx, audience)
}

// CancelAll ends the tasks of an agent that is being removed, once its requests are withdrawn.
// Its runs are not told to stop, since their runners can no longer hear that.
func CancelAll(tx *store.Tx, agent directory.Agent) error {
	return task.EachOpenOf(tx, agent.ID, func(tx *store.Tx, t task.Task) error {
		if err := t.MarkAgentRemoved(tx); err != nil {
			return err
		}
		return end(tx, t, task.Cancelled, directory.Admin())
	})
}
