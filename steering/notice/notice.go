// Package notice carries agents' messages that need no answer.
//
// A notice goes to the rooms that its audience has when it is sent, and stays in
// the inbox. It never changes.
//
// This package is not stable API, and may change.
package notice

import (
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	kind      = "ntc"
	maxText   = 32_000
	maxUnsent = 1000
	// deliveryWindow is how long a notice still goes to a chat that could not be reached.
	deliveryWindow = 7 * 24 * time.Hour
)

// Notice is a message from an agent, with credentials masked.
type Notice struct {
	ID                string
	Workspace         string
	AgentID           string
	AgentName         string
	Audience          directory.Audience
	TaskID, TaskTitle string
	CreatedAt         time.Time
	Text              string
	Deliveries        []mediation.Delivery
}

func columns(n *Notice) []any {
	return []any{&n.ID, &n.Workspace, &n.AgentID, &n.AgentName, &n.Audience, &n.TaskID,
		store.Text{Of: &n.TaskTitle}, &n.CreatedAt, store.Text{Of: &n.Text}}
}

// Draft is a message that has been checked and masked.
type Draft struct {
	text, task, fingerprint string
	to                      []string
}

// NewDraft checks a message to the named people.
func NewDraft(text, taskID string, to []string) (Draft, error) {
	var problems fault.Fields
	problems.Required("text", text, maxText)
	if len(problems) > 0 {
		return Draft{}, problems.Err()
	}
	fingerprint := store.Fingerprint(append([]string{text, taskID}, slices.Sorted(slices.Values(to))...)...)
	return Draft{text: mask.Text(text), task: taskID, fingerprint: fingerprint, to: to}, nil
}

// Send stores a notice and queues it. Under an idempotency key that was used
// before it returns that notice, and reports false.
func Send(tx *store.Tx, from directory.Agent, d Draft, idempotencyKey string) (n Notice, created bool, err error) {
	key := store.Key{
		Workspace: from.Workspace, Caller: from.ID, Route: "notifications", Value: idempotencyKey,
		Fingerprint: d.fingerprint,
	}
	id, err := key.Recall(tx)
	created = id == ""
	if err == nil && created {
		id, err = insert(tx, from, d, key)
	}
	if err != nil {
		return n, false, err
	}
	n, err = load(tx, id)
	if err == nil {
		n.Deliveries, err = mediation.Deliveries(tx, id)
	}
	return n, created, err
}

func load(tx *store.Tx, id string) (Notice, error) {
	return store.Need(tx, fmt.Errorf("notice %s is missing", id), columns, selectNotice, id)
}

func insert(tx *store.Tx, from directory.Agent, d Draft, key store.Key) (string, error) {
	audience, err := directory.Address(tx, from, d.to)
	if err != nil {
		return "", err
	}
	var of task.Task
	if d.task != "" {
		if of, err = task.Heartbeat(tx, from, d.task); err != nil {
			return "", fault.InField("task_id", err)
		}
		if len(d.to) == 0 {
			audience = of.Audience
		}
	}
	unsent, err := mediation.Unsent(tx, from.ID, kind)
	if err != nil {
		return "", err
	}
	if unsent >= maxUnsent {
		return "", fault.New(fault.LimitExceeded,
			"this agent has %d notifications that are not sent yet, which is the limit", unsent)
	}
	n := Notice{
		ID: ids.New(kind), Workspace: from.Workspace, AgentID: from.ID, AgentName: from.Name,
		Audience: audience, TaskID: of.ID, TaskTitle: of.Title, Text: d.text,
	}
	if err := task.Unmute(tx, of.ID); err != nil {
		return "", err
	}
	if err := n.publish(tx, from.Actor()); err != nil {
		return "", err
	}
	return n.ID, key.Remember(tx, n.ID)
}

// publish stores a new notice, logs it and queues its cards.
func (n Notice) publish(tx *store.Tx, by store.Actor) error {
	n.CreatedAt = tx.Now()
	if err := tx.Exec(insertNotice, store.Values(columns(&n))...); err != nil {
		return err
	}
	if err := n.Audience.Index(tx, n.ID); err != nil {
		return err
	}
	// An agent hears only of the notices that it sent, and the gateway's actor has no ID.
	event := store.Event{
		Workspace: n.Workspace, Type: store.NotificationCreated, Subject: n.ID,
		Agent: by.ID, Audience: n.Audience.String(), Actor: by,
	}
	if err := store.Record(tx, event, struct{}{}); err != nil {
		return err
	}
	rooms, err := n.Audience.Rooms(tx, n.Workspace)
	if err != nil {
		return err
	}
	return mediation.Show(tx, n.ID, n.AgentID, mediation.Background, rooms...)
}

// List returns a person's notices, newest first and without their deliveries,
// and the cursor of the next page if there is one.
func List(tx *store.Tx, who directory.Person, cursor string, limit int) (notices []Notice, next string, err error) {
	below, ok := ids.Below(kind, cursor)
	if !ok {
		return nil, "", fault.BadCursor()
	}
	byID, byRole := who.Members()
	notices, err = store.All(tx, columns, selectPage, who.Workspace, byID, byRole, below, limit+1)
	if len(notices) > limit {
		notices, next = notices[:limit], notices[limit-1].ID
	}
	return notices, next, err
}

// Card returns the notice as people see it.
func (n Notice) Card() card.Card {
	from := card.Row(card.Fact("Agent", n.AgentName), card.Fact("Task", n.TaskTitle))
	return card.Card{Heading: "💬 Notification", Body: append(card.Lead(n.Text), from...)}
}

// Subject renders notices for the delivery queue.
type Subject struct{}

// Kind implements mediation.Subject.
func (Subject) Kind() string { return kind }

// TaskOf implements mediation.OfTask.
func (Subject) TaskOf(tx *store.Tx, id string) (string, error) {
	n, _, err := store.One(tx, columns, selectNotice, id)
	return n.TaskID, err
}

// Render implements mediation.Subject.
func (Subject) Render(tx *store.Tx, id string, room directory.Room) (mediation.View, error) {
	n, err := load(tx, id)
	if err != nil {
		return mediation.View{}, err
	}
	under, err := task.ThreadOf(tx, n.TaskID)
	live := n.Audience.Reaches(room) && tx.Now().Sub(n.CreatedAt) < deliveryWindow
	return mediation.View{Card: n.Card(), Under: under, Live: live}, err
}
