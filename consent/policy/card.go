package policy

import (
	"cmp"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	verbRevoke mediation.Verb = "revoke"
	verbKeep   mediation.Verb = "keep"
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
	givenBy := card.Quote("Given by ", g.PersonName, ". ")
	switch zone := viewer.Location(); {
	case !g.Holds(tx.Now()):
		return append(givenBy, card.Dated("It ended ", cmp.Or(g.EndedAt, g.ExpiresAt), zone, ".")...)
	case g.ExpiresAt.IsZero():
		return card.Quote("Kept by ", g.PersonName, ", for all of the agent's tasks, until it is revoked.")
	default:
		return append(givenBy, card.Dated("It ends by ", g.ExpiresAt, zone, ".")...)
	}
}

// Cards is the Subject of single grants, which the inbox shows, and chats did before there were Lists.
type Cards struct{}

var _ mediation.Responder = Cards{}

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
