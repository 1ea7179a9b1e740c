package policy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

func withRules(rules []rule.Rule) func(*server.Options) {
	for i := range rules {
		rules[i].Workspace = "default"
	}
	return func(o *server.Options) { o.Config.Rules = rules }
}

// team is a gateway with three members. A change to the rules holds from its next start.
type team struct {
	*gatewaytest.Gateway
	t             *testing.T
	ann, bob, cat *client.Client
}

var trio = []string{"ann", "bob", "cat"}

func startTeam(t *testing.T, rules ...rule.Rule) team {
	g := apitest.Start(t, withRules(rules))
	member := func(name string) *client.Client { return g.As(g.Person("default", name)) }
	return team{g, t, member("ann"), member("bob"), member("cat")}
}

func (g team) decide(who *client.Client, id string, d client.NewDecision, want client.State, approvals int) client.Request {
	g.t.Helper()
	r, err := who.Decide(g.t.Context(), id, d)
	if err != nil || r.State != want || len(r.Approvals) != approvals {
		g.t.Fatalf("%s gives %s with %+v, %v; want %s with %d approvals", d.Action, r.State, r.Approvals, err, want, approvals)
	}
	return r
}

func (g team) wantOutsider(who *client.Client, id string) {
	g.t.Helper()
	apitest.Refused(who.Decide(g.t.Context(), id, apitest.Approve))(g.t, 404, "not_found")
}

func (g team) wantInvalid(r client.NewRequest, text string) {
	g.t.Helper()
	if got := apitest.Refused(g.Agent.Create(g.t.Context(), r, ""))(g.t, 422, "invalid_params"); !strings.Contains(got.Detail, text) {
		g.t.Errorf("refused with %q, want %q", got.Detail, text)
	}
}

func (g team) events(id, eventType string) []client.Event {
	all := apitest.Must(g.As(g.Owner).Audit(g.t.Context(), ""))(g.t).Items
	return slices.DeleteFunc(all, func(e client.Event) bool { return e.Subject != id || e.Type != eventType })
}

func TestAnAutomaticDecisionNamesItsRuleInTheReplyAndTheAuditLog(t *testing.T) {
	g := startTeam(t,
		rule.Rule{Name: "never", Commands: []string{"git push"}, Action: "deny", Reason: "Open a pull request."},
		rule.Rule{Name: "git", Agents: []string{"cli"}, Tools: []string{"Bash"}, Commands: []string{"git *"}, Action: "allow"})
	for script, want := range map[string][3]string{"git push": {"denied", "never", "Open a pull request."}, "git log": {"approved", "git"}} {
		r := g.Ask(apitest.Bash(script))
		if d := r.Decision; d == nil || d.By.Type != "rule" || [3]string{string(r.State), d.By.Name, d.Reason} != want || len(r.Approvals) > 0 {
			t.Fatalf("%s is %s by %+v", script, r.State, d)
		}
		if logged := g.events(r.ID, "request."+want[0]); len(logged) != 1 || logged[0].Actor != r.Decision.By {
			t.Errorf("%s is logged as %+v", script, logged)
		}
	}
	apitest.WantAsked(t, g.Gateway, apitest.Bash("git push", apitest.To("ann")), client.Denied)
	for _, r := range []client.NewRequest{
		apitest.Bash("ls"), apitest.Bash("git log", apitest.To("ann")), apitest.Bash("git log", func(r *client.NewRequest) { r.Quorum = 1 }),
		apitest.Bash("git log", func(r *client.NewRequest) { r.AlwaysAsk = true }), apitest.Bash("git log --token=ghp_" + strings.Repeat("aB3", 12)),
	} {
		apitest.WantAsked(t, g.Gateway, r, client.Pending)
	}
	for _, other := range []*client.Client{g.NewAgent(g.Owner, "other"), g.NewAgent(g.Person("acme", "owner"), "cli")} {
		if r := apitest.Must(other.Create(t.Context(), apitest.Bash("git log"), ""))(t); r.State != client.Pending {
			t.Errorf("the request of %s is %s", r.Agent, r.State)
		}
	}
}

func TestMaskingHidesNoCommandFromARule(t *testing.T) {
	g := startTeam(t, rule.Rule{Name: "never", Commands: []string{"shred"}, Action: "deny"})
	for _, script := range []string{`PASSWORD="$(shred x)" ls`, "login --password `shred x`", "TOKEN=aB3dE5fG7hJ9kL1m;shred x", `curl -H "Authorization: Bearer $(shred x)" a`} {
		apitest.WantAsked(t, g.Gateway, apitest.Bash(script), client.Denied)
	}
}

