package inbox

import (
	"net/http"
	"strconv"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/steering"
)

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
