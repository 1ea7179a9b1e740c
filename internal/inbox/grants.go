package inbox

import (
	"net/http"
	"strconv"

	"github.com/gateway/gateway/internal/consent/policy"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/steering"
)

type grantsView struct{ Cards []cardView }

func grantsPage(v visit) (page, error) {
	grants, err := policy.List(v.tx, v.person)
	view := &grantsView{}
	for _, g := range grants {
		drawn, err := g.Card(v.tx, v.person)
		if err != nil {
			return page{}, err
		}
		c := arrange(drawn)
		c.ID, c.State, c.At, c.Form = g.ID, "approved", v.moment(g.CreatedAt), form{v.formToken(), "/grants"}
		if c.Task, err = v.linkTo(g.TaskID, "Go to its task"); err != nil {
			return page{}, err
		}
		view.Cards = append(view.Cards, c)
	}
	return page{Title: "Grants", Tab: "grants", Self: "/grants", Grants: view}, err
}

// setPresence takes the state to have, so that a stale page or a second tap cannot undo it.
func (in *inbox) setPresence(w http.ResponseWriter, r *http.Request) error {
	err := in.write(r, func(v visit) error {
		away, err := strconv.ParseBool(r.PostForm.Get("away"))
		if err != nil {
			return fault.Invalid("away", "must be true or false")
		}
		return steering.SetAway(v.tx, v.person, away, v.person.Actor(via))
	})
	if err == nil {
		http.Redirect(w, r, back(r), http.StatusSeeOther) //nolint:gosec // it is one of the inbox's own pages
	}
	return err
}
