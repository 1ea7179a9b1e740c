package consent

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

// Create makes a request and queues its cards. Under an idempotency key that was
// used before it returns that request as it is now, and reports false.
func (s *Service) Create(tx *store.Tx, from directory.Agent, d Draft, keyText string) (r Request, _ bool, err error) {
	key := d.key(from, keyText)
	earlier, err := recall(tx, from, key, d.again)
	if err != nil {
		return r, false, err
	}
	if earlier.ID != "" && (!d.again || earlier.sameAndOpen) {
		return earlier.Request, false, nil
	}
	r = d.request(from)
	if r.TaskID != "" {
		t, err := task.Heartbeat(tx, from, r.TaskID)
		if err != nil {
			return r, false, fault.InField("task_id", err)
		}
		r.TaskTitle, r.Audience = t.Title, t.Audience
	}
	if r.TaskID == "" || len(d.content.To) > 0 {
		if r.Audience, err = directory.Address(tx, from, d.content.To); err != nil {
			return r, false, err
		}
	}
	if err := s.open(tx, &r, d.body, from.Actor()); err != nil {
		return r, false, err
	}
	if err := earlier.giveWayTo(tx, r, from.Actor()); err != nil {
		return r, false, err
	}
	return r, true, key.Remember(tx, r.ID)
}

// keyHolder is the request to which an idempotency key leads, if there is one.
type keyHolder struct {
	Request
	// sameAndOpen says that it has this content and can still be decided or used,
	// so that asking again is only a repeat.
	sameAndOpen bool
}

func recall(tx *store.Tx, from directory.Agent, key store.Key, again bool) (h keyHolder, err error) {
	id, err := key.Recall(tx)
	differs := fault.Is(err, fault.IdempotencyConflict)
	if id == "" || err != nil && (!differs || !again) {
		return h, err
	}
	if h.Request, err = Current(tx, directory.Caller{Agent: &from}, id); err != nil || !again {
		return h, err
	}
	h.sameAndOpen = !differs && (h.State == Pending || h.Claim == ClaimExpected && h.State == Approved)
	return h, h.mayAskAgain()
}

// giveWayTo leaves nothing on the earlier card that could lead to a second run.
func (h keyHolder) giveWayTo(tx *store.Tx, newer Request, by store.Actor) error {
	if h.ID == "" {
		return nil
	}
	r, err := loadRow(tx, h.ID) // its group may have withdrawn it just now
	switch {
	case err != nil:
		return err
	case !r.recheckable(tx.Now()):
		return r.withdraw(tx, newer.ID, by)
	}
	r.SuccessorID = newer.ID
	return r.save(tx, store.RequestRechecked, by)
}

// open stores a new pending request and shows it to its audience.
func (s *Service) open(tx *store.Tx, r *Request, body string, by store.Actor) error {
	r.State, r.Revision, r.CreatedAt = Pending, 1, tx.Now()
	if r.ID == "" { // an edit has set both
		r.ID, r.ExpiresAt = ids.New(IDPrefix), tx.Now().Add(r.lifetime)
	}
	if err := task.CheckOpen(tx, r.TaskID); err != nil {
		return err
	}
	rule, err := s.opts.Rules.match(tx, *r)
	if err == nil {
		err = r.route(tx, rule)
	}
	if err != nil {
		return err
	}
	if err := r.checkAwayOnly(tx, rule); err != nil {
		return err
	}
	if err := r.replaceGroup(tx, by); err != nil {
		return err
	}
	if err := s.checkPendingLimit(tx, r.AgentID); err != nil {
		return err
	}
	if err := r.hold(tx); err != nil {
		return err
	}
	err = tx.Exec(insertRequest, r.ID, r.Workspace, r.AgentID, r.AgentName, r.Audience, r.Digest, r.group,
		r.lifetime.Microseconds(), r.CreatedAt, r.State, r.Revision, r.ExpiresAt, r.wakeAt(), r.asker,
		r.TaskID, store.Text{Of: &r.TaskTitle}, r.Claim, r.claimWithin.Microseconds(), r.Attended, r.HeldUntil,
		store.JSON[Terms]{Of: &r.Terms})
	if err != nil {
		return err
	}
	if err := r.Audience.Index(tx, r.ID); err != nil {
		return err
	}
	if err := tx.Exec(insertContent, r.ID, r.Workspace, body); err != nil {
		return err
	}
	if err := files.Use(tx, r.Content.Attachments, r.ID, r.Workspace, r.AgentID, r.Audience); err != nil {
		return err
	}
	tx.Notify(wakeTopic)
	if err := r.record(tx, store.RequestCreated, by); err != nil {
		return err
	}
	if err := r.decideByRule(tx, rule); err != nil || r.State != Pending {
		return err
	}
	if err := r.approveByGrant(tx); err != nil || r.State != Pending || !r.HeldUntil.IsZero() {
		return err
	}
	return r.show(tx)
}
