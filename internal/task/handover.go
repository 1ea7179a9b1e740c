package task

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

const (
	selectOpenRoots  = fromTasks + ` WHERE workspace_id = $1 AND ended_at IS NULL AND parent_id = '' ORDER BY id`
	updateAudience   = `UPDATE task SET audience = $2 WHERE id = $1`
	markAgentRemoved = `UPDATE task SET agent_removed = TRUE WHERE id = $1`
)

// EachOpenRoot calls do with a workspace's tasks that have not ended, but not with their children.
func EachOpenRoot(tx *store.Tx, workspace string, do func(*store.Tx, Task) error) error {
	return store.Each(tx, do, columns, selectOpenRoots, workspace)
}

// Readdress gives the task to another audience, and shows them its card. Its children need the same call.
func (t Task) Readdress(tx *store.Tx, audience directory.Audience) error {
	t.Audience = audience
	if err := tx.Exec(updateAudience, t.ID, audience); err != nil {
		return err
	}
	if err := audience.Reindex(tx, t.ID); err != nil {
		return err
	}
	if err := t.Change(tx, store.TaskHandedOver, directory.Gateway()); err != nil {
		return err
	}
	if t.ParentID != "" {
		return nil
	}
	return t.show(tx)
}

// MarkAgentRemoved stores why the task is about to be cancelled.
func (t *Task) MarkAgentRemoved(tx *store.Tx) error {
	t.AgentRemoved = true
	return tx.Exec(markAgentRemoved, t.ID)
}
