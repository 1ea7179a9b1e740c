package steering

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// maxWoken bounds the tasks that are woken by a change of presence. Any others learn of it when their wait ends.
const maxWoken = 1000

// SetAway says whether a person has left their desk. Going away sends all that was held back from them.
func SetAway(tx *store.Tx, who directory.Person, away bool, by store.Actor) error {
	if err := directory.SetAway(tx, who, away, by); err != nil {
		return err
	}
	live, err := task.Live(tx, who, directory.Room{}, maxWoken)
	for i := len(live) - 1; err == nil && i >= 0; i-- {
		tx.Notify(task.Topic(live[i].ID))
		if away && i < maxOffered {
			err = task.Unmute(tx, live[i].ID)
		}
	}
	if err != nil || !away {
		return err
	}
	return consent.Release(tx, who)
}

func presenceCommand(tx *store.Tx, a mediation.Action, away bool) (mediation.Result, error) {
	said := "🪑 You are back. Agents ask at your desk first, and a finished turn no longer waits for a reply."
	if away {
		said = "🚶 You are away. Cards come here at once, and an agent that finishes its turn waits for your reply."
	}
	return mediation.Say(said), SetAway(tx, a.Person, away, a.Person.Actor(a.Via))
}
