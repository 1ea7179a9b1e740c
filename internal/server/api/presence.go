package api

import (
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

func getPresence(tx *store.Tx, who directory.Caller, _ *struct{}) (client.Presence, error) {
	p, err := who.DefaultPerson(tx)
	return client.Presence{ID: p.ID, Name: p.Name, Away: p.Away}, err
}

type presenceInput struct{ Body client.Whereabouts }

// An agent may say where its person is, since that only changes when cards are sent, and never who decides.
func setPresence(tx *store.Tx, who directory.Caller, in *presenceInput) (client.Presence, error) {
	p, err := who.DefaultPerson(tx)
	if err == nil {
		err = steering.SetAway(tx, p, in.Body.Away, who.Actor())
	}
	return client.Presence{ID: p.ID, Name: p.Name, Away: in.Body.Away}, err
}