func TestAnAgentTightensARuleAndNeverLoosensIt(t *testing.T) {
	g := startTeam(t, rule.Rule{Name: "two", Labels: map[string]string{"env": "prod*"}, Action: "route", To: trio, Quorum: 2})
	asking := func(quorum int, names ...string) client.NewRequest {
		return client.NewRequest{Title: "Deploy?", Labels: map[string]string{"env": "production"}, Quorum: quorum, To: names}
	}
	for asked, want := range []int{2, 2, 2, 3} {
		if r := g.Ask(asking(asked)); r.Quorum != want || r.Rule != "two" {
			t.Errorf("asking for %d gives %d under %q", asked, r.Quorum, r.Rule)
		}
	}
	g.wantInvalid(asking(0, "ann", "owner"), "only narrow")
	g.wantInvalid(asking(1, "ann", "ANN"), "only 1 may")
	g.wantInvalid(asking(4), "only 3 may")
	g.wantOutsider(g.cat, g.Ask(asking(0, "ann", "bob")).ID)
	ofOwnersTask := asking(0)
	ofOwnersTask.TaskID = apitest.NewTask(t, g.Gateway)
	g.wantOutsider(g.As(g.Owner), g.Ask(ofOwnersTask).ID)
}

func TestARuleWithAnUnknownNameRefusesTheRequest(t *testing.T) {
	g := startTeam(t, rule.Rule{Name: "slip", Action: "route", To: []string{"ann", "bbo"}})
	if got := apitest.Refused(g.Agent.Create(t.Context(), apitest.Titled("Go?"), ""))(t, 409, "invalid_state"); !strings.Contains(got.Detail, `"bbo"`) {
		t.Errorf("refused with %q", got.Detail)
	}
}

func TestAQuorumCountsPeopleWhoAreStillThereAndOneDenialEndsIt(t *testing.T) {
	g := startTeam(t, rule.Rule{Name: "two", Action: "route", To: trio, Quorum: 2})
	id := g.Ask(apitest.Titled("Deploy?")).ID
	g.decide(g.ann, id, apitest.Approve, client.Pending, 1)
	g.decide(g.As(g.Person("default", "ann")), id, apitest.Approve, client.Pending, 1)
	apitest.Refused(g.Agent.Claim(t.Context(), id, client.Claim{ClaimID: apitest.ClaimID}))(t, 409, "not_approved")
	g.Restart()
	g.decide(g.bob, id, apitest.Approve, client.Approved, 2)
	if logged := g.events(id, "request.endorsed"); len(logged) != 1 || logged[0].Actor.Name != "ann" {
		t.Errorf("the first approval is logged as %+v", logged)
	}

	id = g.Ask(apitest.Titled("Deploy again?")).ID
	g.decide(g.ann, id, apitest.Approve, client.Pending, 1)
	g.decide(g.cat, id, apitest.Deny, client.Denied, 1)
	apitest.Refused(g.bob.Decide(t.Context(), id, apitest.Approve))(t, 409, "already_decided")

	id = g.Ask(apitest.Titled("And again?")).ID
	g.decide(g.ann, id, apitest.Approve, client.Pending, 1)
	leaving := g.Person("default", "ann")
	g.Write(func(tx *store.Tx) error { return directory.RemovePerson(tx, leaving) })
	g.decide(g.bob, id, apitest.Approve, client.Pending, 1)
}

func TestARuleBarsTheAgentsOwnerAndTheRequester(t *testing.T) {
	g := startTeam(t, rule.Rule{Name: "peer", Action: "route", To: trio, NoSelfApproval: true})
	ann, bob := g.Person("default", "ann"), g.Person("default", "bob")
	g.Write(func(tx *store.Tx) error {
		if err := ann.SetAliases([]string{"ann-gh"}); err != nil {
			return err
		}
		if err := directory.SetOwner(tx, apitest.Must(directory.FindAgent(tx, bob.Workspace, "cli"))(t), bob); err != nil {
			return err
		}
		return directory.UpdatePerson(tx, ann, directory.Admin())
	})
	r := apitest.Titled("Deploy?")
	g.wantInvalid(r, "is required")
	r.RequestedBy = "nobody"
	g.wantInvalid(r, "name or alias")
	r.RequestedBy = "@Ann-GH"
	id := g.Ask(r).ID
	for _, barred := range []*client.Client{g.ann, g.bob} {
		apitest.Refused(barred.Decide(t.Context(), id, apitest.Approve))(t, 403, "forbidden")
	}
	g.decide(g.cat, id, apitest.Approve, client.Approved, 1)
	g.decide(g.ann, g.Ask(r).ID, apitest.Deny, client.Denied, 0)
	r.To = []string{"ann"}
	g.wantInvalid(r, "only 0 may")
}

