package store

import (
	"encoding/json"
	"time"
)

// Event is one row of a workspace's log, which is both its audit trail and its
// event stream. Numbers count from 1, in commit order and without gaps.
type Event struct {
	Workspace string
	Number    int64
	Type      string
	Subject   string
	// Agent and Audience say which agent and which people the event concerns.
	Agent    string
	Audience string
	Actor    Actor
	At       time.Time
	// Data is a JSON object whose fields depend on Type.
	Data json.RawMessage
}

// Actor is who caused an event, and through what.
type Actor struct {
	// Type is "person", "agent", "admin" (someone with access to the home) or "gateway".
	Type string
	ID   string
	Name string
	Via  string
}

// EventsTopic changes whenever the workspace's log grows.
func EventsTopic(workspace string) Topic { return Topic{Kind: "events", Key: workspace} }

// Record appends to the log. It sets Number and At, and encodes data as Data.
func Record[D any](tx *Tx, e Event, data D) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	last, err := LastEvent(tx, e.Workspace)
	if err != nil {
		return err
	}
	tx.Notify(EventsTopic(e.Workspace))
	return tx.Exec(insertEvent, e.Workspace, last+1, e.Type, e.Subject, e.Agent, e.Audience,
		e.Actor.Type, e.Actor.ID, e.Actor.Name, e.Actor.Via, tx.now, string(encoded))
}

// LastEvent returns the number of the workspace's newest event, or 0.
func LastEvent(tx *Tx, workspace string) (int64, error) {
	last, _, err := One(tx, Value[int64], selectLastEvent, workspace)
	return last, err
}

// EventsAfter returns up to limit events that follow the given number, oldest first.
func EventsAfter(tx *Tx, workspace string, number int64, limit int) ([]Event, error) {
	return All(tx, eventColumns, selectEventsAfter, workspace, number, limit)
}

// EventsOf returns the history of one subject, oldest first.
func EventsOf(tx *Tx, subject string) ([]Event, error) {
	return All(tx, eventColumns, selectEventsOf, subject)
}

func eventColumns(e *Event) []any {
	return []any{&e.Workspace, &e.Number, &e.Type, &e.Subject, &e.Agent, &e.Audience,
		&e.Actor.Type, &e.Actor.ID, &e.Actor.Name, &e.Actor.Via, &e.At, (*[]byte)(&e.Data)}
}
