package admin

import (
	"cmp"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	verbRevoke mediation.Verb = "revoke"
	// announceFor is how long a chat that could not be reached is still owed an announcement.
	announceFor = 7 * 24 * time.Hour
)

// Summary says in one sentence what happened.
func (a Access) Summary(p directory.Person) []card.Span {
	var what []card.Span
	switch a.Kind {
	case APIToken:
		what = []card.Span{card.Words("An API token was made for ")}
	case InboxSession:
		what = []card.Span{card.Words("A browser signed in to the inbox as ")}
	default:
		account := cmp.Or(a.Account.UserName, a.Account.User)
		what = card.Quote("The account ", account, " "+consent.Where(a.Account.Platform)+" was paired as ")
	}
	what = append(what, card.Literal(p.Name))
	return append(what, card.Dated(", ", a.CreatedAt, p.Location(), ".")...)
}

// Card returns the announcement as its person sees it now.
func (a Access) Card(p directory.Person, now time.Time) card.Card {
	c := card.Card{
		Heading: "🔑 " + a.noun() + " added",
		Body:    []card.Block{card.Line(a.Summary(p)...)},
		Status:  []card.Block{card.Line(a.status(p, now)...)},
		Ref:     a.ID,
	}
	if a.Kind == ChatAccount {
		c.Body = append(c.Body, card.Fact("Account id", a.Account.User))
	} else {
		c.Body = append(c.Body, card.Fact("Id", a.TokenID))
	}
	if !a.Works(now) {
		c.Heading = "🔒 " + a.noun() + " ended"
		return c
	}
	revoke := card.Button{Label: "🗑 Revoke", Data: mediation.ButtonData(verbRevoke, a.ID, ""), Tone: card.Negative}
	c.Buttons = [][]card.Button{{revoke}}
	return c
}

func (a Access) noun() string {
	switch a.Kind {
	case APIToken:
		return "Token"
	case InboxSession:
		return "Inbox session"
	default:
		return "Chat account"
	}
}

func (a Access) status(p directory.Person, now time.Time) []card.Span {
	end := func(before, after string) []card.Span { return card.Dated(before, a.endsAt, p.Location(), after) }
	switch {
	case a.Works(now) && a.Kind == InboxSession:
		// The date keeps the card true after the session has expired.
		return end("It can decide in your name until ", ". If that was not you, revoke it.")
	case a.Works(now):
		return []card.Span{card.Words("It can decide in your name. If that was not you, revoke it.")}
	case a.ending == revoked:
		return end("Revoked ", ". The audit log shows what it decided until then.")
	case a.ending == signedOut:
		return end("Signed out ", ".")
	default:
		return end("Expired ", ".")
	}
}

// AccessCards is the Subject of the announcements of new ways to act as a person.
type AccessCards struct{}

var _ mediation.Responder = AccessCards{}

// Kind implements mediation.Subject.
func (AccessCards) Kind() string { return accessKind }

// Render implements mediation.Subject.
func (AccessCards) Render(tx *store.Tx, id string, room directory.Room) (mediation.View, error) {
	a, found, err := store.One(tx, accessColumns, selectAccess, id)
	if err != nil || !found || room.Closed {
		return mediation.Unavailable(id), err
	}
	// One that ends before its card goes out may have been used meanwhile, so it is still sent.
	live := tx.Now().Sub(a.CreatedAt) < announceFor
	return mediation.View{Card: a.Card(room.Person, tx.Now()), Live: live}, nil
}

// Press implements mediation.Responder.
func (AccessCards) Press(tx *store.Tx, action mediation.Action) (mediation.Result, error) {
	a, err := accessOf(tx, action.Person, action.Subject)
	if err != nil {
		return mediation.Result{}, err
	}
	switch {
	case action.Verb == "":
	case action.Verb != verbRevoke:
		err = errNoAccess
	case a.Works(tx.Now()):
		err = a.revoke(tx, action.Person, action.Via)
		a.ending, a.endsAt = revoked, tx.Now()
	default:
		err = mediation.Touch(tx, a.ID) // it may have expired since it was drawn
	}
	return mediation.Result{Say: a.status(action.Person, tx.Now())}, err
}

// Reply implements mediation.Responder.
func (AccessCards) Reply(tx *store.Tx, action mediation.Action) (mediation.Result, error) {
	_, err := accessOf(tx, action.Person, action.Subject)
	return mediation.Refuse("Typed text changes nothing here, and was not passed on."), err
}

// Offer implements mediation.Responder.
func (AccessCards) Offer(*store.Tx, directory.Room) error { return nil }

// accessOf returns an announcement to its own person, and to nobody else.
func accessOf(tx *store.Tx, p directory.Person, id string) (Access, error) {
	a, found, err := store.One(tx, accessColumns, selectAccess, id)
	if err == nil && (!found || a.PersonID != p.ID) {
		return Access{}, errNoAccess
	}
	return a, err
}
