package policy

import (
	"cmp"
	"fmt"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	verbRevoke mediation.Verb = "revoke"
	verbKeep   mediation.Verb = "keep"
	// maxListed bounds the cards that one command brings.
	maxListed = 10
)

// Covers says in plain text what the grant allows.
func (g Grant) Covers() string {
	return card.PlainText([]card.Block{card.Line(Describe("", []Need{g.Need})...)})
}

// Card returns a grant as the viewer sees it now.
func (g Grant) Card(tx *store.Tx, viewer directory.Person) (card.Card, error) {
	c := card.Card{Heading: "🔓 Grant", Ref: g.ID, Body: []card.Block{
		card.Line(Describe("Allows ", []Need{g.Need})...), card.Fact("Agent", g.AgentName),
	}}
	if g.TaskID != "" {
		t, err := task.Load(tx, g.TaskID)
		if err != nil {
			return c, err
		}
		c.Status = append(c.Status, card.Fact("Only for the task", t.Title))
	}
	c.Status = append(c.Status, card.Line(g.standing(tx, viewer)...))
	if !g.Holds(tx.Now()) {
		c.Heading = "🔒 Grant ended"
		return c, nil
	}
	buttons := []card.Button{{Label: "🗑 Revoke", Data: mediation.ButtonData(verbRevoke, g.ID, ""), Tone: card.Negative}}
	keepable, err := g.keepableBy(tx, viewer)
	if keepable {
		buttons = append(buttons, card.Button{Label: "📌 Keep", Data: mediation.ButtonData(verbKeep, g.ID, "")})
	}
	c.Buttons = [][]card.Button{buttons}
	return c, err
}

func (g Grant) standing(tx *store.Tx, viewer directory.Person) []card.Span {
	switch zone := viewer.Location(); {
	case !g.Holds(tx.Now()):
		return card.Quote("Given by ", g.PersonName, ". It ended "+card.When(cmp.Or(g.EndedAt, g.ExpiresAt), zone)+".")
	case g.ExpiresAt.IsZero():
		return card.Quote("Kept by ", g.PersonName, ", for all of the agent's tasks, until it is revoked.")
	default:
		return card.Quote("Given by ", g.PersonName, ". It ends by "+card.When(g.ExpiresAt, zone)+".")
	}
}

// Cards is the Subject of grants, and their chat command.
type Cards struct{}

var (
	_ mediation.Responder = Cards{}
	_ mediation.Commander = Cards{}
)

// Kind implements mediation.Subject.
func (Cards) Kind() string { return grantKind }

// Render implements mediation.Subject.
func (Cards) Render(tx *store.Tx, id string, room directory.Room) (view mediation.View, err error) {
	g, _, err := store.One(tx, columns, selectGrant, id)
	if err != nil || room.Closed || !g.seenBy(room.Person) {
		return mediation.Unavailable(id), err
	}
	view.Live = g.Holds(tx.Now())
	view.Card, err = g.Card(tx, room.Person)
	return view, err
}

// Press implements mediation.Responder.
func (Cards) Press(tx *store.Tx, a mediation.Action) (_ mediation.Result, err error) {
	var g Grant
	switch a.Verb {
	case verbRevoke:
		if g, err = Revoke(tx, a.Person, a.Via, a.Subject); err == nil {
			err = mediation.Touch(tx, g.ID) // it may have expired since it was drawn
		}
	case verbKeep:
		g, err = Keep(tx, a.Person, a.Via, a.Subject)
	case "":
		g, err = get(tx, a.Person, a.Subject)
	default:
		err = errNotFound
	}
	return mediation.Result{Say: g.standing(tx, a.Person)}, err
}

// Reply implements mediation.Responder.
func (Cards) Reply(*store.Tx, mediation.Action) (mediation.Result, error) {
	return mediation.Refuse("Typed text changes nothing here. Use the grant's buttons."), nil
}

// Offer implements mediation.Responder.
func (Cards) Offer(*store.Tx, directory.Room) error { return nil }

// Commands implements mediation.Commander.
func (Cards) Commands() []mediation.Command {
	return []mediation.Command{{Name: "grants", Help: "List and revoke what agents may do unasked"}}
}

// Command implements mediation.Commander.
func (Cards) Command(tx *store.Tx, _ string, a mediation.Action, _ string) (mediation.Result, error) {
	if a.Room.Project != "" {
		return mediation.Refuse("Ask for your grants in a private chat with the bot."), nil
	}
	grants, err := List(tx, a.Person)
	for i := min(len(grants), maxListed) - 1; err == nil && i >= 0; i-- {
		err = a.Repost(tx, grants[i].ID)
	}
	switch {
	case len(grants) == 0:
		return mediation.Say("There are no grants: agents ask about everything."), err
	case len(grants) > maxListed:
		const text = "These are the newest %d of %d grants; the web inbox has them all."
		return mediation.Say(fmt.Sprintf(text, maxListed, len(grants))), err
	}
	return mediation.Say(fmt.Sprintf("Grants in force: %d.", len(grants))), err
}
