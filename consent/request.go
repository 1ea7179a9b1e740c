package consent

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// State is where a request stands. Only a pending request can change state.
type State string

// The states of a request.
const (
	Pending   State = "pending"
	Approved  State = "approved"
	Denied    State = "denied"
	Answered  State = "answered"
	Expired   State = "expired"
	Cancelled State = "cancelled"
	// Stale is for a request whose card no longer says what approving it would do.
	Stale State = "stale"
	// Edited is for a request that a person changed. Its successor is what can be approved.
	Edited State = "edited"
)

// event returns the type of the event that closes a request in this state.
func (s State) event() store.EventType { return store.EventType("request." + s) }

const (
	defaultDelay = time.Hour
	// timeAfterDelay is the least that a person has to decide once a deferred card is back.
	timeAfterDelay = time.Hour
	// timeToAttend is the same for a request whose expiry cannot move.
	timeToAttend = 5 * time.Minute
)

// Request is something for a person to decide. It always has its content.
type Request struct {
	Row
	Content Content
}

// Row is a request without its content, which may be large. Waits and sweeps read only this.
type Row struct {
	ID        string
	Workspace string
	AgentID   string
	AgentName string
	Audience  directory.Audience
	// TaskID and TaskTitle are empty for a request that belongs to no task.
	TaskID, TaskTitle string
	Digest            string
	CreatedAt         time.Time
	// Attended says that it is of use only while its asker waits, which is until it expires.
	Attended bool

	State State
	// Revision rises with every change that the asker may want to hear of.
	Revision      int64
	ExpiresAt     time.Time
	DeferredUntil time.Time
	ClosedAt      time.Time
	// HeldUntil is when a card that only the inbox shows so far goes to chats.
	HeldUntil time.Time
	// SuccessorID names the request that a recheck or an edit made of this one.
	SuccessorID string
	// By is who settled the request or, while it is pending, who deferred it.
	By     Decider
	Reason string
	Claim  Claim
	Terms  Terms

	group       string
	lifetime    time.Duration
	claimWithin time.Duration
	// replacedBy names the newer request of the group that withdrew this one.
	replacedBy string
	asker      askerState
	// askerAt is the replica on which the asker last waited, which alone can tell that it has left.
	askerAt string
}

// Decider is a person, and where they acted, or else what decided in their stead.
type Decider struct {
	// Type is empty for a person, or "rule", or "grant", whose maker Name then is.
	Type store.ActorType
	ID   string
	Name string
	Via  string
}

// The transitions are pure: each returns the next row, and whether it applied.

func (r Row) open(now time.Time) bool { return r.State == Pending && now.Before(r.ExpiresAt) }

func (r Row) closed(state State, by Decider, at time.Time) Row {
	r.State, r.By, r.ClosedAt, r.DeferredUntil, r.HeldUntil = state, by, at, time.Time{}, time.Time{}
	return r
}

func (r Row) decided(verdict State, by Decider, reason string, now time.Time) (Row, bool) {
	if !r.open(now) {
		return r, false
	}
	r.Reason = reason
	return r.closed(verdict, by, now), true
}

func (r Row) cancelled(replacedBy string, now time.Time) (Row, bool) {
	if !r.open(now) {
		return r, false
	}
	r.replacedBy = replacedBy
	return r.closed(Cancelled, Decider{}, now), true
}

func (r Row) deferred(by Decider, until, now time.Time) (Row, bool) {
	if !r.open(now) || !until.After(now) {
		return r, false
	}
	// Starting from the asker's own expiry lets an earlier time undo a later one.
	r.By, r.DeferredUntil, r.ExpiresAt = by, until, r.CreatedAt.Add(r.lifetime)
	if least := until.Add(timeAfterDelay); r.ExpiresAt.Before(least) && !r.Attended {
		r.ExpiresAt = least
	}
	return r, true
}

// fits reports whether the request can be deferred until the time.
func (r Row) fits(until time.Time) bool {
	return !r.Attended || !until.Add(timeToAttend).After(r.ExpiresAt)
}

func (r Row) expired(now time.Time) (Row, bool) {
	if r.State != Pending || r.open(now) {
		return r, false
	}
	return r.closed(Expired, Decider{}, r.ExpiresAt), true
}

func (r Row) resumed(now time.Time) (Row, bool) {
	if !r.open(now) || r.DeferredUntil.IsZero() || r.DeferredUntil.After(now) {
		return r, false
	}
	r.By, r.DeferredUntil = Decider{}, time.Time{}
	return r, true
}

// wakeAt returns when time alone will next change the request, or zero if never.
func (r Row) wakeAt() time.Time {
	switch {
	case r.State == Approved && r.Claim == ClaimExpected:
		return r.ClaimBy()
	case r.State != Pending:
		return time.Time{}
	}
	next := r.ExpiresAt
	for _, at := range []time.Time{r.HeldUntil, r.DeferredUntil, r.Terms.RemindAt, r.Terms.EscalateAt} {
		if !at.IsZero() && at.Before(next) {
			next = at
		}
	}
	return next
}

func (d Decider) title() string {
	switch d.Type {
	case store.ActorGrant:
		return "a grant from " + d.Name
	case store.ActorRule:
		return "the rule “" + d.Name + "”"
	}
	return d.Name
}
