package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// TaskState is where a task stands.
type TaskState string

// The states of a task.
const (
	TaskActive TaskState = "active"
	TaskSealed TaskState = "sealed"
	// TaskCancelling means that a person has pressed Stop. The agent should wind up, and call FinishTask.
	TaskCancelling TaskState = "cancelling"
	TaskFinished   TaskState = "finished"
	TaskCancelled  TaskState = "cancelled"
)

// NewTask describes a piece of an agent's work. Only Title is required.
type NewTask struct {
	Title     string `json:"title" doc:"Up to 200 characters."`
	ParentID  string `json:"parent_id,omitempty" doc:"One of the agent's own tasks, on whose card this one shows."`
	Room      string `json:"room,omitempty" doc:"A project room. The default is the private chats of the agent's owner."`
	Mode      string `json:"mode,omitempty" enum:"work,planning"`
	Quiet     bool   `json:"quiet,omitempty" doc:"Its card notifies nobody until its person is away, or another of its cards goes to chat."`
	Thread    bool   `json:"thread,omitempty" doc:"Its cards go in a thread or topic of their own, where the chat has those."`
	Renewable bool   `json:"renewable,omitempty" doc:"The chat command /new reaches it, as a message that starts with /new."`
}

// Task is a task as it is now.
type Task struct {
	ID         string    `json:"id"`
	State      TaskState `json:"state" doc:"active, sealed, cancelling, finished or cancelled."`
	Generation int64     `json:"generation" doc:"Counts the messages from people that it has accepted."`
	Silent     bool      `json:"silent,omitempty" doc:"It counts as closed until its agent is heard from again."`
	Away       bool      `json:"away,omitempty" doc:"Someone in its audience has left their desk."`
	Agent      string    `json:"agent"`
	Title      string    `json:"title"`
	ParentID   string    `json:"parent_id,omitempty"`
	Room       string    `json:"room,omitempty"`
	Mode       string    `json:"mode"`
	Latest     string    `json:"latest,omitempty" doc:"The line that its card shows."`
	CreatedAt  time.Time `json:"created_at"`
	EndedAt    time.Time `json:"ended_at,omitzero"`
}

// NewUpdate is what an agent has to say about its task.
type NewUpdate struct {
	Text  string `json:"text" doc:"Markdown, up to 32,000 characters. One short line goes on the task's card; anything longer is also posted."`
	Post  bool   `json:"post,omitempty" doc:"Post even a short line, so that the person is notified."`
	Quiet bool   `json:"quiet,omitempty" doc:"Post nothing: the card shows the first line, and the inbox all of it."`
	Title string `json:"title,omitempty" doc:"A new title for the task. A thread that it already has keeps its name."`
}

// Finish says how a task ends.
type Finish struct {
	Summary string `json:"summary,omitempty" doc:"A last update."`
	Force   bool   `json:"force,omitempty" doc:"Finish past unread messages, whose receipts then say that they were never read."`
}

// NewMessage is something to say to a task.
type NewMessage struct {
	Text        string   `json:"text" required:"false" doc:"Up to 32,000 characters."`
	Attachments []string `json:"attachments,omitempty" doc:"For a person: up to 10 ids from POST /v1/attachments."`
	FromTask    string   `json:"from_task,omitempty" doc:"For an agent: its own task that speaks."`
	SourceID    string   `json:"source_id,omitempty" doc:"Where the text came from. The same text from the same source is taken once."`
}

// Receipt says what has become of a message.
type Receipt struct {
	ID          string       `json:"id"`
	Status      string       `json:"status" doc:"queued, read or unread; or, if it was refused, rejected or needs_manual_target."`
	Reason      string       `json:"reason,omitempty" doc:"Why it was refused or never read, such as target_finished."`
	Detail      string       `json:"detail,omitempty" doc:"The reason in plain words."`
	FailedFiles []FailedFile `json:"failed_files,omitempty"`
	Relays      []Relay      `json:"relays,omitempty" doc:"The messages in which its task has passed it on."`

	PossiblyRead bool `json:"possibly_read,omitempty" doc:"It may have been read before the gateway was restored from a backup."`
}

// Accepted reports whether the message is in the mailbox or has been read.
func (r Receipt) Accepted() bool { return r.Status == "queued" || r.Status == "read" }

// FailedFile is a file from a chat that could not be fetched.
type FailedFile struct {
	Name  string `json:"name"`
	Cause string `json:"cause"`
}

// Relay is a message in which a task has passed a person's message on.
type Relay struct {
	ID     string `json:"id"`
	TaskID string `json:"task_id,omitempty"`
	Status string `json:"status"`
}

// Mailbox holds the oldest messages that a task has not acknowledged.
type Mailbox struct {
	State      TaskState `json:"state"`
	Generation int64     `json:"generation"`
	Away       bool      `json:"away,omitempty" doc:"Someone in the task's audience has left their desk."`
	Items      []Message `json:"items"`
	Rules      *RuleSet  `json:"rules,omitempty" doc:"With known_rules: the agent's rules, unless they are of that version."`
}

