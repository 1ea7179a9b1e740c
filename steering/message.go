package steering

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const (
	messageKind = "msg"
	maxText     = 32_000
	maxUnread   = 1000
)

// Status is what has become of a message.
type Status string

// The statuses of a message. The last two are refusals.
const (
	Queued      Status = "queued"
	Read        Status = "read"
	Unread      Status = "unread"
	Rejected    Status = "rejected"
	NeedsTarget Status = "needs_manual_target"
)

// Reason says why a message was refused, or never read.
type Reason string

// The reasons that have the status NeedsTarget, in the order in which they are checked.
const (
	targetUnknown      Reason = "target_unknown"
	subagentTarget     Reason = "subagent_target"
	unrelatedWork      Reason = "unrelated_work"
	roomMismatch       Reason = "room_mismatch"
	targetFinished     Reason = "target_finished"
	targetClosed       Reason = "target_closed"
	fenceSealed        Reason = "fence_sealed"
	mailboxWriteFailed Reason = "mailbox_write_failed"
	severalTasks       Reason = "several_tasks"
)

// The reasons that have the status Rejected: sending the message elsewhere would not help.
const (
	cancelPending Reason = "cancel_pending"
	emptyMessage  Reason = "empty_message"
	textTooLong   Reason = "text_too_long"
	tooManyFiles  Reason = "too_many_files"
	mailboxFull   Reason = "mailbox_full"
	filesFailed   Reason = "files_failed"
	discarded     Reason = "discarded"
	replaced      Reason = "replaced"
	withdrawn     Reason = "withdrawn"
)

func (r Reason) status() Status {
	switch r {
	case cancelPending, emptyMessage, textTooLong, tooManyFiles, mailboxFull, filesFailed, discarded,
		replaced, withdrawn:
		return Rejected
	}
	return NeedsTarget
}

// Message is something said to a task, and its receipt.
type Message struct {
	ID        string
	Workspace string
	TaskID    string
	// SenderID and SenderName are a person's or, with FromTask, an agent's.
	SenderID   string
	SenderName string
	FromTask   string
	Via        string
	Text       string
	CreatedAt  time.Time

	Status Status
	Reason Reason
	ReadAt time.Time
	Extras

	roomID string
	// sourceID is the person's message that a task has passed on.
	sourceID  string
	sourceKey string
	// place, if set, is the position in the mailbox that it takes over from the message that it replaces.
	place int64
}

// Extras is the part of a message that is stored as JSON.
type Extras struct {
	Attachments []files.Attachment `json:"attachments,omitempty"`
	// Incoming are files that are still on the platform, and Failed those that could not be had.
	Incoming []mediation.IncomingFile `json:"incoming,omitempty"`
	Failed   []FailedFile             `json:"failed,omitempty"`
	// Offered are the tasks between which the sender must choose: for the text or, with Stop, to stop.
	Offered []string `json:"offered,omitempty"`
	Stop    bool     `json:"stop,omitempty"`
	// More says that there were too many to offer them all.
	More bool `json:"more,omitempty"`
	// PossiblyRead says that it was waiting in a backup, so the agent may have had it before the restore.
	PossiblyRead bool `json:"possibly_read,omitempty"`

	// Posted says that it is a message in a chat, and LeftOut names what of that could not be passed on.
	Posted  bool     `json:"posted,omitempty"`
	LeftOut []string `json:"left_out,omitempty"`
	// Quotes are the words of others that came with it.
	Quotes []mediation.Quote `json:"quotes,omitempty"`
	// Heard has an entry for each voice note among the Attachments.
	Heard []Transcript `json:"heard,omitempty"`
	// Corrects is set if it is the edit of a message that the agent has had.
	Corrects *Correction `json:"corrects,omitempty"`
	// ReplacedBy is the message that an edit made of it.
	ReplacedBy string `json:"replaced_by,omitempty"`
}

// FailedFile is a file that did not reach the agent.
type FailedFile struct {
	Name  string `json:"name"`
	Cause string `json:"cause"`
}

