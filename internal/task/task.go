// Package task holds the state, the tree and the generation of agents' tasks.
//
// A task that has ended never changes again. One whose agent has been silent too
// long counts as closed until that agent is heard from again. A child belongs to
// its parent's agent and has its audience.
package task

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Kind is the prefix of a task's id.
const Kind = "tsk"

const (
	maxTitle = 200
	maxDepth = 8
)

// State is where a task stands.
type State string

// The states of a task.
const (
	Active State = "active"
	// Sealed is about to finish, and takes no more messages.
	Sealed State = "sealed"
	// Cancelling was stopped by a person, and waits for its agent to say that it has.
	Cancelling State = "cancelling"
	Finished   State = "finished"
	Cancelled  State = "cancelled"
)

var errNotFound = fault.New(fault.NotFound, "task not found")

// Task is one piece of an agent's work.
type Task struct {
	ID        string
	Workspace string
	AgentID   string
	AgentName string
	Audience  directory.Audience
	ParentID  string
	// RootID is the top of its tree, whose card stands for it.
	RootID string
	depth  int
	// Room is the project room that it is bound to, if any.
	Room string
	// Mode is "work" or "planning".
	Mode      string
	Title     string
	CreatedAt time.Time
	ChatOptions

	State State
	// Generation counts the messages from people that it has accepted.
	Generation int64
	// Latest is the line that its card shows.
	Latest string
	// StoppedBy names the person who stopped it.
	StoppedBy string
	// AgentRemoved says that it was cancelled because its agent was removed.
	AgentRemoved bool
	// HeardAt is zero once it has ended or gone silent.
	HeardAt     time.Time
	SilentSince time.Time
	EndedAt     time.Time
}

// ChatOptions says how a task behaves in chats.
type ChatOptions struct {
	// Quiet mutes its card, for as long as its person is at the desk and has not been asked anything.
	Quiet bool
	// Thread says that its cards go in a thread of their own.
	Thread bool
	// Renewable says that its agent takes the message "/new" to start afresh.
	Renewable bool
}

// Ended reports whether the task is finished or cancelled.
func (t Task) Ended() bool { return !t.EndedAt.IsZero() }

// Silent reports whether the task counts as closed because its agent has not been heard from.
func (t Task) Silent() bool { return !t.SilentSince.IsZero() && !t.Ended() }

func columns(t *Task) []any {
	return []any{&t.AgentRemoved,
		&t.ID, &t.Workspace, &t.AgentID, &t.AgentName, &t.Audience, &t.ParentID, &t.RootID, &t.depth, &t.Room, &t.Mode,
		store.Text{Of: &t.Title}, &t.CreatedAt, &t.State, &t.Generation, store.Text{Of: &t.Latest}, &t.StoppedBy,
		&t.HeardAt, &t.SilentSince, &t.EndedAt, &t.Quiet, &t.Thread, &t.Renewable}
}

// Topic changes with a task and with its mailbox.
func Topic(id string) store.Topic { return store.Topic{Kind: "task", Key: id} }

// SilenceTopic changes when a task starts or returns, so that its silence must be timed.
func SilenceTopic() store.Topic { return store.Topic{Kind: "task silence"} }

// Spec describes a task to start. Only Title is required.
type Spec struct {
	Title, ParentID, Room, Mode string
	ChatOptions
}

