package consent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/store"
)

const maxQuorum = 50

// Terms are what a rule, or its asker, demands of a request, and how far it has come. They are stored as JSON.
type Terms struct {
	// Rule names the rule that routed it, if one did.
	Rule string `json:"rule,omitempty"`
	// Bound says that the rule limits who may approve, and does more than remind.
	Bound bool `json:"bound,omitempty"`
	// Quorum is how many people must approve, if more than one.
	Quorum int `json:"quorum,omitempty"`
	// Barred are the ids of the people who may deny it, and not approve it.
	Barred []string `json:"barred,omitempty"`
	// Approvals are those given towards the Quorum.
	Approvals []Approval `json:"approvals,omitempty"`
	// Notes are those that no tap has taken as its reason.
	Notes []Note `json:"notes,omitempty"`

	RemindAt   time.Time          `json:"remind_at,omitzero"`
	EscalateAt time.Time          `json:"escalate_at,omitzero"`
	EscalateTo directory.Audience `json:"escalate_to,omitzero"`
	Reminded   bool               `json:"reminded,omitempty"`
	Escalated  bool               `json:"escalated,omitempty"`

	// HandedOver says that the owners were given its run, since the people whom it asked are gone.
	HandedOver bool `json:"handed_over,omitempty"`
	// AgentRemoved says that it was withdrawn, or its approval voided, because its agent was removed.
	AgentRemoved bool `json:"agent_removed,omitempty"`
}

// strict reports whether the request needs more than any one person's approval, so that no grant can answer it.
func (t Terms) strict() bool { return t.Quorum > 1 || len(t.Barred) > 0 }

// sample returns content as rules see it.
func (c Content) sample(agent string) rule.Sample {
	s := rule.Sample{Agent: agent, Labels: c.Labels, RequestedBy: c.RequestedBy, Questions: kinds[c.Kind].TakesAnswers}
	if c.Tool != nil {
		s.Tool, s.Input = c.Tool.Name, c.Tool.Input
	}
	if len(c.Fields) > 0 {
		s.Input = c.fieldsAsInput()
	}
	if c.Origin != nil {
		s.Host, s.Dir = c.Origin.Host, c.Origin.Dir
	}
	if c.Command != nil {
		s.Argv, s.Program, s.Host, s.Dir = c.Command.Argv, c.Command.Path, c.Command.Host, c.Command.Dir
	}
	return s
}

// fieldsAsInput lets an expression read fields as it reads a tool's input, with whole numbers as numbers.
func (c Content) fieldsAsInput() json.RawMessage {
	values := c.values()
	for name, text := range c.Fields {
		if whole, err := strconv.Atoi(text); err == nil && strconv.Itoa(whole) == text {
			values[name] = json.RawMessage(text)
		}
	}
	input, _ := json.Marshal(values) // each value is JSON
	return input
}

// Rules are those in force, in all workspaces.
type Rules struct{ *rule.Set }

func (rules Rules) of(tx *store.Tx, workspaceID string) (rule.List, error) {
	if len(rules.All()) == 0 {
		return nil, nil
	}
	name, err := directory.WorkspaceKey(tx, workspaceID)
	return rules.In(name), err
}

// Rules returns those of a workspace.
func (s *Service) Rules(tx *store.Tx, workspace string) (rule.List, error) {
	return s.opts.Rules.of(tx, workspace)
}

// match returns the first rule that the request meets, or nil.
func (rules Rules) match(tx *store.Tx, r Request) (*rule.Rule, error) {
	if r.Kind().Own {
		return nil, nil
	}
	list, err := rules.of(tx, r.Workspace)
	return list.Match(r.Content.sample(r.AgentName)), err
}

// Forbids says which rule now denies a request that was approved earlier, or "" if none does.
func (rules Rules) Forbids(tx *store.Tx, r Request) (string, error) {
	met, err := rules.match(tx, r)
	if met == nil || met.Action != rule.Deny {
		return "", err
	}
	return strings.TrimSuffix(ruleDecider(met).title()+" denies it: "+r.ruleReason(met), ": "), err
}

// ruleReason is the rule's reason, and also says so if the rule holds only because it could not be checked.
func (r Request) ruleReason(met *rule.Rule) string {
	if doubt := met.Doubt(r.Content.sample(r.AgentName)); doubt != nil {
		return strings.TrimSpace(met.Reason + " (The rule could not be checked: " + mask.Text(doubt.Error()) + ".)")
	}
	return met.Reason
}

func ruleDecider(met *rule.Rule) Decider {
	return Decider{Type: store.ActorRule, ID: met.Name, Name: met.Name}
}

// verdict returns the state in which a rule, which may be nil, leaves a new request.
func (c Content) verdict(met *rule.Rule) State {
	switch {
	case met == nil || met.Action == rule.Route:
		return Pending
	case met.Action == rule.Deny:
		return Denied
	case len(c.To) > 0 || c.Quorum > 0 || c.AlwaysAsk:
		return Pending // its asker wants a person to decide
	case len(c.Edits) > 0:
		return Pending // nobody has seen it on a card yet
	}
	return Approved
}

// Rehearsal is what would become of a request.
type Rehearsal struct {
	// Misses has, for each rule ahead of Rule, the condition that is not met.
	Misses []string
	// Sample is the request as the rules saw it.
	Sample rule.Sample
	// Rule is nil if none is met.
	Rule     *rule.Rule
	State    State
	Audience directory.Audience
	Terms    Terms
}

