package consent

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

func (d Draft) key(from directory.Agent, text string) store.Key {
	return store.Key{
		Workspace: from.Workspace, Caller: from.ID, Route: "requests", Value: text, Fingerprint: d.fingerprint,
	}
}

// ForgetKey frees the idempotency key of an agent's request from which no run can still come.
// A key that has moved on to another request stays with that one.
func ForgetKey(tx *store.Tx, from directory.Agent, id string) (Request, error) {
	r, err := Current(tx, directory.Caller{Agent: &from}, id)
	if err != nil {
		return r, err
	}
	if r.State == Pending || r.MayClaim(tx.Now()) == nil {
		return r, r.Refusal(fault.InvalidState, "the request can still be decided or used; cancel it first")
	}
	if err := r.mayAskAgain(); err != nil {
		return r, err
	}
	return r, store.ForgetKeys(tx, r.ID)
}

// LeadKeyTo makes a draft's idempotency key lead to a request that exists, and withdraws the one that
// had it. A key whose request has a run stays where it is, since that run's caller may yet come back.
func (d Draft) LeadKeyTo(tx *store.Tx, from directory.Agent, keyText string, to Request) error {
	key := d.key(from, keyText)
	id, err := key.Recall(tx)
	if err != nil && !fault.Is(err, fault.IdempotencyConflict) {
		return err
	}
	if id == "" {
		return key.Remember(tx, to.ID)
	}
	holder, err := loadRow(tx, id)
	if err != nil || holder.Claim == ClaimTaken || holder.Claim == ClaimSpent {
		return err
	}
	if err := holder.withdraw(tx, to.ID, from.Actor()); err != nil {
		return err
	}
	return key.Remember(tx, to.ID)
}
