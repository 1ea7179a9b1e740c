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

type mail struct {
	id       string
	fetching bool
}

func mailColumns(m *mail) []any { return []any{&m.id, &m.fetching} }

type boxSize struct {
	all, fromPeople int
	last            int64
}

func measure(tx *store.Tx, taskID string) (boxSize, error) {
	size, _, err := store.One(tx, func(s *boxSize) []any { return []any{&s.all, &s.fromPeople, &s.last} }, countMailbox, taskID)
	return size, err
}

// Mailbox returns one of an agent's tasks and the oldest messages that it has not acknowledged.
func Mailbox(tx *store.Tx, agent directory.Agent, id string) (t task.Task, messages []Message, err error) {
	if t, err = task.Get(tx, directory.Caller{Agent: &agent}, id); err != nil {
		return t, nil, err
	}
	waiting, err := store.All(tx, mailColumns, selectMailbox, id, mailboxPage)
	if err != nil {
		return t, nil, err
	}
	for _, next := range waiting {
		if next.fetching {
			break
		}
		m, err := findMessage(tx, next.id)
		if err != nil {
			return t, nil, err
		}
		messages = append(messages, m)
	}
	return t, messages, nil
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
		case err != nil || m.TaskID != id || !m.accepted() || len(m.Incoming) > 0:
			return t, fault.Invalid(fmt.Sprintf("ids[%d]", i), "is not a message from this task's mailbox")
		case m.Status != Queued:
			continue // once the task has ended, it is too late to act on the message
		}
		m.Status, m.ReadAt = Read, tx.Now()
		if err := takeOut(tx, t, m, agent.Actor()); err != nil {
			return t, err
		}
	}
	return t, nil
}

// takeOut removes a message from the mailbox, with its new status.
func takeOut(tx *store.Tx, t task.Task, m Message, by store.Actor) error {
	if err := tx.Exec(deleteMail, m.ID); err != nil {
		return err
	}
	// A task's message has one audit row, which was written when it was sent.
	if err := m.save(tx); err != nil || m.FromTask != "" {
		return err
	}
	return m.record(tx, t.Event("", "", by))
}

// abandon reports all that is left in the mailbox of a task that has ended as never read.
func abandon(tx *store.Tx, t task.Task, by store.Actor) error {
	waiting, err := store.All(tx, mailColumns, selectMailbox, t.ID, maxUnread)
	if err != nil {
		return err
	}
	for _, next := range waiting {
		m, err := findMessage(tx, next.id)
		if err != nil {
			return err
		}
		m.Status, m.Reason, m.Incoming = Unread, targetFinished, nil
		if err := takeOut(tx, t, m, by); err != nil {
			return err
		}
	}
	return nil
}
