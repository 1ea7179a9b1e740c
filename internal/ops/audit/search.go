package audit

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// searchWindow is the most rows that one page looks at.
const searchWindow = 10_000

// Query selects events. They must pass every filter that is set, and case does not matter.
type Query struct {
	// Text is words that must all occur: in the type, the subject, the actor or the values of the data.
	Text string
	// Type is a whole type, or the part before its dot.
	Type string
	// Actor is the name, the id or the type of who acted.
	Actor   string
	Subject string

	// OldestFirst turns the order round.
	OldestFirst bool
	// Cursor is Next of the page before, or 0.
	Cursor int64
	// Limit is the most events on a page. The default is 100.
	Limit int
}

// Page is part of a search's result. The work for one is bounded, so a page may
// be short or empty though more follow.
type Page struct {
	Events []store.Event
	// Next is the cursor of the next page, or 0 on the last.
	Next int64
}

// Search returns events of the person's workspace, newest first. An owner sees
// all of them, and a member those that concern them.
func Search(tx *store.Tx, who directory.Person, q Query) (Page, error) {
	if q.Limit <= 0 {
		q.Limit = 100
	}
	at, read := q.Cursor, store.EventsAfter
	if !q.OldestFirst {
		read = store.EventsBefore
		if at == 0 {
			at = math.MaxInt64
		}
	}
	matches := q.matcher()
	var page Page
	for range searchWindow / batch {
		events, err := read(tx, who.Workspace, at, batch)
		if err != nil {
			return Page{}, err
		}
		for _, e := range events {
			if len(page.Events) == q.Limit {
				page.Next = at
				return page, nil
			}
			at = e.Number
			if (who.Role == directory.Owner || directory.ParseAudience(e.Audience).Includes(who)) && matches(e) {
				page.Events = append(page.Events, e)
			}
		}
		if len(events) < batch {
			return page, nil
		}
	}
	page.Next = at
	return page, nil
}

func (q Query) matcher() func(store.Event) bool {
	words := strings.Fields(strings.ToLower(q.Text))
	oneOf := func(want string, values ...string) bool {
		want = strings.TrimSpace(want)
		return want == "" || slices.ContainsFunc(values, func(v string) bool { return strings.EqualFold(v, want) })
	}
	return func(e store.Event) bool {
		if !oneOf(q.Type, string(e.Type), e.Type.Family()) ||
			!oneOf(q.Actor, e.Actor.Name, e.Actor.ID, string(e.Actor.Type)) || !oneOf(q.Subject, e.Subject) {
			return false
		}
		if len(words) == 0 {
			return true
		}
		text := strings.ToLower(searchable(e))
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
}

// searchable returns an event's text as a person reads it, without JSON's keys and escapes.
func searchable(e store.Event) string {
	parts := []string{string(e.Type), e.Subject, e.Actor.ID, e.Actor.Name, e.Actor.Via}
	var collect func(value any)
	collect = func(value any) {
		switch v := value.(type) {
		case string:
			parts = append(parts, v)
		case []any:
			for _, item := range v {
				collect(item)
			}
		case map[string]any:
			for _, item := range v {
				collect(item)
			}
		}
	}
	var data any
	if json.Unmarshal(e.Data, &data) == nil {
		collect(data)
	}
	return strings.Join(parts, " ")
}
