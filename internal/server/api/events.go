package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ops/audit"
	"github.com/gateway/gateway/store"
)

const (
	eventBatch = 200
	// keepAlive is shorter than the silence that proxies allow.
	keepAlive = 25 * time.Second
)

// position is a place in the log that a reader has come to.
type position struct {
	workspace string
	number    int64
	// more says that further events may follow at once.
	more bool
}

// advance returns the next events that concern the caller.
func (p *position) advance(tx *store.Tx, who directory.Caller) ([]store.Event, error) {
	events, err := store.EventsAfter(tx, p.workspace, p.number, eventBatch)
	if err == nil && (len(events) == 0 || events[0].Number != p.number+1) {
		err = p.checkKept(tx) // pruning may have overtaken a slow reader
	}
	p.more = len(events) == eventBatch
	if len(events) > 0 {
		p.number = events[len(events)-1].Number
	}
	return slices.DeleteFunc(events, func(e store.Event) bool {
		return !who.Sees(e.Workspace, e.Agent, directory.ParseAudience(e.Audience))
	}), err
}

// checkKept refuses a position if what follows it was pruned.
func (p *position) checkKept(tx *store.Tx) error {
	chain, err := store.ChainOf(tx, p.workspace)
	if err == nil && p.number < chain.Anchor.Number {
		err = fault.New(fault.EventsGone,
			"the events up to %d were pruned; read the requests again, and follow from now on", chain.Anchor.Number)
	}
	return err
}

func parseEventID(field, text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 0 {
		return 0, fault.Invalid(field, "must be the id of an event, or 0 for the start of the log")
	}
	return number, nil
}

type streamInput struct {
	LastEventID string `header:"Last-Event-ID" doc:"Resume after this event; 0 is the start of the log. The default is from now on."`
}

func (s *service) streamEvents(ctx context.Context, in *streamInput) (*huma.StreamResponse, error) {
	from, err := as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (position, error) {
		chain, err := store.ChainOf(tx, who.Workspace())
		from := position{workspace: who.Workspace(), number: chain.Head.Number}
		if err != nil || in.LastEventID == "" {
			return from, err
		}
		switch from.number, err = parseEventID("Last-Event-ID", in.LastEventID); {
		case err != nil:
		case from.number == 0:
			from.number = chain.Anchor.Number
		case from.number > chain.Head.Number:
			err = fault.New(fault.EventsGone,
				"the log has no event %d; read the requests again, and follow from now on", from.number)
		default:
			err = from.checkKept(tx)
		}
		return from, err
	})
	return &huma.StreamResponse{Body: func(out huma.Context) {
		_, w := humago.Unwrap(out)
		s.follow(ctx, w, from)
	}}, err
}

func (s *service) follow(ctx context.Context, w http.ResponseWriter, at position) {
	watch := s.DB.Watch(store.EventsTopic(at.workspace))
	defer watch.Stop()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	var nextKeepAlive time.Time
	send := func(text []byte) bool {
		nextKeepAlive = s.DB.Now().Add(keepAlive)
		_, err := w.Write(text)
		return err == nil && control.Flush() == nil
	}
	// An id with no data is no event, but lets a reader resume before its first.
	for open := send(fmt.Appendf(nil, "id: %d\n\n", at.number)); open; {
		events, err := as(ctx, s.DB.Read, at.advance)
		switch {
		case err != nil:
			return // the reader learns why when it reconnects
		case len(events) > 0:
			open = send(frames(events))
		case !s.DB.Now().Before(nextKeepAlive):
			open = send([]byte(": keep-alive\n\n"))
		}
		open = open && (at.more || watch.Wait(ctx, nextKeepAlive))
	}
}

func frames(events []store.Event) []byte {
	var out bytes.Buffer
	for _, e := range events {
		data, _ := json.Marshal(event(e)) // its only raw part was marshalled before it was stored
		fmt.Fprintf(&out, "id: %d\nevent: %s\ndata: %s\n\n", e.Number, e.Type, data)
	}
	return out.Bytes()
}

type auditInput struct {
	Cursor  string `query:"cursor" default:"0" doc:"The value of next from the page before, which is the id of an event."`
	Limit   int    `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"A page looks at up to 10,000 events, so it may hold fewer though more follow."`
	Order   string `query:"order" enum:"oldest,newest" default:"oldest" doc:"Which events come first."`
	Text    string `query:"text" maxLength:"200" doc:"Words that must all occur in the type, the subject, the actor or the data."`
	Type    string `query:"type" maxLength:"200" doc:"A type such as request.denied, or the part before its dot."`
	Actor   string `query:"actor" maxLength:"200" doc:"The name, id or type of who acted."`
	Subject string `query:"subject" maxLength:"200" doc:"The id of what the event is about."`
}

func listAudit(tx *store.Tx, who directory.Caller, in *auditInput) (client.Page[client.Event], error) {
	cursor, err := parseEventID("cursor", in.Cursor)
	if err != nil {
		return client.Page[client.Event]{}, err
	}
	found, err := audit.Search(tx, *who.Person, audit.Query{
		Text: in.Text, Type: in.Type, Actor: in.Actor, Subject: in.Subject,
		OldestFirst: in.Order != "newest", Cursor: cursor, Limit: in.Limit,
	})
	var next string
	if found.Next != 0 {
		next = strconv.FormatInt(found.Next, 10)
	}
	return page(mapSlice(found.Events, event), next), err
}
