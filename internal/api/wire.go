package api

import (
	"bytes"
	"encoding/json"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Request returns a request in its wire form.
func Request(r consent.Request) client.Request {
	c := r.Content
	out := client.Request{
		ID: r.ID, State: client.State(r.State), Revision: r.Revision, Agent: r.AgentName, Digest: r.Digest,
		CreatedAt: r.CreatedAt, ExpiresAt: r.ExpiresAt, DeferredUntil: r.DeferredUntil, SuccessorID: r.SuccessorID,
		Kind: c.Kind, Title: c.Title, Detail: c.Detail, Tool: (*client.Tool)(c.Tool), Command: (*client.Command)(c.Command),
		Links: c.Links, Labels: c.Labels, Metadata: c.Metadata, To: c.To, RequestedBy: c.RequestedBy, Group: c.Group,
		Origin: (*client.Origin)(c.Origin), Deliveries: deliveries(r.Deliveries),
	}
	for _, file := range c.Attachments {
		out.Attachments = append(out.Attachments, client.Attachment(file))
	}
	if r.State == consent.Approved || r.State == consent.Denied {
		by := client.Actor{Type: "person", ID: r.By.ID, Name: r.By.Name}
		out.Decision = &client.Decision{By: by, Via: r.By.Via, At: r.ClosedAt, Reason: r.Reason}
	}
	return out
}

func content(in client.NewRequest, files []consent.Attachment) consent.Content {
	return consent.Content{
		Kind: in.Kind, Title: in.Title, Detail: in.Detail, Tool: (*consent.Tool)(in.Tool), Command: (*consent.Command)(in.Command),
		Links: in.Links, Attachments: files, Labels: in.Labels, Metadata: absentIfNull(in.Metadata), To: in.To,
		RequestedBy: in.RequestedBy, Group: in.Group, Origin: (*consent.Origin)(in.Origin),
	}
}

func absentIfNull(value json.RawMessage) json.RawMessage {
	if bytes.Equal(value, []byte("null")) {
		return nil
	}
	return value
}

func deliveries(all []mediation.Delivery) []client.Delivery {
	out := make([]client.Delivery, len(all))
	for i, d := range all {
		out[i] = client.Delivery{Platform: d.Platform, Room: d.Room, State: string(d.State), Error: d.Error}
	}
	return out
}

func event(e store.Event) client.Event {
	actor := client.Actor{Type: e.Actor.Type, ID: e.Actor.ID, Name: e.Actor.Name}
	return client.Event{ID: e.Number, Type: e.Type, Subject: e.Subject, At: e.At, Actor: actor, Via: e.Actor.Via, Data: e.Data}
}

func page[From, To any](items []From, next string, convert func(From) To) *reply[client.Page[To]] {
	p := client.Page[To]{Items: make([]To, len(items))}
	for i, item := range items {
		p.Items[i] = convert(item)
	}
	if next != "" {
		p.Next = &next
	}
	return &reply[client.Page[To]]{Body: p}
}