// Start makes a task and shows its card. Under an idempotency key that was used
// before it returns that task as it is now, and reports false.
func Start(tx *store.Tx, agent directory.Agent, spec Spec, idempotencyKey string) (t Task, created bool, err error) {
	var problems fault.Fields
	problems.Required("title", spec.Title, maxTitle)
	if spec.Mode != "" && spec.Mode != "work" && spec.Mode != "planning" {
		problems.Add("mode", "must be work or planning")
	}
	if err := problems.Err(); err != nil {
		return t, false, err
	}
	key := store.Key{
		Workspace: agent.Workspace, Caller: agent.ID, Route: "tasks", Value: idempotencyKey,
		Fingerprint: store.Fingerprint(spec.Title, spec.ParentID, spec.Room, spec.Mode),
	}
	earlier, err := key.Recall(tx)
	if err != nil {
		return t, false, err
	}
	if earlier != "" {
		t, err = Heartbeat(tx, agent, earlier)
		return t, false, err
	}
	t = Task{
		ID: ids.New(Kind), Workspace: agent.Workspace, AgentID: agent.ID, AgentName: agent.Name,
		Mode: cmp.Or(spec.Mode, "work"), Title: mask.Text(spec.Title), ChatOptions: spec.ChatOptions,
		State: Active, CreatedAt: tx.Now(), HeardAt: tx.Now(),
	}
	if err := t.place(tx, agent, spec); err != nil {
		return t, false, err
	}
	if t.Quiet {
		away, err := t.Away(tx)
		if err != nil {
			return t, false, err
		}
		t.Quiet = !away
	}
	err = tx.Exec(insertTask, store.Values(columns(&t))...)
	if err == nil {
		err = t.Audience.Index(tx, t.ID)
	}
	if err != nil {
		return t, false, err
	}
	tx.Notify(SilenceTopic())
	if err := t.record(tx, store.TaskStarted, agent.Actor()); err != nil {
		return t, false, err
	}
	if err := t.show(tx); err != nil {
		return t, false, err
	}
	return t, true, key.Remember(tx, t.ID)
}

// place gives a new task its tree, its room and its audience.
func (t *Task) place(tx *store.Tx, agent directory.Agent, spec Spec) (err error) {
	t.RootID = t.ID
	var to []string
	if spec.Room != "" {
		if t.Room, err = directory.FindProject(tx, agent.Workspace, spec.Room); err != nil {
			return fault.InField("room", err)
		}
		to = []string{directory.Room{Project: t.Room}.Name()}
	}
	if spec.ParentID == "" {
		t.Audience, err = directory.Address(tx, agent, to)
		return err
	}
	parent, err := Heartbeat(tx, agent, spec.ParentID)
	switch {
	case err != nil:
		return fault.InField("parent_id", err)
	case t.Room != "" && t.Room != parent.Room:
		return fault.Invalid("room", "a child task is in its parent's room")
	case parent.depth >= maxDepth:
		return fault.Invalid("parent_id", "tasks nest at most %d deep", maxDepth)
	case parent.Mode == "planning" && spec.Mode == "work":
		return fault.Invalid("mode", "a child of a planning task is a planning task")
	}
	t.ParentID, t.RootID, t.depth = parent.ID, parent.RootID, parent.depth+1
	t.Room, t.Audience, t.Mode = parent.Room, parent.Audience, cmp.Or(spec.Mode, parent.Mode)
	return parent.CheckOpen()
}

// show queues the task's card. A child has none, and is a line on its root's.
func (t Task) show(tx *store.Tx) error {
	if t.ParentID != "" {
		return t.redraw(tx)
	}
	rooms, err := t.Audience.Rooms(tx, t.Workspace)
	if err != nil {
		return err
	}
	return mediation.Show(tx, t.ID, t.AgentID, mediation.Normal, rooms...)
}

// redraw queues the edit of the card that shows the task.
func (t Task) redraw(tx *store.Tx) error {
	switch {
	case t.ParentID == "" && t.Ended():
		return mediation.TouchAs(tx, t.ID, mediation.Background)
	case t.ParentID == "" && t.State == Cancelling:
		return mediation.Touch(tx, t.ID) // its Stop has to go
	}
	return mediation.TouchSoon(tx, t.RootID, mediation.Background)
}

