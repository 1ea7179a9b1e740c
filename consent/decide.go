package consent

import (
	"strings"
	"time"

	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const maxReason = 32_000

// Action is what a person does with a request. Buttons carry these names.
type Action string

// The actions.
const (
	Approve Action = "approve"
	Deny    Action = "deny"
	Defer   Action = "defer"
	Recheck Action = "recheck"
)

// Decision is a person's action on a request.
type Decision struct {
	Action Action
	// Via is "api", "inbox" or a platform's name.
	Via string
	// Reason may go with Approve and Deny.
	Reason string
	// Until may go with Defer. The default is an hour from now.
	Until time.Time
	// Digest, if set, must be the request's.
	Digest string
	// Grant may go with Approve, to allow the like of the request for a while.
	Grant policy.Term
}

// Decide applies a person's decision. A refusal is a *fault.Error, except that
// approving what is outdated makes it Stale, which must be committed.
func (s *Service) Decide(tx *store.Tx, who directory.Person, id string, d Decision) (Request, error) {
	if err := d.check(tx.Now()); err != nil {
		return Request{}, err
	}
	r, err := Current(tx, directory.Caller{Person: &who}, id)
	if err == nil {
		r, err = s.apply(tx, who, r, d)
	}
	if err == nil {
		r.Deliveries, err = mediation.Deliveries(tx, r.ID)
	}
	return r, err
}

func (d Decision) check(now time.Time) error {
	var problems fault.Fields
	switch d.Action {
	case Approve, Deny:
		problems.Length("reason", d.Reason, maxReason)
	case Defer, Recheck:
		if d.Reason != "" {
			problems.Add("reason", "goes only with approve or deny")
		}
	default:
		problems.Add("action", "must be approve, deny, defer or recheck")
	}
	if d.Grant != "" && (d.Action != Approve || d.Grant != policy.ForTask && d.Grant != policy.ForHour) {
		problems.Add("grant", "must be task or hour, and goes only with approve")
	}
	switch {
	case d.Until.IsZero():
	case d.Action != Defer:
		problems.Add("until", "goes only with defer")
	case !d.Until.After(now):
		problems.Add("until", "that time has passed")
	case d.Until.After(now.Add(maxLifetime)):
		problems.Add("until", "must be within 366 days")
	}
	return problems.Err()
}

// Names refuses a decision that was made about other content than the request's.
func (d Decision) Names(r Request) error {
	if d.Digest != "" && d.Digest != r.Digest {
		return refusal(fault.ContentChanged, r, "that digest is not this request's; read the request again")
	}
	return nil
}

// apply changes nothing when it refuses, so its caller may still commit.
func (s *Service) apply(tx *store.Tx, who directory.Person, r Request, d Decision) (Request, error) {
	if err := d.Names(r); err != nil {
		return r, err
	}
	actor, by, now := who.Actor(d.Via), Decider{ID: who.ID, Name: who.Name, Via: d.Via}, tx.Now()
	var (
		next      Request
		ok        bool
		eventType store.EventType
	)
	switch d.Action {
	case Recheck:
		return s.recheck(tx, r, who, actor)
	case Approve:
		if r.Kind().TakesAnswers && r.State == Pending {
			return r, refusal(fault.InvalidState, r, "questions are answered or dismissed, not approved")
		}
		if err := r.mayGrant(who, d.Grant); err != nil {
			return r, err
		}
		if r.open(now) {
			if why, err := s.outdated(tx, who, r); err != nil {
				return r, err
			} else if why != "" {
				return goStale(tx, r, why)
			}
			if r.Terms.approvedBy(who.ID) {
				return r, nil // one person counts once, wherever they tap
			}
			if enough, err := r.count(tx, by); err != nil {
				return r, err
			} else if !enough {
				return save(tx, r, store.RequestEndorsed, actor)
			}
		}
		if next, ok = r.decided(Approved, by, d.Reason, now); ok && d.Grant != "" {
			if err := policy.Give(tx, who, d.Via, r.asking(), d.Grant); err != nil {
				return r, err
			}
		}
		eventType = store.RequestApproved
	case Deny:
		next, ok = r.decided(Denied, by, d.Reason, now)
		eventType = store.RequestDenied
	case Defer:
		if d.Until.IsZero() {
			if !r.DeferredUntil.IsZero() {
				return r, nil // a second tap must not undo a later time
			}
			d.Until = now.Add(defaultDelay)
		}
		if d.Until.Equal(r.DeferredUntil) {
			return r, nil
		}
		if r.open(now) && !r.fits(d.Until) {
			return r, refusal(fault.InvalidState, r, "its asker cannot wait that long")
		}
		next, ok = r.deferred(by, d.Until.UTC().Truncate(time.Microsecond), now)
		eventType = store.RequestDeferred
	}
	if !ok {
		return r, alreadyDecided(r)
	}
	return save(tx, next, eventType, actor)
}

// addReason stores a reason that comes after the denial, from the person who denied.
func addReason(tx *store.Tx, who directory.Person, via string, r Request, text string) (Request, error) {
	if r.Reason != "" {
		text = r.Reason + "\n\n" + text
	}
	if err := (Decision{Action: Deny, Reason: text}).check(tx.Now()); err != nil {
		return r, err
	}
	r.Reason = text
	return save(tx, r, store.RequestReasonAdded, who.Actor(via))
}

// TakesReasonFrom reports whether the person may add to the reason: they denied the request.
func (r Request) TakesReasonFrom(p directory.Person) bool {
	return r.State == Denied && r.By.ID == p.ID
}

func alreadyDecided(r Request) error {
	switch r.State {
	case Approved, Denied, Answered:
		return refusal(fault.AlreadyDecided, r, "this request was already %s by %s", r.State, r.By.title())
	case Expired:
		return refusal(fault.AlreadyDecided, r, "this request has expired")
	case Stale:
		return refusal(fault.AlreadyDecided, r, "this request is stale: %s", r.Reason)
	default:
		return refusal(fault.AlreadyDecided, r, "this request was withdrawn")
	}
}

func refusal(code fault.Code, r Request, format string, args ...any) error {
	return fault.WithState(r.State, fault.New(code, format, args...))
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// Answer settles a batch of questions.
func Answer(tx *store.Tx, r Request, who directory.Person, via string) (Request, error) {
	next, ok := r.decided(Answered, Decider{ID: who.ID, Name: who.Name, Via: via}, "", tx.Now())
	if !ok {
		return r, alreadyDecided(r)
	}
	return save(tx, next, store.RequestAnswered, who.Actor(via))
}
