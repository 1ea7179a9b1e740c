package task

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Find returns a task, whoever asks. The caller must check who may see it.
func Find(tx *store.Tx, id string) (Task, bool, error) {
	if ids.Kind(id) != Kind {
		return Task{}, false, nil
	}
	return store.One(tx, columns, selectTask, id)
}

// Get returns a task that the caller may see. Any other does not exist.
func Get(tx *store.Tx, who directory.Caller, id string) (Task, error) {
	t, found, err := Find(tx, id)
	if err == nil && (!found || !who.Sees(t.Workspace, t.AgentID, t.Audience)) {
		return Task{}, errNotFound
	}
	return t, err
}

// Admitted returns a task on which the person may act from the room, or from the inbox if that is zero.
func Admitted(tx *store.Tx, who directory.Person, from directory.Room, id string) (Task, error) {
	t, found, err := Find(tx, id)
	if err == nil && (!found || t.Workspace != who.Workspace || !t.Audience.Admits(who, from)) {
		return Task{}, errNotFound
	}
	return t, err
}

// List returns the caller's tasks, newest first, and the cursor of the next page
// if there is one. State and cursor may be empty.
func List(tx *store.Tx, who directory.Caller, state State, cursor string, limit int) ([]Task, string, error) {
	below, ok := ids.Below(Kind, cursor)
	if !ok {
		return nil, "", fault.BadCursor()
	}
	query, args := ofAgent, []any{who.ID(), below, limit + 1, state}
	if who.Person != nil {
		byID, byRole := who.Person.Members()
		query, args = ofPerson, []any{who.Workspace(), below, limit + 1, state, byID, byRole}
	}
	tasks, err := store.All(tx, columns, query, args...)
	if len(tasks) > limit {
		return tasks[:limit], tasks[limit-1].ID, err
	}
	return tasks, "", err
}

// Live returns the newest tasks that a room can steer: a project room's own, or
// else all of the person's. It leaves out children, and those that are stopping or silent.
func Live(tx *store.Tx, who directory.Person, room directory.Room, limit int) ([]Task, error) {
	if room.Project != "" {
		return store.All(tx, columns, liveInRoom, room.Workspace, limit, room.Project)
	}
	byID, byRole := who.Members()
	return store.All(tx, columns, liveOfPerson, who.Workspace, limit, byID, byRole)
}

// Children returns some of a task's children: those that still run first, and then the newest.
func Children(tx *store.Tx, id string, limit int) ([]Task, error) {
	return store.All(tx, columns, selectChildren, id, limit)
}

// WithDescendants returns the task, followed by all below it.
func (t Task) WithDescendants(tx *store.Tx) ([]Task, error) {
	tree := []Task{t}
	for i := 0; i < len(tree); i++ {
		children, err := store.All(tx, columns, selectBelow, tree[i].ID)
		if err != nil {
			return nil, err
		}
		tree = append(tree, children...)
	}
	return tree, nil
}

// OldestHeartbeat returns the earliest HeardAt of any task, or zero if all have ended or gone silent.
func OldestHeartbeat(tx *store.Tx) (time.Time, error) {
	return store.Scalar[time.Time](tx, selectOldestHeartbeat)
}

// EachHeardBy calls do with open tasks whose last heartbeat was no later than the time.
func EachHeardBy(tx *store.Tx, at time.Time, limit int, do func(*store.Tx, Task) error) error {
	return store.Each(tx, do, columns, selectHeardBy, at, limit)
}