// CheckOpen refuses new work under a task that was stopped or has finished.
func (t Task) CheckOpen() error {
	switch t.State {
	case Cancelling, Cancelled:
		return fault.WithState(t.State, fault.New(fault.TaskStopped, "the task was stopped"))
	case Finished:
		return fault.WithState(t.State, fault.New(fault.InvalidState, "the task has finished"))
	}
	return nil
}

// CheckOpen is Task.CheckOpen for the task with the given id, if there is one.
func CheckOpen(tx *store.Tx, id string) error {
	if id == "" {
		return nil
	}
	t, err := Load(tx, id)
	if err != nil {
		return err
	}
	return t.CheckOpen()
}

// Heartbeat returns one of an agent's own tasks, and takes the call as a sign of life
// for it and its ancestors.
func Heartbeat(tx *store.Tx, agent directory.Agent, id string) (Task, error) {
	t, err := Get(tx, directory.Caller{Agent: &agent}, id)
	if err != nil || t.Ended() {
		return t, err
	}
	if t.ParentID != "" {
		if _, err := Heartbeat(tx, agent, t.ParentID); err != nil {
			return t, err
		}
	}
	wasSilent := t.Silent()
	t.HeardAt, t.SilentSince = tx.Now(), time.Time{}
	if !wasSilent {
		return t, t.Save(tx)
	}
	tx.Notify(SilenceTopic())
	if err := t.RedrawReceipts(tx); err != nil {
		return t, err
	}
	return t, t.Change(tx, store.TaskReturned, agent.Actor())
}

// RedrawReceipts is for when the task goes silent or returns, which the receipts of its waiting messages say.
func (t Task) RedrawReceipts(tx *store.Tx) error {
	return store.Each(tx, mediation.Touch, store.Value[string], selectWaiting, t.ID)
}

// Retitle stores a new title. Requests that were made under the old one keep that.
func (t *Task) Retitle(tx *store.Tx, title string) error {
	var problems fault.Fields
	problems.Required("title", title, maxTitle)
	if len(problems) > 0 {
		return problems.Err()
	}
	t.Title = mask.Text(title)
	return tx.Exec(retitleTask, t.ID, store.Text{Of: &t.Title})
}

// Save stores a change that no card shows.
func (t Task) Save(tx *store.Tx) error {
	return tx.Exec(updateTask, t.ID, t.State, t.Generation, store.Text{Of: &t.Latest}, t.StoppedBy, t.HeardAt,
		t.SilentSince, t.EndedAt)
}

// Change stores a change, with its audit row and the edit of its card, and wakes whoever waits.
func (t Task) Change(tx *store.Tx, eventType store.EventType, by store.Actor) error {
	tx.Notify(Topic(t.ID))
	if err := t.Save(tx); err != nil {
		return err
	}
	if err := t.redraw(tx); err != nil {
		return err
	}
	return t.record(tx, eventType, by)
}

func (t Task) record(tx *store.Tx, eventType store.EventType, by store.Actor) error {
	data := struct {
		State      State  `json:"state"`
		Generation int64  `json:"generation"`
		ParentID   string `json:"parent_id,omitempty"`
	}{t.State, t.Generation, t.ParentID}
	return store.Record(tx, t.Event(eventType, t.ID, by), data)
}

// Event returns an event that concerns the task's agent and audience.
func (t Task) Event(eventType store.EventType, subject string, by store.Actor) store.Event {
	return store.Event{
		Workspace: t.Workspace, Type: eventType, Subject: subject, Agent: t.AgentID,
		Audience: t.Audience.String(), Actor: by,
	}
}

// Load returns a task that is known to exist.
func Load(tx *store.Tx, id string) (Task, error) {
	return store.Need(tx, fmt.Errorf("task %s is missing", id), columns, selectTask, id)
}

// EachOpenOf calls do with an agent's tasks that have not ended, oldest first.
func EachOpenOf(tx *store.Tx, agentID string, do func(*store.Tx, Task) error) error {
	return store.Each(tx, do, columns, selectOpenOfAgent, agentID)
}
