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
	roots, err := task.OpenRoots(tx, roster.Workspace)
	if err != nil {
		return err
	}
	for _, root := range roots {
		audience, err := nextAudience(tx, root, roster)
		if err != nil {
			return err
		}
		if audience.Equal(root.Audience) {
			continue
		}
		_, err = eachOf(tx, root, func(t task.Task) error { return readdress(tx, t, audience) })
		if err != nil {
			return err
		}
	}
	return nil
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
	open, err := task.OpenOf(tx, agent.ID)
	for _, t := range open {
		if err := t.MarkAgentRemoved(tx); err != nil {
			return err
		}
		if err := end(tx, t, task.Cancelled, directory.Admin()); err != nil {
			return err
		}
	}
	return err
}
