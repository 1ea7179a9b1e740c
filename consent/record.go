package consent

import (
	"errors"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// microseconds is a duration as it is stored.
type microseconds time.Duration

func (m *microseconds) Scan(value any) error {
	n, _ := value.(int64)
	*m = microseconds(time.Duration(n) * time.Microsecond)
	return nil
}

func rowColumns(r *Row) []any {
	return []any{
		&r.ID, &r.Workspace, &r.AgentID, &r.AgentName, &r.Audience, &r.TaskID, store.Text{Of: &r.TaskTitle},
		&r.Digest, &r.group, (*microseconds)(&r.lifetime), &r.CreatedAt, &r.State, &r.Revision, &r.ExpiresAt,
		&r.DeferredUntil, &r.ClosedAt, &r.SuccessorID, &r.replacedBy, &r.asker, &r.askerAt,
		&r.By.ID, &r.By.Name, &r.By.Via, store.Text{Of: &r.Reason}, &r.Claim, (*microseconds)(&r.claimWithin),
		&r.Attended, &r.HeldUntil, &r.By.Type, store.JSON[Terms]{Of: &r.Terms},
	}
}

// Save stores a change, together with all that must follow from it: the
// audit row, the edit of every card, and the waking of whoever waits.
func (r *Request) Save(tx *store.Tx, event store.EventType, by store.Actor) error {
	kind := r.Kind()
	if kind.Own {
		tx.Notify(OwnTopic())
	}
	err := r.publish(tx, event, by)
	if err == nil && event == store.RequestApproved && kind.Approved != nil {
		err = kind.Approved(tx, *r)
	}
	return err
}

// save is Request.Save for any change but an approval. A row does not say whether it is
// the gateway's own, so that topic is notified in case it is.
func (r *Row) save(tx *store.Tx, event store.EventType, by store.Actor) error {
	tx.Notify(OwnTopic())
	return r.publish(tx, event, by)
}

func (r *Row) publish(tx *store.Tx, event store.EventType, by store.Actor) error {
	r.Revision++
	tx.Notify(Topic(r.ID))
	return errors.Join(r.update(tx), r.redraw(tx), r.record(tx, event, by))
}

// update writes the row and tells nobody.
func (r Row) update(tx *store.Tx) error {
	if !r.wakeAt().IsZero() {
		tx.Notify(wakeTopic)
	}
	return tx.Exec(updateRequest, r.ID, r.State, r.Revision, r.ExpiresAt, r.DeferredUntil, r.wakeAt(),
		r.ClosedAt, r.SuccessorID, r.replacedBy, r.By.ID, r.By.Name, r.By.Via, []byte(r.Reason), r.Claim,
		r.HeldUntil, r.By.Type, store.JSON[Terms]{Of: &r.Terms})
}

// eventData is the data of every event about a request.
type eventData struct {
	State         State     `json:"state"`
	Revision      int64     `json:"revision"`
	Digest        string    `json:"digest"`
	Rule          string    `json:"rule,omitempty"`
	TaskID        string    `json:"task_id,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	Note          string    `json:"note,omitempty"`
	DeferredUntil time.Time `json:"deferred_until,omitzero"`
	SuccessorID   string    `json:"successor_id,omitempty"`
	ReplacedBy    string    `json:"replaced_by,omitempty"`
	// Approvals are those of a quorum, in the event that completes it.
	Approvals []Approval `json:"approvals,omitempty"`
}

func (r Row) record(tx *store.Tx, eventType store.EventType, by store.Actor) error {
	event := store.Event{
		Workspace: r.Workspace, Type: eventType, Subject: r.ID,
		Agent: r.AgentID, Audience: r.Audience.String(), Actor: by,
	}
	data := eventData{
		State: r.State, Revision: r.Revision, Digest: r.Digest, Rule: r.Terms.Rule, TaskID: r.TaskID,
		Reason: mask.Text(r.Reason), DeferredUntil: r.DeferredUntil,
		SuccessorID: r.SuccessorID, ReplacedBy: r.replacedBy,
	}
	switch {
	case eventType == store.RequestNoted:
		data.Note = mask.Text(r.Terms.Notes[len(r.Terms.Notes)-1].Text)
	case eventType == store.RequestEndorsed, eventType == store.RequestReasonAdded && r.State == Pending:
		data.Reason = mask.Text(r.Terms.Approvals[r.Terms.approvalOf(by.ID)].Reason)
	case eventType == store.RequestApproved:
		for _, a := range r.Terms.Approvals {
			a.Reason = mask.Text(a.Reason)
			data.Approvals = append(data.Approvals, a)
		}
	}
	return store.Record(tx, event, data)
}

// catchUp applies what time has done to a request, so that no decision depends
// on the sweeper having been there first.
func (r *Row) catchUp(tx *store.Tx) error {
	if next, ok := r.expired(tx.Now()); ok {
		*r = next
		return r.save(tx, store.RequestExpired, directory.Gateway())
	}
	if next, ok := r.lapsed(tx.Now()); ok {
		*r = next
		return r.save(tx, store.RequestLapsed, directory.Gateway())
	}
	if store.Due(r.HeldUntil, tx.Now()) {
		return r.release(tx)
	}
	next, ok := r.resumed(tx.Now())
	if !ok {
		return r.remindOrEscalate(tx)
	}
	if err := mediation.Resend(tx, r.ID); err != nil {
		return err
	}
	*r = next
	return r.save(tx, store.RequestResumed, directory.Gateway())
}
