package steering

import (
	"fmt"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

// mailboxPage bounds one read. The rest follows once these are acknowledged.
const mailboxPage = 100

type boxSize struct {
	all, fromPeople int
	last            int64
}

func mailboxSize(tx *store.Tx, taskID string) (boxSize, error) {
	columns := func(s *boxSize) []any { return []any{&s.all, &s.fromPeople, &s.last} }
	size, _, err := store.One(tx, columns, countMailbox, taskID)
	return size, err
}

// Mailbox returns one of an agent's tasks and the oldest messages that it has not acknowledged.
func Mailbox(tx *store.Tx, agent directory.Agent, id string) (t task.Task, messages []Message, err error) {
	t, err = task.Get(tx, directory.Caller{Agent: &agent}, id)
	if err != nil {
		return t, nil, err
	}
	messages, err = store.All(tx, messageColumns, selectMailbox, id, mailboxPage)
	// Order is kept, so a message whose files are still on their way holds back those after it.
	for i, m := range messages {
		if len(m.Incoming) > 0 {
			return t, messages[:i], nil
		}
	}
	return t, messages, err
}

// Acknowledge takes messages out of the mailbox, and turns their receipts to
// read. Repeating it changes nothing.
func Acknowledge(tx *store.Tx, agent directory.Agent, id string, messageIDs []string) (task.Task, error) {
	if len(messageIDs) > maxUnread {
		return task.Task{}, fault.Invalid("ids", "has %d ids; the limit is %d", len(messageIDs), maxUnread)
	}
	t, err := task.Heartbeat(tx, agent, id)
	if err != nil {
		return t, err
	}
	for i, messageID := range messageIDs {
		m, err := findMessage(tx, messageID)
		switch {
		case err != nil && !fault.Is(err, fault.NotFound):
			return t, err
		case err == nil && m.TaskID == id && (m.Reason == replaced || m.Reason == withdrawn):
			if err := readAfterAll(tx, t, m, agent.Actor()); err != nil {
				return t, err
			}
			continue
		case err != nil || m.TaskID != id || !m.accepted() || len(m.Incoming) > 0:
			return t, fault.Invalid(fmt.Sprintf("ids[%d]", i), "is not a message from this task's mailbox")
		case m.Status != Queued:
			continue // once the task has ended, it is too late to act on the message
		}
		m.Status, m.ReadAt = Read, tx.Now()
		if err := dequeue(tx, t, m, agent.Actor()); err != nil {
			return t, err
		}
	}
	return t, nil
}

// dequeue removes a message from the mailbox, with its new status.
func dequeue(tx *store.Tx, t task.Task, m Message, by store.Actor) error {
	if err := tx.Exec(deleteMail, m.ID); err != nil {
		return err
	}
	// A task's message has one audit row, which was written when it was sent.
	if err := m.save(tx); err != nil || m.FromTask != "" {
		return err
	}
	return m.record(tx, t.Event("", "", by))
}

// markAllUnread reports all that is left in the mailbox of a task that has ended as never read.
func markAllUnread(tx *store.Tx, t task.Task, by store.Actor) error {
	markUnread := func(tx *store.Tx, m Message) error {
		m.Status, m.Reason, m.Incoming = Unread, targetFinished, nil
		return dequeue(tx, t, m, by)
	}
	return store.Each(tx, markUnread, messageColumns, selectMailbox, t.ID, maxUnread)
}
