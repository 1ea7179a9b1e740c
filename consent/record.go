package consent

import (
	"encoding/json"
	"fmt"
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

func requestColumns(r *Request) []any {
	return []any{&r.ID, &r.Workspace, &r.AgentID, &r.AgentName, &r.Audience, &r.TaskID, store.Text{Of: &r.TaskTitle},
		&r.Digest, &r.group, (*microseconds)(&r.lifetime),
		&r.CreatedAt, &r.State, &r.Revision, &r.ExpiresAt, &r.DeferredUntil, &r.ClosedAt, &r.SuccessorID, &r.replacedBy, &r.asker, &r.askerAt,
		&r.By.ID, &r.By.Name, &r.By.Via, store.Text{Of: &r.Reason}, &r.Claim, (*microseconds)(&r.claimWithin),
		&r.Attended, &r.HeldUntil, &r.By.Type, store.JSON[Terms]{Of: &r.Terms}}
}

// loadContent fills in the request's Content, and returns its size as stored.
func (r *Request) loadContent(tx *store.Tx) (int, error) {
	body, _, err := store.One(tx, store.Value[[]byte], selectContent, r.ID)
	if err == nil {
		err = json.Unmarshal(body, &r.Content)
	}
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", r.ID, err)
	}
	return len(body), nil
}

// complete fills in what is kept outside the request's own row.
func (r *Request) complete(tx *store.Tx) (size int, err error) {
	if size, err = r.loadContent(tx); err != nil {
		return 0, err
	}
	r.Deliveries, err = mediation.Deliveries(tx, r.ID)
	return size, err
}

// save stores a transition, together with all that must follow from it: the
// audit row, the edit of every card, and the waking of whoever waits.
func save(tx *store.Tx, r Request, eventType store.EventType, by store.Actor) (Request, error) {
	r.Revision++
	if err := keep(tx, r); err != nil {
		return r, err
	}
	tx.Notify(Topic(r.ID))
	// A request that was read without its content may be the gateway's own, and a notice is only a hint.
	if r.Kind().Own || r.Content.Kind == "" {
		tx.Notify(OwnTopic())
	}
	if err := mediation.Touch(tx, r.ID); err != nil {
		return r, err
	}
	if eventType == store.RequestApproved && r.Kind().Approved != nil {
		if err := r.Kind().Approved(tx, r); err != nil {
			return r, err
		}
	}
	return r, record(tx, r, eventType, by)
}

// keep stores a change that nobody sees.
func keep(tx *store.Tx, r Request) error {
	if !r.wakeAt().IsZero() {
		tx.Notify(wakeTopic)
	}
	return tx.Exec(updateRequest, r.ID, r.State, r.Revision, r.ExpiresAt, r.DeferredUntil, r.wakeAt(),
		r.ClosedAt, r.SuccessorID, r.replacedBy, r.By.ID, r.By.Name, r.By.Via, []byte(r.Reason), r.Claim, r.HeldUntil, r.By.Type, store.JSON[Terms]{Of: &r.Terms})
}

// eventData is the data of every event about a request.
type eventData struct {
	State         State     `json:"state"`
	Revision      int64     `json:"revision"`
	Digest        string    `json:"digest"`
	Rule          string    `json:"rule,omitempty"`
	TaskID        string    `json:"task_id,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	DeferredUntil time.Time `json:"deferred_until,omitzero"`
	SuccessorID   string    `json:"successor_id,omitempty"`
	ReplacedBy    string    `json:"replaced_by,omitempty"`
}

func record(tx *store.Tx, r Request, eventType store.EventType, by store.Actor) error {
	event := store.Event{Workspace: r.Workspace, Type: eventType, Subject: r.ID, Agent: r.AgentID, Audience: r.Audience.String(), Actor: by}
	return store.Record(tx, event, eventData{
		State: r.State, Revision: r.Revision, Digest: r.Digest, Rule: r.Terms.Rule, TaskID: r.TaskID, Reason: mask.Text(r.Reason),
		DeferredUntil: r.DeferredUntil, SuccessorID: r.SuccessorID, ReplacedBy: r.replacedBy,
	})
}

// catchUp applies what time has done to a request, so that no decision depends
// on the sweeper having been there first.
func catchUp(tx *store.Tx, r Request) (Request, error) {
	if next, ok := r.expired(tx.Now()); ok {
		return save(tx, next, store.RequestExpired, directory.Gateway())
	}
	if next, ok := r.lapsed(tx.Now()); ok {
		return save(tx, next, store.RequestLapsed, directory.Gateway())
	}
	if store.Due(r.HeldUntil, tx.Now()) {
		return release(tx, r)
	}
	next, ok := r.resumed(tx.Now())
	if !ok {
		return chase(tx, r)
	}
	if err := mediation.Resend(tx, r.ID); err != nil {
		return r, err
	}
	return save(tx, next, store.RequestResumed, directory.Gateway())
}

// Changed records a change that a kind or a run has made to what a request shows.
func Changed(tx *store.Tx, r Request, eventType store.EventType, by store.Actor) (Request, error) {
	return save(tx, r, eventType, by)
}