func TestNoGrantAnswersUnderAQuorumOrABar(t *testing.T) {
	g := startTeam(t,
		rule.Rule{Name: "two", Labels: map[string]string{"rule": "two"}, Action: "route", To: trio, Quorum: 2},
		rule.Rule{Name: "peer", Labels: map[string]string{"rule": "peer"}, Action: "route", To: trio, NoSelfApproval: true})
	apitest.Grant(t, g.Gateway, g.ann, apitest.Bash("git status", apitest.To(trio...)), "hour")
	apitest.WantAsked(t, g.Gateway, apitest.Bash("git status", apitest.To(trio...)), client.Approved)
	for _, rule := range []string{"two", "peer"} {
		r := apitest.Bash("git status", func(r *client.NewRequest) { r.Labels, r.RequestedBy = map[string]string{"rule": rule}, "bob" })
		apitest.WantAsked(t, g.Gateway, r, client.Pending)
		apitest.Refused(g.ann.Decide(t.Context(), g.Ask(r).ID, apitest.Allow("hour")))(t, 409, "invalid_state")
	}
}

func TestRecheckStartsTheCountAfresh(t *testing.T) {
	g := startTeam(t, rule.Rule{Name: "two", Action: "route", To: trio, Quorum: 2})
	id := g.Ask(apitest.Titled("Deploy?")).ID
	g.decide(g.ann, id, apitest.Approve, client.Pending, 1)
	g.Advance(25 * time.Hour)
	id = g.decide(g.bob, id, apitest.Recheck, client.Expired, 1).SuccessorID
	g.decide(g.bob, id, apitest.Approve, client.Pending, 1)
	g.decide(g.ann, id, apitest.Approve, client.Approved, 2)
}

func TestEscalationOpensTheRequestAndItsFilesToMorePeople(t *testing.T) {
	g := startTeam(t, rule.Rule{Name: "late", Action: "route", To: trio[:1], EscalateAfter: time.Hour, EscalateTo: trio[1:2]})
	file := apitest.Must(g.Agent.Upload(t.Context(), "plan.txt", []byte("the plan")))(t)
	r := g.Ask(client.NewRequest{Title: "Apply?", Attachments: []string{file.ID}})
	g.wantOutsider(g.bob, r.ID)
	apitest.Refused(g.bob.Download(t.Context(), file.ID))(t, 404, "not_found")
	g.Stop()
	g.Advance(time.Hour)
	g.Restart()
	g.Until(r.ID, func(now client.Request) bool { return now.Revision > r.Revision })
	for _, who := range []*client.Client{g.ann, g.bob} {
		if got := apitest.Must(who.Download(t.Context(), file.ID))(t); string(got) != "the plan" {
			t.Errorf("the file is %q", got)
		}
	}
	g.wantOutsider(g.cat, r.ID)
	g.decide(g.bob, r.ID, apitest.Approve, client.Approved, 1)
}

func TestADenyRuleAddedAfterTheApprovalBlocksTheClaim(t *testing.T) {
	rules := []rule.Rule{{Name: "freeze", Commands: []string{"other"}, Action: "deny", Reason: "Not this week."}}
	g, command := startTeam(t, rules...), &client.Command{Argv: []string{"deploy"}}
	id := g.Ask(client.NewRequest{Kind: "command", Title: "Deploy?", Command: command}).ID
	g.decide(g.As(g.Owner), id, apitest.Approve, client.Approved, 1)
	for _, denied := range []string{"deploy", "other"} { // lifting the rule does not bring the approval back
		g.Stop()
		rules[0].Commands = []string{denied}
		g.Restart()
		apitest.Refused(g.Agent.Claim(t.Context(), id, client.Claim{ClaimID: apitest.ClaimID, Command: command}))(t, 409, "run_closed")
		if run := g.Get(id).Run; run.State != client.RunBlocked || run.Reason != "the rule “freeze” denies it: Not this week." {
			t.Errorf("the run is %+v", run)
		}
	}
	apitest.Refused(g.As(g.Owner).Decide(t.Context(), id, apitest.Recheck))(t, 409, "invalid_state")
	if logged := g.events(id, "run.blocked"); len(logged) != 1 {
		t.Errorf("logged %+v", logged)
	}
}