// Rehearse tries a draft against the rules of its agent's workspace, and stores nothing.
// The agent need not exist. With a refusal, the Misses and the Rule still hold.
func Rehearse(tx *store.Tx, rules rule.List, from directory.Agent, d Draft) (out Rehearsal, err error) {
	r := d.request(from)
	out.Sample = r.Content.sample(from.Name)
	out.Misses, out.Rule = rules.Misses(out.Sample), rules.Match(out.Sample)
	if r.Audience, err = directory.Address(tx, from, r.Content.To); err == nil {
		err = r.route(tx, out.Rule)
	}
	out.State, out.Audience, out.Terms = r.Content.verdict(out.Rule), r.Audience, r.Terms
	return out, err
}

// decideByRule settles a new request that its rule allows or denies, and leaves any other as it is.
func (r *Request) decideByRule(tx *store.Tx, met *rule.Rule) error {
	verdict := r.Content.verdict(met)
	if verdict == Pending {
		return nil
	}
	r.Reason = r.ruleReason(met)
	return r.decideAtOnce(tx, verdict, ruleDecider(met))
}

// route gives a request that is not stored yet the audience and terms of its rule, which may be nil.
// What its asker named can narrow those, and never widen them.
func (r *Request) route(tx *store.Tx, met *rule.Rule) error {
	if len(r.Content.Edits) > 0 {
		return r.reroute(tx, met)
	}
	r.Terms = Terms{Quorum: r.Content.Quorum, Notes: r.Terms.Notes}
	if met != nil && met.Action == rule.Deny {
		return nil
	}
	if met != nil && met.Action == rule.Route {
		if err := r.follow(tx, met); err != nil {
			return err
		}
	}
	if r.Terms.Quorum == 1 {
		r.Terms.Quorum = 0
	}
	return r.attainable(tx)
}

func (r *Request) follow(tx *store.Tx, met *rule.Rule) error {
	agent, err := directory.AgentByID(tx, r.AgentID)
	if err != nil {
		return err
	}
	agent.Workspace = r.Workspace // a rehearsal's agent may not exist
	r.Terms.Rule, r.Terms.Bound = met.Name, met.Binds()
	if met.Binds() {
		if r.Audience, err = ruleAudience(tx, agent, met, met.To); err != nil {
			return err
		}
		if r.Audience, err = r.Audience.Narrow(tx, agent, r.Content.To); err != nil {
			return err
		}
	}
	if met.RemindAfter > 0 {
		r.Terms.RemindAt = tx.Now().Add(met.RemindAfter)
	}
	if met.EscalateAfter > 0 {
		r.Terms.EscalateAt = tx.Now().Add(met.EscalateAfter)
		if r.Terms.EscalateTo, err = ruleAudience(tx, agent, met, met.EscalateTo); err != nil {
			return err
		}
	}
	if r.Kind().TakesAnswers {
		return nil
	}
	r.Terms.Quorum = max(r.Terms.Quorum, met.Quorum)
	if !met.NoSelfApproval {
		return nil
	}
	tool := r.Content.Tool
	if blank(r.Content.RequestedBy) && tool != nil && (r.Attended || strings.HasPrefix(tool.Name, "mcp__")) {
		// A coding agent's bridge or an MCP server's guard knows no names, and works for the agent's owner.
		if agent.Owner == "" {
			return fault.Invalid("requested_by", "the rule %q bars self-approval, and nothing says whom this agent "+
				"works for; run `gateway agent set %s --owner NAME` on the gateway's machine", met.Name, r.AgentName)
		}
		r.Terms.Barred = []string{agent.Owner}
		return nil
	}
	if blank(r.Content.RequestedBy) {
		return fault.Invalid("requested_by", "is required, since the rule %q bars self-approval", met.Name)
	}
	requester, err := directory.FindByAlias(tx, r.Workspace, r.Content.RequestedBy)
	r.Terms.Barred = []string{requester.ID}
	if agent.Owner != "" {
		r.Terms.Barred = append(r.Terms.Barred, agent.Owner)
	}
	return fault.InField("requested_by", err)
}

// ruleAudience refuses a rule with a name that is not known, rather than ask fewer people than it says.
func ruleAudience(tx *store.Tx, agent directory.Agent, met *rule.Rule, names []string) (directory.Audience, error) {
	audience, err := directory.Address(tx, agent, names)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		why := strings.TrimPrefix(refusal.Message, "to: ")
		err = fault.New(fault.InvalidState, "the rule %q cannot be followed: %s", met.Name, why)
	}
	return audience, err
}

// attainable refuses terms that nobody could ever meet.
func (r Row) attainable(tx *store.Tx) error {
	if !r.Terms.strict() {
		return nil
	}
	everyone := r.Audience.Widen(r.Terms.EscalateTo)
	people, err := directory.People(tx, r.Workspace)
	people = slices.DeleteFunc(people, func(p directory.Person) bool {
		return !everyone.Includes(p) && !everyone.OpenToRoom() || slices.Contains(r.Terms.Barred, p.ID)
	})
	if needed := max(r.Terms.Quorum, 1); err == nil && len(people) < needed {
		why := fmt.Sprintf("it needs the approval of %d, and only %d may give it", needed, len(people))
		if r.Terms.Rule != "" {
			why += fmt.Sprintf(" under the rule %q", r.Terms.Rule)
		}
		return fault.Invalid("quorum", "%s", why)
	}
	return err
}
