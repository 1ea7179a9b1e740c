package consent

import (
	"github.com/gateway/gateway/internal/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/mediation/card"
	"github.com/gateway/gateway/internal/store"
)

// AllowVerb is on the buttons that approve and grant. Its argument is the term.
const AllowVerb = "allow"

// needs lists what must be granted for the content to pass unasked. Only a bare
// tool call can: a grant would say nothing of whatever came with it.
func (c Content) needs() ([]policy.Need, error) {
	if c.Kind != KindApproval || c.Tool == nil || c.Command != nil || len(c.Attachments) > 0 || c.AlwaysAsk {
		return nil, nil
	}
	call := policy.Call{Tool: c.Tool.Name, Input: c.Tool.Input}
	if c.Origin != nil {
		call.Host, call.Dir = c.Origin.Host, c.Origin.Dir
	}
	return policy.Needs(call)
}

func (r Request) grantable() bool { return len(r.Content.Needs) > 0 && !r.Terms.strict() }

func (r Request) asking() policy.Asking {
	return policy.Asking{
		ID: r.ID, Workspace: r.Workspace, AgentID: r.AgentID, AgentName: r.AgentName, TaskID: r.TaskID, Audience: r.Audience, Needs: r.Content.Needs,
	}
}

// approveByGrant settles a new request that grants cover, and leaves any other as it is.
func approveByGrant(tx *store.Tx, r Request) (Request, error) {
	if !r.grantable() {
		return r, nil
	}
	grants, err := policy.Covering(tx, r.asking())
	if err != nil || len(grants) == 0 {
		return r, err
	}
	for _, g := range grants {
		if err := g.Use(tx, r.ID); err != nil {
			return r, err
		}
	}
	by := grants[0].Actor()
	r = r.closed(Approved, Decider{Type: by.Type, ID: by.ID, Name: by.Name}, tx.Now())
	return save(tx, r, "request.approved", by)
}

func (r Request) mayGrant(who directory.Person, term policy.Term) error {
	switch {
	case term == "" || r.State != Pending:
		return nil
	case !r.grantable():
		return refusal(fault.InvalidState, r, "this request is asked every time, and no grant can be made on it")
	case term == policy.ForTask && r.TaskID == "":
		return refusal(fault.InvalidState, r, "this request belongs to no task")
	case !r.Audience.Includes(who):
		return refusal(fault.Forbidden, r, "only the people whom this agent asks by name or role can make a grant")
	}
	return nil
}

// grantOffer says what the grant buttons would allow.
func (r Request) grantOffer() card.Block {
	spans := append([]card.Span{card.Words("Allow approves this and, for a while, ")}, policy.Describe(r.Content.Needs)...)
	return card.Line(append(spans, card.Words("."))...)
}

func (r Request) grantButtons() (row []card.Button) {
	add := func(label string, term policy.Term) {
		row = append(row, card.Button{Label: label, Data: mediation.ButtonData(AllowVerb, r.ID, string(term))})
	}
	if r.TaskID != "" {
		add("Allow for this task", policy.ForTask)
	}
	add("Allow for an hour", policy.ForHour)
	return row
}
