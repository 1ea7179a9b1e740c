package steering

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

const maxSourceID = 240

// sender is a person, in a room or in none, or else a task.
type sender struct {
	person *directory.Person
	room   directory.Room
	task   task.Task
	actor  store.Actor
}

// event returns an event that only the sender's side sees, for a message that its target must not hear of.
func (s sender) event() store.Event {
	if s.person == nil {
		return s.task.Event("", "", s.actor)
	}
	return store.Event{Workspace: s.person.Workspace, Audience: directory.Only(*s.person).String(), Actor: s.actor}
}

func (s sender) newMessage(tx *store.Tx, text string) Message {
	return Message{
		ID: ids.New(messageKind), Workspace: s.event().Workspace, SenderID: s.actor.ID, SenderName: s.actor.Name,
		FromTask: s.task.ID, Via: s.actor.Via, roomID: s.room.ID, Text: text, CreatedAt: tx.Now(),
	}
}

// Draft is a message as the API takes it.
type Draft struct {
	Text        string
	Attachments []string
	// FromTask is an agent's own task. A person has none.
	FromTask string
	// SourceID names where the text came from, so that it is taken once. If it is
	// a person's message to FromTask, that one's receipt says that it was passed on.
	SourceID string
}

// Send gives a message to a task. A refusal is a receipt too: an error means
// that the call itself was wrong. It reports false for a repeat.
func (s *Service) Send(
	tx *store.Tx, who directory.Caller, taskID string, d Draft, idempotencyKey string,
) (Receipt, bool, error) {
	from, attachments, err := checkDraft(tx, who, d)
	if err != nil {
		return Receipt{}, false, err
	}
	m := from.newMessage(tx, d.Text)
	m.Attachments = attachments
	parts := append([]string{who.ID(), taskID, d.FromTask, d.SourceID, d.Text}, d.Attachments...)
	content := store.Fingerprint(parts...)
	key := store.Key{
		Workspace: m.Workspace, Caller: who.ID(), Route: "messages", Value: idempotencyKey, Fingerprint: content,
	}
	if d.SourceID != "" {
		m.sourceKey = content
	}
	earlier, found, err := repeated(tx, key, m.sourceKey)
	if found {
		m = earlier
	} else if err == nil {
		err = s.sendNew(tx, from, &m, taskID, d.SourceID)
	}
	// A refusal uses up no key: the same call may pass once its cause has.
	if err == nil && !found && m.accepted() {
		err = key.Remember(tx, m.ID)
	}
	if err != nil {
		return Receipt{}, false, err
	}
	receipt, err := receiptOf(tx, m)
	return receipt, !found, err
}

// LogRefusal leaves the audit row of a task's message that Send refused with an
// error. It needs a transaction of its own, since that error undoes Send's.
func LogRefusal(tx *store.Tx, agent directory.Agent, fromTask, taskID string, why fault.Code) error {
	from, found, err := task.Find(tx, fromTask)
	if err != nil || !found || from.AgentID != agent.ID {
		return err // it was no task's message
	}
	m := Message{ID: ids.New(messageKind), FromTask: from.ID, Status: Rejected, Reason: Reason(why)}
	if ids.Kind(taskID) == task.Kind {
		m.TaskID = taskID
	}
	err = m.record(tx, from.Event("", "", agent.Actor()))
	tx.ChargeTo(from.ID) // the message is not kept, so retention would never come to it
	return err
}

func checkDraft(tx *store.Tx, who directory.Caller, d Draft) (from sender, attachments []files.Attachment, err error) {
	var problems fault.Fields
	problems.Length("text", d.Text, maxText)
	problems.Length("source_id", d.SourceID, maxSourceID)
	switch {
	case who.Person != nil && d.FromTask != "":
		problems.Add("from_task", "is for agents; a person speaks for themselves")
	case who.Agent != nil && d.FromTask == "":
		return from, nil, fault.New(fault.Forbidden,
			"an agent cannot speak as a person; give one of its own tasks as from_task")
	case who.Agent != nil && len(d.Attachments) > 0:
		problems.Add("attachments", "a task's message cannot have any")
	}
	if err := problems.Err(); err != nil {
		return from, nil, err
	}
	if who.Person != nil {
		attachments, err = files.Uploaded(tx, who, d.Attachments)
		return sender{person: who.Person, actor: who.Person.Actor("api")}, attachments, err
	}
	from.actor = who.Agent.Actor()
	if from.task, err = task.Heartbeat(tx, *who.Agent, d.FromTask); err != nil {
		return from, nil, fault.InField("from_task", err)
	}
	return from, nil, from.task.CheckOpen()
}

