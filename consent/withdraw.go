package consent

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// Cancel withdraws an agent's own request, or voids its approval of something to
// run that is not claimed yet. Repeating it changes nothing.
func Cancel(tx *store.Tx, from directory.Agent, id string) (Request, error) {
	r, err := Current(tx, directory.Caller{Agent: &from}, id)
	if err != nil {
		return r, err
	}
	switch toRun := r.Claim == ClaimExpected || r.Content.Runnable != (Runnable{}); {
	case r.State == Pending, toRun && r.MayClaim(tx.Now()) == nil:
		err = withdraw(tx, []Request{r}, "", from.Actor())
	case r.State != Cancelled && r.Claim != ClaimVoid:
		err = alreadyDecided(r)
	}
	if err != nil {
		return r, err
	}
	return Get(tx, directory.Caller{Agent: &from}, id)
}

// WithdrawTask withdraws the pending requests of a task that is being stopped, and voids its unused approvals.
func WithdrawTask(tx *store.Tx, taskID string, by store.Actor) error {
	open, err := store.All(tx, requestColumns, selectOpenOfTask, taskID)
	if err != nil {
		return err
	}
	return withdraw(tx, open, "", by)
}

func withdrawOlder(tx *store.Tx, newer Request, by store.Actor) error {
	if newer.group == "" {
		return nil
	}
	older, err := store.All(tx, requestColumns, selectOpenInGroup, newer.AgentID, newer.group)
	if err != nil {
		return err
	}
	return withdraw(tx, older, newer.ID, by)
}

// withdraw cancels those of the requests that are pending, and voids those that are approved and unused.
func withdraw(tx *store.Tx, requests []Request, replacedBy string, by store.Actor) error {
	for _, r := range requests {
		next, ok := r.cancelled(replacedBy, tx.Now())
		eventType := store.RequestCancelled
		switch {
		case r.MayClaim(tx.Now()) == nil:
			next.Claim, eventType = ClaimVoid, store.RequestVoided
		case !ok:
			continue
		case r.Terms.AgentRemoved:
			next.Reason = "Its agent was removed."
		case by.Type == store.ActorPerson && replacedBy == "":
			next.By = Decider{ID: by.ID, Name: by.Name, Via: by.Via}
		}
		if _, err := save(tx, next, eventType, by); err != nil {
			return err
		}
	}
	return nil
}

// WithdrawAgent withdraws the pending requests of an agent that is being removed, and voids its unused approvals.
func WithdrawAgent(tx *store.Tx, agentID string) error {
	open, err := store.All(tx, requestColumns, selectOpenOfAgent, agentID)
	if err != nil {
		return err
	}
	for i := range open {
		open[i].Terms.AgentRemoved = true
	}
	return withdraw(tx, open, "", directory.Admin())
}