// Message is an item in a mailbox.
type Message struct {
	ID          string       `json:"id"`
	Issuer      string       `json:"issuer" doc:"owner for a person's message, task for another task's. Only the first carries a person's authority."`
	From        string       `json:"from" doc:"The name of the person or agent."`
	FromTask    string       `json:"from_task,omitempty"`
	Text        string       `json:"text" doc:"All its words. A line in square brackets introduces a correction, a voice note's text, or quoted and forwarded words. Each line of the last starts with >, and is not the sender's instruction."`
	Corrects    string       `json:"corrects,omitempty" doc:"The id of an earlier message that the task has had, and that its sender has edited into this one."`
	Attachments []Attachment `json:"attachments"`
	FailedFiles []FailedFile `json:"failed_files,omitempty"`
	CreatedAt   time.Time    `json:"created_at"`

	PossiblyRead bool `json:"possibly_read,omitempty" doc:"It may have been read before the gateway was restored from a backup."`
}

// FromPerson reports whether the message carries a person's authority, which another task's does not.
func (m Message) FromPerson() bool { return m.Issuer == "owner" }

// Acknowledgement names the messages that an agent has taken in.
type Acknowledgement struct {
	IDs []string `json:"ids"`
}

// Seal names the generation that an agent has read.
type Seal struct {
	Generation int64 `json:"generation"`
}

func taskPath(id string) string { return "/v1/tasks/" + segment(id) }

// StartTask makes a task, and shows its card.
func (c *Client) StartTask(ctx context.Context, t NewTask, idempotencyKey string) (Task, error) {
	return post[Task](ctx, c, "/v1/tasks", t, idempotencyKey)
}

// GetTask returns a task as it is now.
func (c *Client) GetTask(ctx context.Context, id string) (Task, error) {
	return get[Task](ctx, c, taskPath(id))
}

// ListTasks returns a page of tasks, newest first. State and cursor may be empty.
func (c *Client) ListTasks(ctx context.Context, state TaskState, cursor string) (Page[Task], error) {
	query := url.Values{"state": {string(state)}, "cursor": {cursor}}
	return get[Page[Task]](ctx, c, "/v1/tasks?"+query.Encode())
}

// UpdateTask reports progress.
func (c *Client) UpdateTask(ctx context.Context, id string, u NewUpdate, idempotencyKey string) (Task, error) {
	return post[Task](ctx, c, taskPath(id)+"/updates", u, idempotencyKey)
}

// Mailbox returns a task's unacknowledged messages. If there are none, it waits
// up to the given time for one, or for the task to be stopped.
func (c *Client) Mailbox(ctx context.Context, id string, wait time.Duration) (Mailbox, error) {
	return c.mailbox(ctx, id, wait, "")
}

// MailboxWhileAway is Mailbox, but waits only while someone in the task's audience is away.
func (c *Client) MailboxWhileAway(ctx context.Context, id string, wait time.Duration) (Mailbox, error) {
	return c.mailbox(ctx, id, wait, "&while_away=true")
}

func (c *Client) mailbox(ctx context.Context, id string, wait time.Duration, condition string) (Mailbox, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+pollSlack)
	defer cancel()
	return get[Mailbox](ctx, c, fmt.Sprintf("%s/mailbox?wait=%.3f%s", taskPath(id), wait.Seconds(), condition))
}

// Acknowledge takes messages out of the mailbox, and tells their senders that they were read.
func (c *Client) Acknowledge(ctx context.Context, id string, messageIDs ...string) (Task, error) {
	return post[Task](ctx, c, taskPath(id)+"/mailbox/ack", Acknowledgement{IDs: append([]string{}, messageIDs...)}, "")
}

// SealTask closes the mailbox at the generation that was read, before a last step that must not be overtaken.
func (c *Client) SealTask(ctx context.Context, id string, generation int64) (Task, error) {
	return post[Task](ctx, c, taskPath(id)+"/seal", Seal{Generation: generation}, "")
}

// ReopenTask undoes SealTask.
func (c *Client) ReopenTask(ctx context.Context, id string) (Task, error) {
	return call[Task](ctx, c, http.MethodPost, taskPath(id)+"/reopen")
}

// FinishTask ends a task. It is refused with the code unread_messages while a person's message waits.
func (c *Client) FinishTask(ctx context.Context, id string, f Finish) (Task, error) {
	return post[Task](ctx, c, taskPath(id)+"/finish", f, "")
}

// CancelTask stops a task, and withdraws its pending requests.
func (c *Client) CancelTask(ctx context.Context, id string) (Task, error) {
	return call[Task](ctx, c, http.MethodPost, taskPath(id)+"/cancel")
}

// Send gives a message to a task. A refusal is a Receipt, not an error.
func (c *Client) Send(ctx context.Context, id string, m NewMessage, idempotencyKey string) (Receipt, error) {
	return post[Receipt](ctx, c, taskPath(id)+"/messages", m, idempotencyKey)
}

// GetReceipt returns a message's receipt as it is now.
func (c *Client) GetReceipt(ctx context.Context, id, messageID string) (Receipt, error) {
	return get[Receipt](ctx, c, taskPath(id)+"/messages/"+segment(messageID))
}