func repeated(tx *store.Tx, key store.Key, sourceKey string) (Message, bool, error) {
	id, err := key.Recall(tx)
	switch {
	case err != nil:
		return Message{}, false, err
	case id != "":
		return store.One(tx, messageColumns, selectMessage, id)
	case sourceKey == "":
		return Message{}, false, nil
	}
	return store.One(tx, messageColumns, selectBySource, sourceKey)
}

func (s *Service) sendNew(tx *store.Tx, from sender, m *Message, taskID, sourceID string) error {
	source, err := findMessage(tx, sourceID)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	if from.person == nil && source.accepted() && source.FromTask == "" && source.TaskID == from.task.ID {
		m.sourceID = source.ID
	}
	if err := s.route(tx, from, m, taskID); err != nil || m.Reason != mailboxFull {
		return err
	}
	return fault.New(fault.LimitExceeded, "%s", mailboxFull.Explain())
}

// route puts a message in a task's mailbox or refuses it, and stores and logs either.
func (s *Service) route(tx *store.Tx, from sender, m *Message, taskID string) error {
	if ids.Kind(taskID) == task.Kind {
		m.TaskID = taskID
	}
	var why Reason
	accepted := *m
	err := tx.Attempt(func() error {
		target, found, err := task.Find(tx, taskID)
		if err == nil {
			why, err = whyBlocked(tx, from, target, found)
		}
		// What is in a mailbox stays there while its task is silent or stopping, and so does its replacement.
		if m.place != 0 && (why == targetClosed || why == cancelPending) {
			why = ""
		}
		if why == "" {
			why = m.whyInvalid()
		}
		if err != nil || why != "" {
			return err
		}
		why, err = enqueue(tx, from, &accepted, target)
		return err
	})
	if fault.Is(err, fault.LimitExceeded) {
		return err
	}
	if err != nil {
		s.opts.Logger.Error("cannot put a message in its mailbox", "message", m.ID, "error", err)
		why = mailboxWriteFailed
	}
	if why == "" {
		*m = accepted
		return nil
	}
	if err := files.Discard(tx, m.Attachments); err != nil {
		return err
	}
	m.refuse(why)
	if why == targetUnknown {
		m.TaskID = "" // it may be somebody else's
	}
	if err := m.save(tx); err != nil {
		return err
	}
	return m.record(tx, from.event())
}

// whyBlocked returns why the sender cannot steer the target now, if they cannot.
func whyBlocked(tx *store.Tx, from sender, target task.Task, found bool) (_ Reason, err error) {
	// To an outsider a task does not exist, so they do not learn that it is stopping.
	outsider := from.person != nil && !target.Audience.Admits(*from.person, from.room)
	if !found || target.Workspace != from.event().Workspace || outsider {
		return targetUnknown, nil
	}
	related := true
	switch {
	case from.person != nil:
	case from.task.Room != "":
		related = from.task.Room == target.Room
	case from.task.AgentID != target.AgentID:
		related, err = from.task.Audience.Overlaps(tx, target.Workspace, target.Audience)
	}
	switch {
	case target.State == task.Cancelling:
		return cancelPending, err
	case target.ParentID != "" && target.ParentID != from.task.ID:
		return subagentTarget, err
	case !related:
		return unrelatedWork, err
	case from.room.Project != "" && from.room.Project != target.Room:
		return roomMismatch, err
	case target.Ended():
		return targetFinished, err
	case target.Silent():
		return targetClosed, err
	case target.State == task.Sealed:
		return fenceSealed, err
	}
	return "", err
}

// whyInvalid returns why no task could take the message, if none could.
func (m Message) whyInvalid() Reason {
	count := len(m.Attachments) + len(m.Incoming)
	switch {
	case count == 0 && !m.hasWords():
		return emptyMessage
	case m.length() > maxText:
		return textTooLong
	case count > files.MaxCount:
		return tooManyFiles
	}
	return ""
}

func enqueue(tx *store.Tx, from sender, m *Message, target task.Task) (Reason, error) {
	box, err := mailboxSize(tx, target.ID)
	if err != nil || box.all >= maxUnread {
		return mailboxFull, err
	}
	m.Status, m.Reason = Queued, ""
	if err := m.save(tx); err != nil {
		return "", err
	}
	if m.place == 0 {
		m.place = box.last + 1
	}
	fetching := len(m.Incoming) > 0
	err = tx.Exec(insertMail, m.ID, m.Workspace, target.ID, m.place, from.person != nil, fetching)
	if err != nil {
		return "", err
	}
	if err := files.Use(tx, m.Attachments, m.ID, m.Workspace, target.AgentID, target.Audience); err != nil {
		return "", err
	}
	if from.person != nil {
		target.Generation++
		if err := target.Save(tx); err != nil {
			return "", err
		}
	}
	tx.Notify(task.Topic(target.ID))
	if fetching {
		tx.Notify(fetchTopic)
	}
	return "", m.record(tx, target.Event("", "", from.actor))
}
