package inbox

import (
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
)

const (
	accessPath = "/access"
	// maxUnseen keeps the list of requests in sight.
	maxUnseen = 5
)

// accessPage lists the ways to act as the visitor, each with the button that revokes it.
func accessPage(v visit) (page, error) {
	sessionID, err := directory.SessionID(v.tx, v.session)
	if err != nil {
		return page{}, err
	}
	all, err := admin.ListAccess(v.tx, v.person)
	view := &cardsView{}
	for _, a := range all {
		drawn := a.Card(v.person, v.tx.Now())
		if a.TokenID == sessionID {
			drawn.Status = []card.Block{card.Line(card.Words("This is the browser that you are using."))}
			drawn.Buttons = nil
		}
		c := arrange(drawn)
		c.ID, c.At, c.Form = a.ID, v.moment(a.CreatedAt), v.form(accessPath)
		c.State = "cancelled"
		if a.Works(v.tx.Now()) {
			c.State = "approved"
		}
		view.Cards = append(view.Cards, c)
	}
	return page{Title: "Your access", Tab: "team", Self: accessPath, Access: view}, err
}

// unseenView points out the new ways to act as the visitor.
type unseenView struct {
	Lines [][]card.Span
	// More counts those that have no line.
	More int
	// Newest is the id up to which the form acknowledges them.
	Newest, Token string
}

// unseenAccess returns nil if there is nothing to point out.
func (v visit) unseenAccess() (*unseenView, error) {
	sessionID, err := directory.SessionID(v.tx, v.session)
	if err != nil {
		return nil, err
	}
	unseen, err := admin.UnseenAccess(v.tx, v.person, sessionID)
	if err != nil || len(unseen) == 0 {
		return nil, err
	}
	view := &unseenView{More: max(len(unseen)-maxUnseen, 0), Newest: unseen[0].ID, Token: v.formToken()}
	for _, a := range unseen[:len(unseen)-view.More] {
		view.Lines = append(view.Lines, a.Summary(v.person))
	}
	return view, nil
}

func acknowledgeAccess(v visit) error {
	sessionID, err := directory.SessionID(v.tx, v.session)
	if err != nil {
		return err
	}
	return admin.Acknowledge(v.tx, v.person, sessionID, v.field("newest"))
}
