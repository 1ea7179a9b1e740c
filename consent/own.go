package consent

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// needsCard reports whether a settled request must still be sent to chats: the gateway made it and
// a rule approved it, so the card is the only notice, or work waits for it to be rechecked.
func (r Request) needsCard() bool {
	ranOut := (r.State == Expired || r.Claim == ClaimLapsed) && r.SuccessorID == ""
	return r.Kind().Own && r.By.Type != "" || r.Kind().AwaitsRecheck && ranOut
}

// OwnTopic changes with every request that is the gateway's own.
func OwnTopic() store.Topic { return store.Topic{Kind: "own request"} }

// Own describes a request of the gateway's own.
type Own struct {
	Content  Content
	Lifetime time.Duration
	// From is the agent on whose behalf it is made.
	From     directory.Agent
	Audience directory.Audience
	// ApprovedBy, if set, is the setting that approves it at once. Its card is then a notice.
	ApprovedBy *Decider
}

// CreateOwn makes a request of the gateway's own, and queues its cards.
func (s *Service) CreateOwn(tx *store.Tx, o Own) (Request, error) {
	d, err := newDraft(o.Content, o.Lifetime)
	if err != nil {
		return Request{}, err
	}
	r := d.request(o.From)
	r.Audience = o.Audience
	err = s.open(tx, &r, d.body, o.From.Actor())
	if err == nil && o.ApprovedBy != nil {
		err = r.decideAtOnce(tx, Approved, *o.ApprovedBy)
	}
	return r, err
}

// Latest returns a request or, if it was rechecked or edited, its newest successor.
func Latest(tx *store.Tx, id string) (Request, error) {
	r, err := Load(tx, id)
	if err != nil || r.SuccessorID == "" {
		return r, err
	}
	return Latest(tx, r.SuccessorID)
}

// NameApproval puts other words on a pending request's Approve button, and at the top of its card.
func NameApproval(c *card.Card, r Request, label, heading string) {
	if r.State != Pending {
		return
	}
	c.Buttons[0][0].Label = label
	if c.Heading != deferredHeading {
		c.Heading = heading
	}
}

// Withdraw takes back a request of the gateway's own that is pending, or approved and unused.
func Withdraw(tx *store.Tx, r Request, replacedBy string) error {
	if r.State == Pending && replacedBy == "" {
		return r.goStale(tx, "What it was for is no longer there.")
	}
	return r.withdraw(tx, replacedBy, directory.Gateway())
}

// Spend records that the gateway has acted on an approval that needs no run.
func Spend(tx *store.Tx, r Request) error {
	r.Claim = ClaimSpent
	return r.Save(tx, store.RequestUsed, directory.Gateway())
}

func (r *Request) goStale(tx *store.Tx, why string) error {
	r.Row = r.closed(Stale, Decider{}, tx.Now())
	r.Reason = why
	return r.Save(tx, store.RequestStale, directory.Gateway())
}

// outdated asks the request's kind whether its card still holds, for a person who may approve it.
func (s *Service) outdated(tx *store.Tx, who directory.Person, r Request) (why string, err error) {
	kind := r.Kind()
	if kind.Own && who.Role != directory.Owner {
		return "", r.Refusal(fault.Forbidden, "only an owner installs and sets up skills")
	}
	if kind.Outdated == nil {
		return "", nil
	}
	return kind.Outdated(tx, s.opts.Machine, r)
}
