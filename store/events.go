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
	Type      EventType
	Subject   string
	// Agent and Audience say which agent and which people the event concerns. Audience is the text
	// of a directory.Audience, kept as it was written because Hash covers it.
	Agent    string
	Audience string
	Actor    Actor
	At       time.Time
	// Data is a JSON object whose fields depend on Type.
	Data json.RawMessage
	// Hash covers all of the above, and the hash of the event before.
	Hash string
}

// Actor is who caused an event, and through what.
type Actor struct {
	Type ActorType
	ID   string
	Name string
	Via  string
}

// ActorType says what kind of thing an Actor is.
type ActorType string

// The kinds of actor.
const (
	ActorPerson  ActorType = "person"
	ActorAgent   ActorType = "agent"
	ActorAdmin   ActorType = "admin" // someone with access to the home
	ActorGateway ActorType = "gateway"
	ActorRule    ActorType = "rule"
	ActorGrant   ActorType = "grant" // has the name of the person who made it
)

// EventsTopic changes whenever the workspace's log grows.
func EventsTopic(workspace string) Topic { return Topic{Kind: "events", Key: workspace} }

// Record appends to the log. It sets Number, At and Hash, and encodes data as Data.
func Record[D any](tx *Tx, e Event, data D) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	if e.Actor.Type == ActorAdmin && tx.admin.Type != "" {
		e.Actor = tx.admin
	}
	head, started, err := One(tx, func(l *Link) []any { return []any{&l.Number, &l.Hash} }, selectHead, e.Workspace)
	if err != nil {
		return err
	}
	e.Number, e.At, e.Data = head.Number+1, tx.now, encoded
	e.Hash = e.Sum(head.Hash)
	saveHead := moveHead
	if !started {
		saveHead = startChain
	}
	if err := tx.Exec(saveHead, e.Workspace, e.Number, e.Hash); err != nil {
		return err
	}
	tx.Notify(EventsTopic(e.Workspace))
	tx.ChargeTo(e.Subject)
	return tx.Exec(insertEvent, e.Workspace, e.Number, e.Type, e.Subject, e.Agent, e.Audience,
		e.Actor.Type, e.Actor.ID, e.Actor.Name, e.Actor.Via, e.At, string(e.Data), e.Hash)
}

// AdministerAs runs fn, and logs all that it does as an administrator in by's name,
// down to what a change sets off in other packages.
func (tx *Tx) AdministerAs(by Actor, fn func() error) error {
	defer func(before Actor) { tx.admin = before }(tx.admin)
	tx.admin = by
	return fn()
}

// LastEvent returns the number of the workspace's newest event, even if that was pruned, or 0.
func LastEvent(tx *Tx, workspace string) (int64, error) {
	chain, err := ChainOf(tx, workspace)
	return chain.Head.Number, err
}

// EventsAfter returns up to limit events that follow the given number, oldest first.
func EventsAfter(tx *Tx, workspace string, number int64, limit int) ([]Event, error) {
	return All(tx, eventColumns, selectEventsAfter, workspace, number, limit)
}

// EventsBefore returns up to limit events that precede the given number, newest first.
func EventsBefore(tx *Tx, workspace string, number int64, limit int) ([]Event, error) {
	return All(tx, eventColumns, selectEventsBefore, workspace, number, limit)
}

// FirstEventSince returns the number of the first event at or after a time, and reports whether there is one.
func FirstEventSince(tx *Tx, workspace string, since time.Time) (int64, bool, error) {
	return One(tx, Value[int64], selectFirstSince, workspace, since)
}

// NextEnding returns the first event after the given number in which one of
// the agent's requests or runs reached a final state.
func NextEnding(tx *Tx, agent string, number int64) (Event, bool, error) {
	return One(tx, eventColumns, selectNextEnding, agent, number)
}

// CountEndings returns how many events NextEnding has yet to give.
func CountEndings(tx *Tx, agent string, number int64) (int64, error) {
	return Scalar[int64](tx, countEndings, agent, number)
}

// EventsOf returns the history of one subject, oldest first.
func EventsOf(tx *Tx, subject string) ([]Event, error) {
	return All(tx, eventColumns, selectEventsOf, subject)
}

func eventColumns(e *Event) []any {
	return []any{&e.Workspace, &e.Number, &e.Type, &e.Subject, &e.Agent, &e.Audience,
		&e.Actor.Type, &e.Actor.ID, &e.Actor.Name, &e.Actor.Via, &e.At, (*[]byte)(&e.Data), &e.Hash}
}
