package consent

import (
	"errors"

	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// AllowVerb is on the buttons that approve and grant. Its argument is the term.
const AllowVerb mediation.Verb = "allow"

// needs lists what must be granted for the content to pass unasked. Only a tool
// call can, and not with a command or files: a grant would say nothing of those.
func (c Content) needs() ([]policy.Need, error) {
	if !kinds[c.Kind].Grantable || c.Tool == nil || c.Command != nil || len(c.Attachments) > 0 || c.AlwaysAsk {
		return nil, nil
	}
	return policy.Needs(c.call())
}

func (c Content) call() policy.Call {
	call := policy.Call{
		Tool: c.Tool.Name, Input: c.Tool.Input, Repeatable: c.Repeatable,
		Detail: c.Detail, RequestedBy: c.RequestedBy, Links: c.Links, Labels: c.Labels,
	}
	if c.Origin != nil {
		call.Host, call.Dir = c.Origin.Host, c.Origin.Dir
	}
	return call
}

// needs returns what the request needs now. Use it and not Content.Needs: stored content is never
// rewritten, and Recheck copies it, so it may hold the wider needs of an earlier release.
func (r Request) needs() []policy.Need {
	if policy.Outdated(r.Content.Needs) {
		return policy.Renew(r.Content.Needs, r.Content.call())
	}
	return r.Content.Needs
}

func (r Request) grantable() bool { return !r.Terms.strict() && len(r.needs()) > 0 }

// lostItsGrant reports whether a card from before an upgrade offered a grant that cannot be made now.
func (r Request) lostItsGrant() bool { return policy.Outdated(r.Content.Needs) && len(r.needs()) == 0 }

// granted tells a person what their tap on Allow has granted.
func (r Request) granted() []card.Span {
	switch {
	case r.lostItsGrant():
		return []card.Span{card.Words(" No grant was made: since an upgrade, this call is asked every time.")}
	case policy.Outdated(r.Content.Needs):
		// The card that they tapped may have offered more.
		return r.describeGrant(" The grant covers ")
	}
	return []card.Span{card.Words(" The grant is in force, and your list of grants can revoke it.")}
}

// EndWideGrants ends, and returns, the grants of an earlier release that the same tap would not make now.
func EndWideGrants(tx *store.Tx) (ended []policy.Grant, err error) {
	grants, err := policy.OutdatedGrants(tx)
	if err != nil {
		return nil, err
	}
	for _, g := range grants {
		// If the request is no longer kept it has no needs, as nothing says what its card showed.
		r, err := Load(tx, g.RequestID)
		if err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
		isEnded, err := g.Review(tx, r.needs())
		if err != nil {
			return nil, err
		}
		if isEnded {
			ended = append(ended, g)
		}
	}
	return ended, nil
}

func (r Request) asking() policy.Asking {
	return policy.Asking{
		ID: r.ID, Workspace: r.Workspace, AgentID: r.AgentID, AgentName: r.AgentName, TaskID: r.TaskID,
		Audience: r.Audience, Needs: r.needs(),
	}
}

// approveByGrant settles a new request that grants cover, and leaves any other as it is.
func (r *Request) approveByGrant(tx *store.Tx) error {
	if !r.grantable() {
		return nil
	}
	grants, err := policy.Covering(tx, r.asking())
	if err != nil || len(grants) == 0 {
		return err
	}
	for _, g := range grants {
		if err := g.Use(tx, r.ID); err != nil {
			return err
		}
	}
	return r.decideAtOnce(tx, Approved, Decider(grants[0].Actor()))
}

func (r Request) mayGrant(who directory.Person, term policy.Term) error {
	switch {
	case term == "":
		return nil
	case !r.grantable():
		return r.Refusal(fault.InvalidState, "this request is asked every time, and no grant can be made on it")
	case term == policy.ForTask && r.TaskID == "":
		return r.Refusal(fault.InvalidState, "this request belongs to no task")
	case !r.Audience.Includes(who):
		return r.Refusal(fault.Forbidden, "only the people whom this agent asks by name or role can make a grant")
	}
	return nil
}

// describeGrant ends a sentence with what a grant on the request covers.
func (r Request) describeGrant(start string) []card.Span {
	return append(policy.Describe(start, r.needs()), card.Words("."))
}

// offerGrant says what the Allow buttons do.
func (r Request) offerGrant() []card.Span {
	command := coding.MembersOf(r.Content.Tool.Input).Text("command")
	return policy.DescribeOffer("Allow approves this and, for a while, ", r.needs(), command)
}

func (r Request) grantButtons() (row []card.Button) {
	add := func(label string, term policy.Term) {
		data := mediation.ButtonData(AllowVerb, r.ID, string(term))
		row = append(row, card.Button{Label: label, Data: data, Role: card.RoleGrant})
	}
	if r.TaskID != "" {
		add("Allow for this task", policy.ForTask)
	}
	add("Allow for an hour", policy.ForHour)
	return row
}
