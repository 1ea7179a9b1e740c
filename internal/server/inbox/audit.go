package inbox

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/ops/audit"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	auditPageSize = 50
	maxSearch     = 200
)

type auditView struct {
	Query    audit.Query
	WholeLog bool
	Rows     []auditRow
	Paging   paging
}

type auditRow struct {
	Number      int64
	At          moment
	Type, Actor string
	// Kind picks the colour.
	Kind string
	// Subject is a title or a name where the visitor may read one, and otherwise an id.
	Subject, Page string
	Facts         []auditFact
}

type auditFact struct{ Label, Text string }

func auditPage(v visit) (page, error) {
	given, filters := v.http.URL.Query(), url.Values{}
	for _, name := range []string{"text", "type", "actor"} {
		value := strings.TrimSpace(given.Get(name))
		if len([]rune(value)) > maxSearch {
			return page{}, fault.Invalid(name, "the limit is %d characters", maxSearch)
		} else if value != "" {
			filters.Set(name, value)
		}
	}
	address := func(cursor int64) string {
		query := maps.Clone(filters)
		if cursor > 0 {
			query.Set("before", strconv.FormatInt(cursor, 10))
		}
		return (&url.URL{Path: "/audit", RawQuery: query.Encode()}).String()
	}
	cursor, err := strconv.ParseInt(cmp.Or(v.cursor(), "0"), 10, 64)
	if err != nil || cursor < 0 {
		return page{}, fault.BadCursor()
	}
	view := &auditView{WholeLog: v.manages(), Query: audit.Query{
		Text: filters.Get("text"), Type: filters.Get("type"), Actor: filters.Get("actor"), Cursor: cursor,
		Limit: auditPageSize,
	}}
	found, err := audit.Search(v.tx, v.person, view.Query)
	for _, e := range found.Events {
		row := auditRow{
			Number: e.Number, At: v.moment(e.At), Type: string(e.Type), Kind: e.Type.Name(),
			Actor: actorWords(e.Actor), Facts: auditFacts(e),
		}
		if row.Subject, row.Page, err = v.subjectOf(e); err != nil {
			return page{}, err
		}
		// People, agents and tokens have no title, but their events name them.
		i := slices.IndexFunc(row.Facts, func(f auditFact) bool { return f.Label == "name" })
		if i >= 0 && row.Subject == e.Subject {
			row.Subject, row.Facts[i] = row.Facts[i].Text, auditFact{"id", row.Subject}
		}
		view.Rows = append(view.Rows, row)
	}
	if cursor > 0 {
		view.Paging.Newest = address(0)
	}
	if found.Next > 0 {
		view.Paging.Older = address(found.Next)
	}
	return page{Title: "Audit", Tab: "audit", Self: address(cursor), Audit: view}, err
}

func actorWords(a store.Actor) string {
	name := card.RevealLine(a.Name)
	switch a.Type {
	case store.ActorPerson:
		return strings.TrimSpace(name + " " + consent.Where(a.Via))
	case store.ActorAdmin:
		return "an administrator"
	case store.ActorGrant:
		return "a grant from " + name
	}
	return strings.TrimSpace("the " + string(a.Type) + " " + name)
}

// subjectOf links only to what is still there and the visitor's to see: an owner
// reads every row of the log, but not every request.
func (v visit) subjectOf(e store.Event) (label, path string, err error) {
	kind := ids.Kind(e.Subject)
	switch {
	case kind == consent.IDPrefix:
		var r consent.Request
		r, err = consent.Get(v.tx, v.caller(), e.Subject)
		label, path = r.Content.Title, requestPath(e.Subject)
	case kind == task.Kind:
		var t task.Task
		t, err = task.Get(v.tx, v.caller(), e.Subject)
		label, path = t.Title, taskPath(e.Subject)
	case kind == "ntc" && directory.ParseAudience(e.Audience).Includes(v.person):
		path = "/notifications"
	case v.manages() && slices.Contains([]string{"per", "agt", "tok", "rom"}, kind):
		path = "/team#" + e.Subject
	}
	if fault.Is(err, fault.NotFound) {
		label, path, err = "", "", nil
	}
	return card.RevealLine(cmp.Or(label, e.Subject)), path, err
}

// auditFacts lists an event's data, without what only a program would read.
func auditFacts(e store.Event) (facts []auditFact) {
	var data map[string]json.RawMessage
	_ = json.Unmarshal(e.Data, &data) // data of another shape only costs the row its detail
	for _, key := range slices.Sorted(maps.Keys(data)) {
		text := string(data[key])
		_ = json.Unmarshal(data[key], &text) // what is not a string stays JSON
		if text != "" && text != e.Subject && !slices.Contains([]string{"digest", "revision", "state"}, key) {
			facts = append(facts, auditFact{strings.ReplaceAll(key, "_", " "), card.RevealLine(clip(text))})
		}
	}
	return facts
}
