package api

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/clarify"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Request returns a request in its wire form.
func Request(tx *store.Tx, r consent.Request) (client.Request, error) {
	delivered, err := mediation.Deliveries(tx, r.ID)
	if err != nil {
		return client.Request{}, err
	}
	c := r.Content
	out := client.Request{
		ID: r.ID, State: client.State(r.State), Revision: r.Revision, Agent: r.AgentName, Digest: r.Digest,
		CreatedAt: r.CreatedAt, ExpiresAt: r.ExpiresAt, DeferredUntil: r.DeferredUntil, SuccessorID: r.SuccessorID,
		Kind: c.Kind, Title: c.Title, Detail: c.Detail, Tool: (*client.Tool)(c.Tool),
		Command: (*client.Command)(c.Command),
		Links:   c.Links, Labels: c.Labels, Metadata: c.Metadata, TaskID: r.TaskID, To: c.To,
		RequestedBy: c.RequestedBy, Group: c.Group,
		Origin: (*client.Origin)(c.Origin), Deliveries: deliveries(delivered), Voided: r.Claim == consent.ClaimVoid,
	}
	out.Schema, out.Fields, out.Changes = c.Schema, c.Fields, c.Changes()
	for _, field := range c.EditableFields() {
		out.Editable = append(out.Editable, field.Name)
	}
	if len(c.Edits) > 0 {
		last := c.Edits[len(c.Edits)-1]
		out.EditedFrom, out.EditedBy = last.Request, new(wireActor(store.ActorPerson, last.By.ID, last.By.Name))
	}
	if len(c.Attachments) > 0 {
		out.Attachments = attachments(c.Attachments)
	}
	if r.State == consent.Approved || r.State == consent.Denied || r.State == consent.Answered {
		by := wireActor(cmp.Or(r.By.Type, store.ActorPerson), r.By.ID, r.By.Name)
		out.Decision = &client.Decision{By: by, Via: r.By.Via, At: r.ClosedAt, Reason: r.Reason}
	}
	if r.State == consent.Cancelled {
		out.CancelReason = r.Reason
	}
	out.Rule, out.Quorum, out.Approvals = r.Terms.Rule, max(r.Terms.Quorum, 1), []client.Approval{}
	for _, a := range r.Approvals() {
		by := wireActor(store.ActorPerson, a.ID, a.Name)
		out.Approvals = append(out.Approvals, client.Approval{By: by, Via: a.Via, At: a.At, Reason: a.Reason})
	}
	for _, n := range r.Terms.Notes {
		by := wireActor(store.ActorPerson, n.ID, n.Name)
		out.Notes = append(out.Notes, client.Note{By: by, Via: n.Via, At: n.At, Text: n.Text})
	}
	out.Lapsed = r.Lapsed(tx.Now())
	if r.MayClaim(tx.Now()) == nil {
		out.ClaimBy = r.ClaimBy()
	}
	if !r.Kind().TakesAnswers {
		out.Run, err = wireRun(tx, r)
		return out, err
	}
	answers, err := clarify.Answers(tx, r)
	err = errors.Join(err, convert(c.Questions, &out.Questions), convert(answers, &out.Answers))
	return out, err
}

// convert goes between a wire type and its twin in the core, where their JSON has a form of its own.
func convert[From, To any](from From, to *To) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}

// withWire makes a function that puts the result of a call in its wire form, unless the call failed.
func withWire[From, To any](tx *store.Tx, wire func(*store.Tx, From) (To, error)) func(From, error) (To, error) {
	return func(value From, err error) (zero To, _ error) {
		if err != nil {
			return zero, err
		}
		return wire(tx, value)
	}
}

func attachments(all []files.Attachment) []client.Attachment {
	return mapSlice(all, func(file files.Attachment) client.Attachment { return client.Attachment(file) })
}

func content(in client.NewRequest, attached []files.Attachment) (consent.Content, error) {
	c := consent.Content{
		Kind: in.Kind, Title: in.Title, Detail: in.Detail, Tool: (*consent.Tool)(in.Tool),
		Command: (*consent.Command)(in.Command),
		Links:   in.Links, Attachments: attached, TaskID: in.TaskID, ClaimWithin: seconds(in.ClaimWithin),
		Labels: in.Labels, To: in.To,
		RequestedBy: in.RequestedBy, Group: in.Group, Origin: (*consent.Origin)(in.Origin),
		Quorum: in.Quorum, NotifyAfter: seconds(in.NotifyAfter), Attended: in.Attended,
		AlwaysAsk: in.AlwaysAsk, AwayOnly: in.AwayOnly,
		Repeatable: in.Repeatable, Editable: in.Editable, Fields: in.Fields,
	}
	if string(in.Schema) != "null" {
		c.Schema = in.Schema
	}
	if string(in.Metadata) != "null" {
		c.Metadata = in.Metadata
	}
	if len(in.Questions) == 0 {
		return c, nil
	}
	err := convert(in.Questions, &c.Questions)
	return c, err
}

func deliveries(all []mediation.Delivery) []client.Delivery {
	return mapSlice(all, func(d mediation.Delivery) client.Delivery {
		return client.Delivery{Platform: d.Platform, Room: d.Room, State: string(d.State), Error: d.Error}
	})
}

func event(e store.Event) client.Event {
	actor := wireActor(e.Actor.Type, e.Actor.ID, e.Actor.Name)
	return client.Event{
		ID: e.Number, Type: string(e.Type), Subject: e.Subject, At: e.At, Actor: actor, Via: e.Actor.Via, Data: e.Data,
	}
}

// mapSlice never returns nil, so that an empty list is [] in JSON.
func mapSlice[From, To any](items []From, wire func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = wire(item)
	}
	return out
}

// page has no next if that is empty.
func page[T any](items []T, next string) client.Page[T] {
	p := client.Page[T]{Items: items}
	if next != "" {
		p.Next = &next
	}
	return p
}

// pageWithWire is withWire for a call that returns part of a list, and the cursor of the rest.
func pageWithWire[From, To any](
	tx *store.Tx, wire func(*store.Tx, From) (To, error),
) func([]From, string, error) (client.Page[To], error) {
	return func(items []From, next string, err error) (client.Page[To], error) {
		out := make([]To, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			out[i], err = wire(tx, items[i])
		}
		return page(out, next), err
	}
}

func wireActor(kind store.ActorType, id, name string) client.Actor {
	return client.Actor{Type: string(kind), ID: id, Name: name}
}
