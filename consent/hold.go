package consent

import (
	"time"

	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// checkAwayOnly refuses a new request that its asker wants only from a rule, a grant, or someone who is away.
func (r Request) checkAwayOnly(tx *store.Tx, met *rule.Rule) error {
	if !r.Content.AwayOnly || r.Content.verdict(met) != Pending {
		return nil
	}
	if away, err := r.Audience.Away(tx, r.Workspace); err != nil || away {
		return err
	}
	if r.grantable() {
		if grants, err := policy.Covering(tx, r.asking()); err != nil || len(grants) > 0 {
			return err
		}
	}
	return fault.New(fault.AtDesk, "nobody who would be asked is away, and no rule or grant answers this")
}

// hold keeps a new request out of chats for as long as its asker wishes, unless someone is away.
func (r *Request) hold(tx *store.Tx) error {
	if r.Content.NotifyAfter == 0 {
		return nil
	}
	away, err := r.Audience.Away(tx, r.Workspace)
	if !away {
		r.HeldUntil = tx.Now().Add(r.Content.NotifyAfter)
	}
	return err
}

// show sends the request's card to its audience's rooms.
func (r Row) show(tx *store.Tx) error {
	rooms, err := r.Audience.Rooms(tx, r.Workspace)
	if err == nil {
		err = task.Unmute(tx, r.TaskID)
	}
	if err != nil {
		return err
	}
	return mediation.Show(tx, r.ID, r.AgentID, mediation.Urgent, rooms...)
}

// Alert brings the card to the end of its chats. What a rule or a grant approved gets its first card.
func (r Row) Alert(tx *store.Tx) error {
	err := mediation.Resend(tx, r.ID)
	if err != nil || r.By.Type != store.ActorRule && r.By.Type != store.ActorGrant {
		return err
	}
	return r.show(tx)
}

func (r *Row) release(tx *store.Tx) error {
	r.HeldUntil = time.Time{}
	if err := r.save(tx, store.RequestReleased, directory.Gateway()); err != nil {
		return err
	}
	return r.show(tx)
}

// Release sends at once the cards that were held back from a person who has now gone away.
func Release(tx *store.Tx, who directory.Person) error {
	return eachRow(tx, func(r Row) error {
		if !r.Audience.Includes(who) {
			return nil
		}
		return r.release(tx)
	}, selectHeld, who.Workspace)
}
