package notice

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Announce tells a person something about an agent in the gateway's own words. It counts against no limit.
func Announce(tx *store.Tx, to directory.Person, about directory.Agent, text string) error {
	id, audience := ids.New(kind), directory.Only(to)
	err := tx.Exec(insertNotice, id, to.Workspace, about.ID, about.Name, audience, "", []byte{}, tx.Now(), []byte(text))
	if err != nil {
		return err
	}
	event := store.Event{
		Workspace: to.Workspace, Type: store.NotificationCreated, Subject: id,
		Audience: string(audience), Actor: directory.Gateway(),
	}
	if err := store.Record(tx, event, struct{}{}); err != nil {
		return err
	}
	rooms, err := audience.Rooms(tx, to.Workspace)
	if err != nil {
		return err
	}
	return mediation.Show(tx, id, about.ID, rooms...)
}
