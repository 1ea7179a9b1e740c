// Package policy holds people's grants, which approve calls in advance.
//
// A grant covers one Need of one agent, on one host and in one folder, and only
// for requests that its maker could decide. It expires unless an owner keeps it.
// Each use is in the audit log. Only what is known to do no more harm than the call on
// the card is covered: see safeCommands.
package policy

import (
	"errors"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// grantKind is the prefix of a grant's id.
const grantKind = "grt"

// Term says for how long a grant is given.
type Term string

// The terms.
const (
	// ForTask ends with the task, and after a day at the latest.
	ForTask Term = "task"
	ForHour Term = "hour"
)

var errNotFound = fault.New(fault.NotFound, "grant not found")

// Grant lets an agent's calls pass unasked.
type Grant struct {
	ID        string
	Workspace string
	AgentID   string
	AgentName string
	// TaskID, if set, is the only task that it covers.
	TaskID string
	// PersonID made it or, later, kept it. Via is where.
	PersonID, PersonName, Via string
	// RequestID is the request on which it was made.
	RequestID string
	Need      Need
	CreatedAt time.Time
	// ExpiresAt is zero for a grant that an owner has kept.
	ExpiresAt time.Time
	// EndedAt is when it was revoked, or its task ended.
	EndedAt time.Time
}

func columns(g *Grant) []any {
	return []any{
		&g.ID, &g.Workspace, &g.AgentID, &g.AgentName, &g.TaskID, &g.PersonID, &g.PersonName, &g.Via,
		&g.RequestID, store.JSON[Need]{Of: &g.Need}, &g.CreatedAt, &g.ExpiresAt, &g.EndedAt,
	}
}

// Holds reports whether the grant is in force.
func (g Grant) Holds(now time.Time) bool {
	return g.EndedAt.IsZero() && (g.ExpiresAt.IsZero() || now.Before(g.ExpiresAt))
}

// Actor returns the grant as the cause of an event.
func (g Grant) Actor() store.Actor {
	return store.Actor{Type: store.ActorGrant, ID: g.ID, Name: g.PersonName}
}

// Asking is a request, as far as grants are concerned.
type Asking struct {
	ID, Workspace, AgentID, AgentName, TaskID string
	Audience                                  directory.Audience
	Needs                                     []Need
}

// Give makes a grant for each of a request's needs.
func Give(tx *store.Tx, who directory.Person, via string, a Asking, term Term) error {
	g := Grant{
		Workspace: a.Workspace, AgentID: a.AgentID, AgentName: a.AgentName, PersonID: who.ID, PersonName: who.Name,
		Via: via, RequestID: a.ID, CreatedAt: tx.Now(), ExpiresAt: tx.Now().Add(time.Hour),
	}
	if term == ForTask {
		g.TaskID, g.ExpiresAt = a.TaskID, tx.Now().Add(24*time.Hour)
	}
	for _, g.Need = range a.Needs {
		g.ID = ids.New(grantKind)
		err := tx.Exec(insertGrant, append(store.Values(columns(&g)), g.Need.Key)...)
		if err := errors.Join(err, g.record(tx, store.GrantCreated, who.Actor(via), a.ID)); err != nil {
			return err
		}
	}
	return nil
}

// Covering returns a grant for each of a request's needs, or none if any is not covered.
func Covering(tx *store.Tx, a Asking) (grants []Grant, err error) {
	for _, need := range a.Needs {
		g, found, err := covering(tx, a, need.Key)
		if err == nil && !found && need.ExactKey != "" {
			g, found, err = covering(tx, a, need.ExactKey)
		}
		if err != nil || !found {
			return nil, err
		}
		grants = append(grants, g)
	}
	return grants, nil
}

func covering(tx *store.Tx, a Asking, key string) (Grant, bool, error) {
	candidates, err := store.All(tx, columns, selectForNeed, a.AgentID, key, a.TaskID, tx.Now())
	for _, g := range candidates {
		if g.Need.outdated() {
			continue // a replica that is not upgraded yet has made it
		}
		maker, found, err := directory.PersonByID(tx, g.PersonID)
		mayHold := maker.Role == directory.Owner || !g.ExpiresAt.IsZero() // only an owner's grant is kept
		if err != nil || found && mayHold && a.Audience.Includes(maker) {
			return g, err == nil, err
		}
	}
	return Grant{}, false, err
}

// Use logs that the grant has answered a request.
func (g Grant) Use(tx *store.Tx, requestID string) error {
	return g.record(tx, store.GrantUsed, g.Actor(), requestID)
}

// List returns the grants in force that a person may end, newest first: their own or, for an owner, all.
func List(tx *store.Tx, who directory.Person) ([]Grant, error) {
	grants, err := store.All(tx, columns, selectInForce, who.Workspace, tx.Now())
	return slices.DeleteFunc(grants, func(g Grant) bool { return !g.seenBy(who) }), err
}

func (g Grant) seenBy(who directory.Person) bool {
	return g.Workspace == who.Workspace && (g.PersonID == who.ID || who.Role == directory.Owner)
}

// get returns a grant that the person may see.
func get(tx *store.Tx, who directory.Person, id string) (Grant, error) {
	if ids.Kind(id) != grantKind {
		return Grant{}, errNotFound
	}
	g, found, err := store.One(tx, columns, selectGrant, id)
	if err == nil && (!found || !g.seenBy(who)) {
		return Grant{}, errNotFound
	}
	return g, err
}

// Revoke ends a grant. Repeating it changes nothing.
func Revoke(tx *store.Tx, who directory.Person, via, id string) (Grant, error) {
	g, err := get(tx, who, id)
	if err != nil || !g.Holds(tx.Now()) {
		return g, err
	}
	g.EndedAt = tx.Now()
	return g, g.save(tx, store.GrantRevoked, who.Actor(via))
}

// Keep makes a grant the owner's own, for any of its agent's tasks, until it is revoked.
func Keep(tx *store.Tx, who directory.Person, via, id string) (Grant, error) {
	g, err := get(tx, who, id)
	switch {
	case err != nil:
		return g, err
	case who.Role != directory.Owner:
		return g, fault.New(fault.Forbidden, "Only an owner can keep a grant.")
	case !g.Holds(tx.Now()):
		return g, fault.New(fault.InvalidState, "This grant has ended, and cannot be brought back.")
	case g.ExpiresAt.IsZero():
		return g, nil
	}
	may, err := g.keepableBy(tx, who)
	if err != nil {
		return g, err
	}
	if !may {
		return g, fault.New(fault.Forbidden,
			"This grant answers requests that are not addressed to you, so you cannot keep it.")
	}
	g.TaskID, g.ExpiresAt, g.PersonID, g.PersonName, g.Via = "", time.Time{}, who.ID, who.Name, via
	return g, g.save(tx, store.GrantKept, who.Actor(via))
}

// keepableBy reports whether the person is an owner who could have made the grant. Anyone else's would answer nothing.
func (g Grant) keepableBy(tx *store.Tx, who directory.Person) (bool, error) {
	if who.Role != directory.Owner || g.ExpiresAt.IsZero() {
		return false, nil
	}
	events, err := store.EventsOf(tx, g.RequestID)
	return len(events) > 0 && directory.ParseAudience(events[0].Audience).Includes(who), err
}

// EndTask ends the grants that were given for a task.
func EndTask(tx *store.Tx, taskID string, by store.Actor) error {
	end := func(tx *store.Tx, g Grant) error { return g.end(tx, by) }
	return store.Each(tx, end, columns, selectOfTask, taskID)
}

// EndFrom ends the grants that a person gave on a platform, or anywhere if that is empty.
func EndFrom(tx *store.Tx, who directory.Person, platform string) error {
	_, err := endWhere(tx, who.Workspace, func(g Grant) bool {
		return g.PersonID == who.ID && (platform == "" || g.Via == platform)
	})
	return err
}

// EndAgent ends the grants that an agent holds.
func EndAgent(tx *store.Tx, agent directory.Agent) error {
	_, err := endWhere(tx, agent.Workspace, func(g Grant) bool { return g.AgentID == agent.ID })
	return err
}

// AfterRestore ends a workspace's grants, since any may have been revoked after the backup, and counts them.
func AfterRestore(tx *store.Tx, workspace string) (int, error) {
	return endWhere(tx, workspace, func(Grant) bool { return true })
}

func endWhere(tx *store.Tx, workspace string, ends func(Grant) bool) (count int, err error) {
	err = store.Each(tx, func(tx *store.Tx, g Grant) error {
		if !ends(g) {
			return nil
		}
		count++
		return g.end(tx, directory.Admin())
	}, columns, selectInForce, workspace, tx.Now())
	return count, err
}

func (g Grant) end(tx *store.Tx, by store.Actor) error {
	g.EndedAt = tx.Now()
	return g.save(tx, store.GrantEnded, by)
}

func (g Grant) save(tx *store.Tx, eventType store.EventType, by store.Actor) error {
	err := tx.Exec(updateGrant, g.ID, g.TaskID, g.PersonID, g.PersonName, g.Via, g.ExpiresAt, g.EndedAt)
	return errors.Join(
		err,
		mediation.Touch(tx, g.ID),
		mediation.Touch(tx, listID(g.Workspace)),
		g.record(tx, eventType, by, ""),
	)
}

func (g Grant) record(tx *store.Tx, eventType store.EventType, by store.Actor, requestID string) error {
	data := struct {
		Covers    string    `json:"covers"`
		RequestID string    `json:"request_id,omitempty"`
		TaskID    string    `json:"task_id,omitempty"`
		ExpiresAt time.Time `json:"expires_at,omitzero"`
	}{g.Covers(), requestID, g.TaskID, g.ExpiresAt}
	maker := directory.Only(directory.Person{ID: g.PersonID})
	return store.Record(tx, store.Event{
		Workspace: g.Workspace, Type: eventType, Subject: g.ID, Agent: g.AgentID,
		Audience: maker.String(), Actor: by,
	}, data)
}
