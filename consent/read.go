package consent

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// maxPageBytes ends a page early, so that a list of huge requests takes little memory.
const maxPageBytes = 4 << 20

var errNotFound = fault.New(fault.NotFound, "request not found")

// Get returns a request. One that the caller may not see does not exist.
func Get(tx *store.Tx, who directory.Caller, id string) (Request, error) {
	row, err := GetRow(tx, who, id)
	if err != nil {
		return Request{}, err
	}
	return row.Request(tx)
}

// GetRow is Get without the content.
func GetRow(tx *store.Tx, who directory.Caller, id string) (Row, error) {
	row, err := loadRow(tx, id)
	if err == nil && !row.seenBy(who) {
		return Row{}, errNotFound
	}
	return row, err
}

// EachRow is GetRow for many requests, in few queries. It returns the ids that name none.
func EachRow(tx *store.Tx, who directory.Caller, all []string, do func(Row) error) (missing []string, err error) {
	for batch := range slices.Chunk(all, severalRows) {
		args := slices.Repeat([]any{""}, severalRows)
		for i, id := range batch {
			if ids.Kind(id) == IDPrefix {
				args[i] = id
			}
		}
		rows, err := store.All(tx, rowColumns, selectSeveral, args...)
		if err != nil {
			return nil, err
		}
		for _, id := range batch {
			at := slices.IndexFunc(rows, func(r Row) bool { return r.ID == id })
			if at < 0 || !rows[at].seenBy(who) {
				missing = append(missing, id)
			} else if err := do(rows[at]); err != nil {
				return nil, err
			}
		}
	}
	return missing, nil
}

// Current is Get for a transaction that will write: it first applies what time has done to the request.
func Current(tx *store.Tx, who directory.Caller, id string) (Request, error) {
	r, err := Get(tx, who, id)
	if err == nil {
		err = r.catchUp(tx)
	}
	return r, err
}

// Load is Get for work that the gateway does by itself, which no audience limits.
func Load(tx *store.Tx, id string) (Request, error) {
	row, err := loadRow(tx, id)
	if err != nil {
		return Request{}, err
	}
	return row.Request(tx)
}

func loadRow(tx *store.Tx, id string) (Row, error) {
	if ids.Kind(id) != IDPrefix {
		return Row{}, errNotFound
	}
	return store.Need(tx, errNotFound, rowColumns, selectRequest, id)
}

// Request reads the row's content.
func (r Row) Request(tx *store.Tx) (Request, error) {
	body, err := r.storedContent(tx)
	if err != nil {
		return Request{}, err
	}
	return r.withContent(body)
}

func (r Row) storedContent(tx *store.Tx) ([]byte, error) {
	return store.Scalar[[]byte](tx, selectContent, r.ID)
}

func (r Row) withContent(body []byte) (Request, error) {
	request := Request{Row: r}
	if err := json.Unmarshal(body, &request.Content); err != nil {
		return Request{}, fmt.Errorf("read %s: %w", r.ID, err)
	}
	// It must not pass for a plain approval, without its kind's checks.
	if request.Kind().Name == "" {
		return Request{}, fmt.Errorf("read %s: the kind %q is not registered", r.ID, request.Content.Kind)
	}
	return request, nil
}

// eachRow calls do with each row of a query, until one call fails.
func eachRow(tx *store.Tx, do func(Row) error, query string, args ...any) error {
	return store.Each(tx, func(_ *store.Tx, r Row) error { return do(r) }, rowColumns, query, args...)
}

func (r Row) seenBy(who directory.Caller) bool {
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
	case p.State == "":
		return p.readFor(tx, personAll, who.Person)
	case p.State == unfinishedRuns:
		return p.readFor(tx, personUnfinished, who.Person)
	}
	return p.readFor(tx, personState, who.Person, p.State)
}

// Unfinished lists a workspace's newest requests whose runs are going on or unknown,
// and that the person sees. With no person, it lists everybody's.
func Unfinished(tx *store.Tx, workspace string, who *directory.Person, limit int) (requests []Request, err error) {
	if who == nil {
		requests, _, err = Page{Limit: limit}.read(tx, allUnfinished, workspace)
	} else {
		requests, _, err = Page{Limit: limit}.readFor(tx, personUnfinished, who)
	}
	return requests, err
}

// History is List for the requests of a person that are no longer pending.
func History(tx *store.Tx, who directory.Person, cursor string, limit int) ([]Request, string, error) {
	return Page{Cursor: cursor, Limit: limit}.readFor(tx, personClosed, &who)
}

// OfTask returns those of a task's latest requests that the caller may see, newest first.
func OfTask(tx *store.Tx, who directory.Caller, taskID string, limit int) ([]Request, error) {
	requests, _, err := Page{Limit: limit}.read(tx, selectOfTask, taskID)
	return slices.DeleteFunc(requests, func(r Request) bool { return !r.seenBy(who) }), err
}

func (p Page) readFor(tx *store.Tx, query string, who *directory.Person, filters ...any) ([]Request, string, error) {
	byID, byRole := who.Members()
	return p.read(tx, query, who.Workspace, append([]any{byID, byRole}, filters...)...)
}

func (p Page) read(tx *store.Tx, query, scope string, filters ...any) ([]Request, string, error) {
	below, ok := ids.Below(IDPrefix, p.Cursor)
	if !ok {
		return nil, "", fault.BadCursor()
	}
	rows, err := store.All(tx, rowColumns, query, append([]any{scope, below, p.Limit + 1}, filters...)...)
	if err != nil {
		return nil, "", err
	}
	var requests []Request
	size := 0
	for i, row := range rows {
		if i > 0 && (i >= p.Limit || size > maxPageBytes) {
			return requests, rows[i-1].ID, nil
		}
		body, err := row.storedContent(tx)
		if err != nil {
			return nil, "", err
		}
		r, err := row.withContent(body)
		if err != nil {
			return nil, "", err
		}
		requests = append(requests, r)
		size += len(body)
	}
	return requests, "", nil
}

// AllPending lists a workspace's pending requests for an administrator, oldest first.
func AllPending(tx *store.Tx, workspace string) (open []Request, err error) {
	err = eachRow(tx, func(row Row) error {
		// With no server running, nothing has marked the overdue ones.
		if !row.open(tx.Now()) {
			return nil
		}
		r, err := row.Request(tx)
		open = append(open, r)
		return err
	}, selectOpen, workspace)
	return open, err
}