// BenchmarkThousandRules alternates between a gateway with no rules and one with 1,000 that are not met.
// The target is a ratio of at most 2.
func BenchmarkThousandRules(b *testing.B) {
	rules := make([]rule.Rule, 1000)
	for i := range rules {
		name := fmt.Sprint("name", i)
		rules[i] = []rule.Rule{
			{Agents: []string{name}, Action: "deny"},
			{Tools: []string{"mcp__" + name + "__*"}, Action: "allow"},
			{Labels: map[string]string{"env": name}, Action: "route"},
			{Commands: []string{"git " + name + " *"}, Action: "allow"},
			{Commands: []string{"git " + name}, Action: "deny"},
		}[i%5]
	}
	roomy := func(o *server.Options) { o.Config.PendingLimit = 1 << 20 }
	gateways := []*gatewaytest.Gateway{gatewaytest.Start(b, nil, roomy), gatewaytest.Start(b, nil, roomy, withRules(rules))}
	r := client.NewRequest{
		Title: "Run it?", Labels: map[string]string{"env": "staging"},
		Tool: &client.Tool{Name: "Bash", Input: json.RawMessage(`{"command": "git fetch origin && go test ./..."}`)},
	}
	var times [2][]time.Duration
	for order := []int{0, 1}; b.Loop(); slices.Reverse(order) {
		for _, i := range order {
			began := time.Now()
			made := gateways[i].Ask(r)
			times[i] = append(times[i], time.Since(began))
			if _, err := gateways[i].Agent.Cancel(b.Context(), made.ID); err != nil {
				b.Fatal(err)
			}
		}
	}
	median := func(i int) float64 { return float64(slices.Sorted(slices.Values(times[i]))[len(times[i])/2]) }
	b.ReportMetric(median(0)/1e3, "µs-without")
	b.ReportMetric(median(1)/1e3, "µs-with")
	b.ReportMetric(median(1)/median(0), "ratio")
	// On a busy machine the medians are mostly waiting for a core, and the fastest are not.
	b.ReportMetric(float64(slices.Min(times[0]))/1e3, "µs-fastest-without")
	b.ReportMetric(float64(slices.Min(times[1]))/1e3, "µs-fastest-with")
}

func TestRulesHoldAtTheDesk(t *testing.T) {
	g := startTeam(t,
		rule.Rule{Name: "never", Commands: []string{"git push"}, Action: "deny"},
		rule.Rule{Name: "reading", Commands: []string{"git log"}, Action: "allow"},
		rule.Rule{Name: "two", Labels: map[string]string{"rule": "two"}, Action: "route", To: trio, Quorum: 2})
	awayOnly := func(r *client.NewRequest) { r.AwayOnly = true }
	apitest.WantAsked(t, g.Gateway, apitest.Bash("git push", awayOnly), client.Denied)
	apitest.WantAsked(t, g.Gateway, apitest.Bash("git log", awayOnly), client.Approved)
	apitest.Grant(t, g.Gateway, g.ann, apitest.Bash("git status", apitest.To(trio...)), "hour")
	apitest.WantAsked(t, g.Gateway, apitest.Bash("git status", awayOnly, apitest.To(trio...)), client.Approved)
	for _, r := range []client.NewRequest{
		apitest.Bash("make", awayOnly),
		apitest.Bash("git log", awayOnly, func(r *client.NewRequest) { r.AlwaysAsk = true }),
		apitest.Bash("git status", awayOnly, apitest.To(trio...), func(r *client.NewRequest) { r.Labels = map[string]string{"rule": "two"} }),
	} {
		apitest.Refused(g.Agent.Create(t.Context(), r, ""))(t, 409, "at_desk")
	}
}

func TestAnExpressionReadsFieldsAndIsTriedAgainAfterAnEdit(t *testing.T) {
	g := startTeam(t,
		rule.Rule{Name: "few", Action: rule.Allow, When: rule.NewWhen("input.replicas <= 3", 1)},
		rule.Rule{Name: "many", Action: rule.Deny, When: rule.NewWhen("input.replicas > 50", 1)})
	scale := func(replicas string) client.NewRequest {
		return client.NewRequest{Title: "Scale?", Fields: map[string]string{"replicas": replicas}}
	}
	apitest.WantAsked(t, g.Gateway, scale("3"), client.Approved)
	apitest.WantAsked(t, g.Gateway, scale("three"), client.Denied)
	for value, want := range map[string]client.State{`"2"`: client.Pending, `"51"`: client.Denied} {
		edit := client.NewDecision{Action: client.Edit, Changes: client.Changes{"replicas": json.RawMessage(value)}}
		edited := g.decide(g.As(g.Owner), g.Ask(scale("10")).ID, edit, client.Edited, 0)
		if got := g.Get(edited.SuccessorID).State; got != want {
			t.Errorf("an edit to %s is %s, want %s", value, got, want)
		}
	}
}
