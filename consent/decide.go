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

// Action is what a person does with a request. It is the verb on its button.
type Action = mediation.Verb

// The actions.
const (
	Approve Action = "approve"
	Deny    Action = "deny"
	Defer   Action = "defer"
	Recheck Action = "recheck"
	Edit    Action = "edit"
)

// Decision is a person's action on a request.
type Decision struct {
	Action Action
	// Via is "api", "inbox" or a platform's name.
	Via string
	// Reason may go with Approve and Deny. The person's notes are put before it.
	Reason string
	// Until may go with Defer. The default is an hour from now.
	Until time.Time
	// Digest, if set, must be the request's.
	Digest string
	// Grant may go with Approve, to allow the like of the request for a while.
	Grant policy.Term
	// Changes go with Edit. They count from the request as it is.
	Changes Changes
}

// Decide applies a person's decision. A refusal is a *fault.Error, except that
// approving what is outdated makes it Stale, which must be committed.
func (s *Service) Decide(tx *store.Tx, who directory.Person, id string, d Decision) (Request, error) {
	if err := d.check(tx.Now()); err != nil {
		return Request{}, err
	}
	r, err := Current(tx, directory.Caller{Person: &who}, id)
	if err != nil {
		return r, err
	}
	err = s.apply(tx, who, &r, d)
	return r, err
}

func (d Decision) check(now time.Time) error {
	var problems fault.Fields
	switch d.Action {
	case Approve, Deny:
		problems.Length("reason", d.Reason, maxReason)
	case Defer, Recheck, Edit:
		if d.Reason != "" {
			problems.Add("reason", "goes only with approve or deny")
		}
	default:
		problems.Add("action", "must be approve, deny, defer, edit or recheck")
	}
	if (d.Action == Edit) != (len(d.Changes) > 0) {
		problems.Add("changes", "must name a value with edit, and go with nothing else")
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

// CheckDigest refuses a decision that was made about other content than the request's.
func (d Decision) CheckDigest(r Request) error {
	if d.Digest != "" && d.Digest != r.Digest {
		return r.Refusal(fault.ContentChanged, "that digest is not this request's; read the request again")
	}
	return nil
}

// apply changes nothing when it refuses, so its caller may still commit.
func (s *Service) apply(tx *store.Tx, who directory.Person, r *Request, d Decision) error {
	if err := d.CheckDigest(*r); err != nil {
		return err
	}
	switch d.Action {
	case Approve:
		return s.approve(tx, who, r, d)
	case Deny:
		return r.settle(tx, Denied, who, d)
	case Defer:
		return r.postpone(tx, who, d)
	case Edit:
		return s.edit(tx, who, r, d)
	default:
		return s.recheck(tx, r, who, who.Actor(d.Via))
	}
}

func (s *Service) approve(tx *store.Tx, who directory.Person, r *Request, d Decision) error {
	if !r.open(tx.Now()) {
		return r.alreadyDecided()
	}
	if r.Kind().TakesAnswers {
		return r.Refusal(fault.InvalidState, "questions are answered or dismissed, not approved")
	}
	if err := r.mayGrant(who, d.Grant); err != nil {
		return err
	}
	why, err := s.outdated(tx, who, *r)
	switch {
	case err != nil:
		return err
	case why != "":
		return r.goStale(tx, why)
	case r.Terms.approvedBy(who.ID):
		return r.approveAgain(tx, who, d)
	}
	enough, err := r.count(tx, d.by(who), d.Reason)
	if err != nil {
		return err
	}
	if !enough {
		return r.Save(tx, store.RequestEndorsed, who.Actor(d.Via))
	}
	if d.Grant != "" {
		if err := policy.Give(tx, who, d.Via, r.asking(), d.Grant); err != nil {
			return err
		}
	}
	return r.settle(tx, Approved, who, d)
}

// settle closes an open request with a person's verdict.
func (r *Request) settle(tx *store.Tx, verdict State, who directory.Person, d Decision) error {
	next, ok := r.decided(verdict, d.by(who), d.Reason, tx.Now())
	if !ok {
		return r.alreadyDecided()
	}
	r.Row = next
	switch {
	case verdict == Approved && r.Terms.Quorum > 0:
		r.Terms.takeLateNotes()
		r.Reason = r.Terms.Approvals[len(r.Terms.Approvals)-1].Reason
	case verdict != Answered:
		r.Reason = paragraphs(r.Terms.takeNotes(who.ID), d.Reason)
	}
	return r.Save(tx, verdict.event(), who.Actor(d.Via))
}

func (r *Request) postpone(tx *store.Tx, who directory.Person, d Decision) error {
	// A second tap, which names no time, must not undo a later one.
	until := d.Until
	if until.IsZero() {
		until = r.DeferredUntil
	}
	switch {
	case until.IsZero():
		until = tx.Now().Add(defaultDelay)
	case until.Equal(r.DeferredUntil):
		return nil
	}
	if r.open(tx.Now()) && !r.fits(until) {
		return r.Refusal(fault.InvalidState, "its asker cannot wait that long")
	}
	next, ok := r.deferred(d.by(who), until.UTC().Truncate(time.Microsecond), tx.Now())
	if !ok {
		return r.alreadyDecided()
	}
	r.Row = next
	return r.Save(tx, store.RequestDeferred, who.Actor(d.Via))
}

func (d Decision) by(who directory.Person) Decider {
	return Decider{ID: who.ID, Name: who.Name, Via: d.Via}
}

// addReason stores a reason that comes after the denial, from the person who denied.
func (r *Request) addReason(tx *store.Tx, who directory.Person, via, text string) error {
	text = paragraphs(r.Reason, text)
	if err := (Decision{Action: Deny, Reason: text}).check(tx.Now()); err != nil {
		return err
	}
	r.Reason = text
	return r.Save(tx, store.RequestReasonAdded, who.Actor(via))
}

// TakesReasonFrom reports whether the person may add to the reason: they denied the request.
func (r Row) TakesReasonFrom(p directory.Person) bool {
	return r.State == Denied && r.By.ID == p.ID
}

func (r Row) alreadyDecided() error {
	switch r.State {
	case Approved, Denied, Answered:
		return r.Refusal(fault.AlreadyDecided, "this request was already %s by %s", r.State, r.By.title())
	case Edited:
		return r.Refusal(fault.AlreadyDecided, "this request was edited by %s, and %s has taken its place",
			r.By.title(), r.SuccessorID)
	case Expired:
		return r.Refusal(fault.AlreadyDecided, "this request has expired")
	case Stale:
		return r.Refusal(fault.AlreadyDecided, "this request is stale: %s", r.Reason)
	default:
		return r.Refusal(fault.AlreadyDecided, "this request was withdrawn")
	}
}

// Refusal returns a fault that also says which state the request is in.
func (r Row) Refusal(code fault.Code, format string, args ...any) error {
	return fault.WithState(r.State, fault.New(code, format, args...))
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// Answer settles a batch of questions.
func (r *Request) Answer(tx *store.Tx, who directory.Person, via string) error {
	return r.settle(tx, Answered, who, Decision{Via: via})
}

// decideAtOnce settles a new request on behalf of a rule or a grant.
func (r *Request) decideAtOnce(tx *store.Tx, verdict State, by Decider) error {
	r.Row = r.closed(verdict, by, tx.Now())
	return r.Save(tx, verdict.event(), store.Actor{Type: by.Type, ID: by.ID, Name: by.Name})
}
