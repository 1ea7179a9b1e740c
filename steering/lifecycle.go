package steering

import (
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

// Seal closes a task's mailbox, provided that its agent has read all that people have said.
func Seal(tx *store.Tx, agent directory.Agent, id string, generation int64) (task.Task, error) {
	t, err := task.Heartbeat(tx, agent, id)
	if err == nil {
		err = t.CheckOpen()
	}
	if err == nil {
		err = checkAllRead(tx, t)
	}
	switch {
	case err != nil:
		return t, err
	case generation != t.Generation:
		return t, fault.New(fault.StaleGeneration,
			"the task is at generation %d, not %d; read its mailbox again", t.Generation, generation)
	case t.State == task.Sealed:
		return t, nil
	}
	t.State = task.Sealed
	return t, t.Change(tx, store.TaskSealed, agent.Actor())
}

func checkAllRead(tx *store.Tx, t task.Task) error {
	box, err := mailboxSize(tx, t.ID)
	if err == nil && box.fromPeople > 0 {
		err = fault.New(fault.UnreadMessages,
			"the task has unread messages from a person (%d); read and acknowledge them first", box.fromPeople)
	}
	return err
}

// Reopen lets a sealed task take messages again.
func Reopen(tx *store.Tx, agent directory.Agent, id string) (task.Task, error) {
	t, err := task.Heartbeat(tx, agent, id)
	if err != nil {
		return t, err
	}
	if t.State != task.Sealed {
		return t, t.CheckOpen()
	}
	t.State = task.Active
	return t, t.Change(tx, store.TaskReopened, agent.Actor())
}

// Finish ends a task and those below it. One that was stopped ends as cancelled.
// Repeating it changes nothing.
func Finish(tx *store.Tx, agent directory.Agent, id string, summary UpdateDraft, force bool) (task.Task, error) {
	t, err := task.Heartbeat(tx, agent, id)
	if err != nil || t.Ended() {
		return t, err
	}
	if !force && t.State != task.Cancelling {
		if err := checkAllRead(tx, t); err != nil {
			return t, err
		}
	}
	if summary.text != "" {
		if _, err := summary.add(tx, &t); err != nil {
			return t, err
		}
	}
	return eachOf(tx, t, func(t task.Task) error {
		if t.Ended() {
			return nil
		}
		if t.State == task.Cancelling {
			return end(tx, t, task.Cancelled, agent.Actor())
		}
		return end(tx, t, task.Finished, agent.Actor())
	})
}

// Cancel stops a task that the caller sees. Its own agent ends it at once.
func Cancel(tx *store.Tx, who directory.Caller, id string) (task.Task, error) {
	t, err := task.Get(tx, who, id)
	if err != nil {
		return t, err
	}
	return stop(tx, t, who.Actor())
}

// stop withdraws the requests of a task and those below it, and lets them make no more.
func stop(tx *store.Tx, t task.Task, by store.Actor) (task.Task, error) {
	switch t.State {
	case task.Finished:
		return t, t.CheckOpen()
	case task.Cancelled:
		return t, nil
	}
	return eachOf(tx, t, func(t task.Task) error {
		// A child that has finished may have left a request pending, or a command running.
		if err := consent.WithdrawTask(tx, t.ID, by); err != nil {
			return err
		}
		if err := runs.StopTask(tx, t.ID, by); err != nil || t.Ended() {
			return err
		}
		byPerson := by.Type == store.ActorPerson
		if byPerson && t.State == task.Cancelling {
			return nil
		}
		if byPerson {
			t.StoppedBy = by.Name
		}
		if !byPerson || t.Silent() {
			return end(tx, t, task.Cancelled, by)
		}
		t.State = task.Cancelling
		return t.Change(tx, store.TaskStopping, by)
	})
}

// eachOf changes a task and all below it, and returns the task as it is then.
func eachOf(tx *store.Tx, t task.Task, change func(task.Task) error) (task.Task, error) {
	tree, err := t.WithDescendants(tx)
	for i := 0; err == nil && i < len(tree); i++ {
		err = change(tree[i])
	}
	if err != nil {
		return t, err
	}
	return task.Load(tx, t.ID)
}

func end(tx *store.Tx, t task.Task, state task.State, by store.Actor) error {
	t.State, t.EndedAt, t.HeardAt = state, tx.Now(), time.Time{}
	if err := markAllUnread(tx, t, by); err != nil {
		return err
	}
	if err := runs.TaskEnded(tx, t.ID); err != nil {
		return err
	}
	if err := policy.EndTask(tx, t.ID, by); err != nil {
		return err
	}
	return t.Change(tx, store.EventType("task."+state), by)
}
