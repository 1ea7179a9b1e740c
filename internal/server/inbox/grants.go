package inbox

import (
	"github.com/gateway/gateway/consent/policy"
)

func grantsPage(v visit) (page, error) {
	grants, err := policy.List(v.tx, v.person)
	view := &cardsView{}
	for _, g := range grants {
		drawn, err := g.Card(v.tx, v.person)
		if err != nil {
			return page{}, err
		}
		c := arrange(drawn)
		c.ID, c.State, c.At, c.Form = g.ID, "approved", v.moment(g.CreatedAt), v.form("/grants")
		if c.Task, err = v.linkTo(g.TaskID, "Go to its task"); err != nil {
			return page{}, err
		}
		view.Cards = append(view.Cards, c)
	}
	return page{Title: "Grants", Tab: "grants", Self: "/grants", Grants: view}, err
}
