package consent

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// Cancel withdraws an agent's own request, or voids its approval of something to
// run that is not claimed yet. Repeating it changes nothing.
// For an edited request it does that to the newest successor, of which the agent may not have heard.
func Cancel(tx *store.Tx, from directory.Agent, id string) (Request, error) {
	r, err := Current(tx, directory.Caller{Agent: &from}, id)
	if err != nil {
		return r, err
	}
	if r.State == Edited {
		latest, err := Latest(tx, id)
		if err != nil {
			return r, err
		}
		return Cancel(tx, from, latest.ID)
	}
	toRun := r.Claim == ClaimExpected || r.Content.Runnable != (Runnable{})
	switch {
	case r.State == Pending, toRun && r.MayClaim(tx.Now()) == nil:
		err = r.withdraw(tx, "", from.Actor())
	case r.State != Cancelled && r.Claim != ClaimVoid:
		err = r.alreadyDecided()
	}
	if err == nil {
		r.Row, err = loadRow(tx, id)
	}
	return r, err
}

// WithdrawTask withdraws the pending requests of a task that is being stopped, and voids its unused approvals.
func WithdrawTask(tx *store.Tx, taskID string, by store.Actor) error {
	return eachRow(tx, func(r Row) error { return r.withdraw(tx, "", by) }, selectOpenOfTask, taskID)
}

// WithdrawAgent does the same for an agent that is being removed.
func WithdrawAgent(tx *store.Tx, agentID string) error {
	return eachRow(tx, func(r Row) error {
		r.Terms.AgentRemoved = true
		return r.withdraw(tx, "", directory.Admin())
	}, selectOpenOfAgent, agentID)
}

// replaceGroup withdraws the pending requests of a new request's group.
func (r Row) replaceGroup(tx *store.Tx, by store.Actor) error {
	if r.group == "" {
		return nil
	}
	replace := func(older Row) error { return older.withdraw(tx, r.ID, by) }
	return eachRow(tx, replace, selectOpenInGroup, r.AgentID, r.group)
}

// withdraw cancels a pending request, voids one that is approved and unused, and leaves any other.
func (r Row) withdraw(tx *store.Tx, replacedBy string, by store.Actor) error {
	next, ok := r.cancelled(replacedBy, tx.Now())
	event := store.RequestCancelled
	switch {
	case r.MayClaim(tx.Now()) == nil:
		next.Claim, event = ClaimVoid, store.RequestVoided
	case !ok:
		return nil
	case r.Terms.AgentRemoved:
		next.Reason = "Its agent was removed."
	case by.Type == store.ActorPerson && replacedBy == "":
		next.By = Decider{ID: by.ID, Name: by.Name, Via: by.Via}
	}
	return next.save(tx, event, by)
}
