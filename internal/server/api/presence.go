package api

import (
	"context"
	"net/http"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

func (s *service) addPresence() {
	add(s, route{
		method: http.MethodGet, path: "/v1/presence", id: "get-presence", summary: "Read whether the person is away", token: anyToken,
	}, s.getPresence)
	add(s, route{
		method: http.MethodPut, path: "/v1/presence", id: "set-presence", summary: "Say whether the person is away", token: anyToken, body: jsonBody,
	}, s.setPresence)
}

func (s *service) getPresence(ctx context.Context, _ *struct{}) (*reply[client.Presence], error) {
	p, err := as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (directory.Person, error) { return who.PersonBehind(tx) })
	return &reply[client.Presence]{Body: client.Presence{ID: p.ID, Name: p.Name, Away: p.Away}}, err
}

// An agent may say where its person is, since that only changes when cards are sent, and never who decides.
func (s *service) setPresence(ctx context.Context, in *struct{ Body client.Whereabouts }) (*reply[client.Presence], error) {
	p, err := as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (directory.Person, error) {
		p, err := who.PersonBehind(tx)
		if err != nil {
			return p, err
		}
		return p, steering.SetAway(tx, p, in.Body.Away, who.Actor())
	})
	return &reply[client.Presence]{Body: client.Presence{ID: p.ID, Name: p.Name, Away: in.Body.Away}}, err
}
