package consent

import (
	"slices"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// maxPageBytes ends a page early, so that a list of huge requests takes little memory.
const maxPageBytes = 4 << 20

var errNotFound = fault.New(fault.NotFound, "request not found")

// Get returns a request that the caller may see.
func Get(tx *store.Tx, who directory.Caller, id string) (Request, error) {
	r, err := Find(tx, who, id)
	if err != nil {
		return r, err
	}
	return Whole(tx, r)
}

// Whole adds the content and the deliveries to what Find returned.
func Whole(tx *store.Tx, r Request) (Request, error) {
	_, err := r.complete(tx)
	return r, err
}

// Find returns a request's own row. One that the caller may not see does not exist.
func Find(tx *store.Tx, who directory.Caller, id string) (Request, error) {
	return findIf(tx, id, func(r Request) bool { return r.seenBy(who) })
}

func findIf(tx *store.Tx, id string, visible func(Request) bool) (Request, error) {
	if ids.Kind(id) != IDPrefix {
		return Request{}, errNotFound
	}
	r, found, err := store.One(tx, requestColumns, selectRequest, id)
	if err == nil && (!found || !visible(r)) {
		return Request{}, errNotFound
	}
	return r, err
}

// Current is Get for a transaction that will write: it first applies what time
// has done to the request. It leaves Deliveries empty.
func Current(tx *store.Tx, who directory.Caller, id string) (Request, error) {
	r, err := Find(tx, who, id)
	if err == nil {
		_, err = r.loadContent(tx)
	}
	if err != nil {
		return r, err
	}
	return catchUp(tx, r)
}

func (r Request) seenBy(who directory.Caller) bool {
	return who.Sees(r.Workspace, r.AgentID, r.Audience)
}

// Page selects part of a list, which runs from the newest request to the oldest.
type Page struct {
	// State, if set, keeps only the requests in that state.
	State State
	// Cursor is empty, or what the page before returned.
	Cursor string
	Limit  int
}

// unfinishedRuns is no request's state. As a Page's, it selects those whose runs are going on or unknown.
const unfinishedRuns State = "unfinished"

// List returns requests that the caller may see, and the cursor of the next page if there is one.
func List(tx *store.Tx, who directory.Caller, p Page) (requests []Request, next string, err error) {
	switch {
	case who.Agent != nil && p.State == "":
		return p.read(tx, agentAll, who.Agent.ID)
	case who.Agent != nil && p.State == unfinishedRuns:
		return p.read(tx, agentUnfinished, who.Agent.ID, who.Agent.Workspace)
	case who.Agent != nil:
		return p.read(tx, agentInState, who.Agent.ID, p.State)
	}
	byID, byRole := who.Person.Members()
	if p.State == "" {
		return p.read(tx, personAll, who.Person.Workspace, byID, byRole)
	}
	if p.State == unfinishedRuns {
		return p.read(tx, selectUnfinished, who.Person.Workspace, byID, byRole)
	}
	return p.read(tx, personState, who.Person.Workspace, byID, byRole, p.State)
}

// History is List for the requests of a person that are no longer pending.
func History(tx *store.Tx, who directory.Person, cursor string, limit int) (requests []Request, next string, err error) {
	byID, byRole := who.Members()
	return Page{Cursor: cursor, Limit: limit}.read(tx, personClosed, who.Workspace, byID, byRole)
}

// OfTask returns those of a task's latest requests that the caller may see, newest first.
func OfTask(tx *store.Tx, who directory.Caller, taskID string, limit int) ([]Request, error) {
	requests, _, err := Page{Limit: limit}.read(tx, selectOfTask, taskID)
	return slices.DeleteFunc(requests, func(r Request) bool { return !r.seenBy(who) }), err
}

func (p Page) read(tx *store.Tx, query, scope string, filters ...any) ([]Request, string, error) {
	below, ok := ids.Below(IDPrefix, p.Cursor)
	if !ok {
		return nil, "", fault.BadCursor()
	}
	rows, err := store.All(tx, requestColumns, query, append([]any{scope, below, p.Limit + 1}, filters...)...)
	if err != nil {
		return nil, "", err
	}
	bytes := 0
	for i := range rows {
		if i > 0 && (i >= p.Limit || bytes > maxPageBytes) {
			return rows[:i], rows[i-1].ID, nil
		}
		size, err := rows[i].complete(tx)
		if err != nil {
			return nil, "", err
		}
		bytes += size
	}
	return rows, "", nil
}

// AllPending lists a workspace's pending requests for an administrator, oldest first.
func AllPending(tx *store.Tx, workspace string) ([]Request, error) {
	rows, err := store.All(tx, requestColumns, selectOpen, workspace)
	if err != nil {
		return nil, err
	}
	var open []Request
	for _, r := range rows {
		// With no server running, nothing has marked the overdue ones.
		if !r.open(tx.Now()) {
			continue
		}
		if _, err := r.complete(tx); err != nil {
			return nil, err
		}
		open = append(open, r)
	}
	return open, nil
}
