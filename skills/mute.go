package skills

import (
	"strings"

	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Muting has the chat commands that silence offers.
type Muting struct{}

// Commands implements mediation.Commander.
func (Muting) Commands() []mediation.Command {
	return []mediation.Command{
		{Name: "mute", Help: "Stop offers of new versions of skills"},
		{Name: "unmute", Help: "Get those offers again"},
	}
}

// Command implements mediation.Commander.
func (Muting) Command(tx *store.Tx, name string, a mediation.Action, _ string) (mediation.Result, error) {
	statement, eventType := insertMute, store.PersonMuted
	said := "🔕 New versions of skills will not be offered to you. Cards that someone asks for still come. " +
		"The command unmute undoes this."
	if name == "unmute" || strings.EqualFold(a.Text, "off") {
		statement, eventType = deleteMute, store.PersonUnmuted
		said = "🔔 New versions of skills will be offered to you again."
	}
	changed, err := tx.Changed(statement, a.Person.ID, a.Person.Workspace)
	tx.Notify(workTopic)
	if changed {
		p := a.Person
		event := store.Event{Workspace: p.Workspace, Type: eventType, Subject: p.ID, Actor: p.Actor(a.Via)}
		err = store.Record(tx, event, struct{}{})
	}
	return mediation.Say(said), err
}