func messageColumns(m *Message) []any {
	return []any{&m.ID, &m.Workspace, &m.TaskID, &m.SenderID, &m.SenderName, &m.FromTask, &m.Via, &m.roomID,
		&m.sourceID, &m.sourceKey, store.Text{Of: &m.Text}, &m.CreatedAt, &m.Status, &m.Reason, &m.ReadAt,
		store.JSON[Extras]{Of: &m.Extras}}
}

func (m Message) accepted() bool { return m.Status == Queued || m.Status == Read || m.Status == Unread }

func (m *Message) refuse(why Reason) {
	m.Status, m.Reason, m.Attachments, m.Incoming = why.status(), why, nil, nil
}

// save stores the message, and has its receipt redrawn, and that of the message which it passes on.
func (m Message) save(tx *store.Tx) error {
	err := tx.Exec(saveMessage, store.Values(messageColumns(&m))...)
	if err == nil && m.sourceID != "" {
		err = mediation.Touch(tx, m.sourceID)
	}
	if err != nil || m.roomID == "" {
		return err
	}
	return mediation.Touch(tx, m.ID)
}

// record logs a change in the receipt. It never holds the text.
func (m Message) record(tx *store.Tx, e store.Event) error {
	e.Subject, e.Type = m.ID, store.MessageRefused
	if m.accepted() {
		e.Type = store.EventType("message." + m.Status)
	}
	return store.Record(tx, e, struct {
		TaskID   string `json:"task_id,omitempty"`
		FromTask string `json:"from_task,omitempty"`
		Status   Status `json:"status"`
		Reason   Reason `json:"reason,omitempty"`
	}{m.TaskID, m.FromTask, m.Status, m.Reason})
}

var errNoMessage = fault.New(fault.NotFound, "message not found")

func findMessage(tx *store.Tx, id string) (Message, error) {
	if ids.Kind(id) != messageKind {
		return Message{}, errNoMessage
	}
	return store.Need(tx, errNoMessage, messageColumns, selectMessage, id)
}

// Receipt is a message as it stands now.
type Receipt struct {
	Message
	// Relays are the messages in which its task has passed it on.
	Relays []Message
	target task.Task
}

// maxRelays bounds a receipt.
const maxRelays = 10

func receiptOf(tx *store.Tx, m Message) (r Receipt, err error) {
	r.Message = m
	if !m.accepted() {
		return r, nil
	}
	if r.target, err = task.Load(tx, m.TaskID); err != nil {
		return r, err
	}
	// It stays in the mailbox, in case the agent comes back.
	if m.Status == Queued && r.target.Silent() {
		r.Status, r.Reason = Unread, targetClosed
	}
	r.Relays, err = store.All(tx, messageColumns, selectRelays, m.ID, m.TaskID, maxRelays)
	return r, err
}

// GetReceipt returns a message's receipt to its sender and, if it was accepted, to whoever sees its task.
func GetReceipt(tx *store.Tx, who directory.Caller, taskID, id string) (Receipt, error) {
	m, err := findMessage(tx, id)
	if err != nil {
		return Receipt{}, err
	}
	r, err := receiptOf(tx, m)
	sees := m.SenderID == who.ID() || m.accepted() && who.Sees(m.Workspace, r.target.AgentID, r.target.Audience)
	if err == nil && (!sees || m.TaskID != "" && m.TaskID != taskID) {
		return Receipt{}, errNoMessage
	}
	return r, err
}

// Receipts returns the latest messages of a task that the person sees, newest first.
func Receipts(tx *store.Tx, t task.Task, who directory.Person, limit int) ([]Receipt, error) {
	messages, err := store.All(tx, messageColumns, selectOfTask, t.ID, who.ID, limit)
	all := make([]Receipt, len(messages))
	for i := 0; err == nil && i < len(messages); i++ {
		all[i], err = receiptOf(tx, messages[i])
	}
	return all, err
}
