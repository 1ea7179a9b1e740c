package inbox

import (
	"strconv"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/steering"
)

// setPresence takes the state to have, so that a stale page or a second tap cannot undo it.
func setPresence(v visit) error {
	away, err := strconv.ParseBool(v.http.PostForm.Get("away"))
	if err != nil {
		return fault.Invalid("away", "must be true or false")
	}
	return steering.SetAway(v.tx, v.person, away, v.person.Actor(via))
}
