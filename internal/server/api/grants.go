package api

import (
	"context"
	"net/http"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

func (s *service) addGrants() {
	add(s, route{method: http.MethodGet, path: "/v1/grants", id: "list-grants", summary: "List the grants in force", token: personToken}, s.listGrants)
	add(s, route{
		method: http.MethodDelete, path: "/v1/grants/{id}", id: "revoke-grant", summary: "End a grant", token: personToken,
	}, s.changeGrant(policy.Revoke))
	add(s, route{
		method: http.MethodPost, path: "/v1/grants/{id}/keep", id: "keep-grant", summary: "Make a grant last until it is revoked", token: personToken,
	}, s.changeGrant(policy.Keep))
}

func wireGrant(g policy.Grant) client.Grant {
	return client.Grant{
		ID: g.ID, Agent: g.AgentName, Covers: g.Covers(), TaskID: g.TaskID, By: wireActor(store.ActorPerson, g.PersonID, g.PersonName),
		RequestID: g.RequestID, CreatedAt: g.CreatedAt, ExpiresAt: g.ExpiresAt, EndedAt: g.EndedAt,
	}
}

func (s *service) listGrants(ctx context.Context, _ *struct{}) (*reply[client.Page[client.Grant]], error) {
	grants, err := as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) ([]policy.Grant, error) { return policy.List(tx, *who.Person) })
	return page(grants, "", wireGrant), err
}

type grantChange func(tx *store.Tx, who directory.Person, via, id string) (policy.Grant, error)

func (s *service) changeGrant(change grantChange) func(context.Context, *idInput) (*reply[client.Grant], error) {
	return func(ctx context.Context, in *idInput) (*reply[client.Grant], error) {
		g, err := as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (policy.Grant, error) {
			return change(tx, *who.Person, "api", in.ID)
		})
		return &reply[client.Grant]{Body: wireGrant(g)}, err
	}
}
