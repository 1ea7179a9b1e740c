package api

import (
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

func wireGrant(g policy.Grant) client.Grant {
	return client.Grant{
		ID: g.ID, Agent: g.AgentName, Covers: g.Covers(), TaskID: g.TaskID,
		By:        wireActor(store.ActorPerson, g.PersonID, g.PersonName),
		RequestID: g.RequestID, CreatedAt: g.CreatedAt, ExpiresAt: g.ExpiresAt, EndedAt: g.EndedAt,
	}
}

func listGrants(tx *store.Tx, who directory.Caller, _ *struct{}) (client.Page[client.Grant], error) {
	grants, err := policy.List(tx, *who.Person)
	return page(mapSlice(grants, wireGrant), ""), err
}

type grantChange func(tx *store.Tx, who directory.Person, via, id string) (policy.Grant, error)

func (change grantChange) handle(tx *store.Tx, who directory.Caller, in *idInput) (client.Grant, error) {
	g, err := change(tx, *who.Person, "api", in.ID)
	return wireGrant(g), err
}
