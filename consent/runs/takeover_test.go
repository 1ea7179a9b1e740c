package runs_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func refund(amount string) *client.Tool {
	return &client.Tool{Name: "mcp__shop__refund", Input: json.RawMessage(`{"amount":` + amount + `}`)}
}

// passedOn plays a hook that has allowed a refund of 5.
func (g runRig) passedOn() (id, task string) {
	task = apitest.NewTask(g.t, g.Gateway)
	id = g.approved(client.NewRequest{Title: "Refund?", Tool: refund("5"), TaskID: task}, "")
	apitest.Must(g.claim(id, client.Claim{ClaimID: "hook", Tool: refund("5"), Heartbeat: new(false)}))(g.t)
	return id, task
}

func TestOneProxyTakesOverAHooksClaim(t *testing.T) {
	g := startRuns(t)
	id, _ := g.passedOn()
	ask := client.NewRequest{Title: "Use refund?", Tool: refund("5"), TakeOver: true}
	if r := apitest.Must(g.Agent.Create(t.Context(), ask, "k"))(t); r.ID != id {
		t.Fatalf("it made %s", r.ID)
	}
	apitest.Refused(g.claim(id, client.Claim{ClaimID: "a", Tool: refund("5")}))(t, 409, "already_claimed")
	apitest.Refused(g.claim(id, client.Claim{ClaimID: "a", Tool: refund("6"), TakeOver: true}))(t, 409, "content_changed")
	run := apitest.Must(g.claim(id, client.Claim{ClaimID: "a", Tool: refund("5"), TakeOver: true, Start: true}))(t).Run
	if run.State != client.RunRunning || !run.Heartbeat || run.StartedAt.IsZero() {
		t.Errorf("the run is %+v", run)
	}
	apitest.Refused(g.claim(id, client.Claim{ClaimID: "b", Tool: refund("5"), TakeOver: true}))(t, 409, "already_claimed")
	apitest.Refused(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "hook", State: client.RunPassed}))(t, 409, "already_claimed")
}

func TestOnlyAFreshClaimOfTheSameCallIsTakenOver(t *testing.T) {
	for name, spoil := range map[string]func(g runRig, id, task string, ask *client.NewRequest) *client.Client{
		"other input": func(g runRig, _, _ string, ask *client.NewRequest) *client.Client {
			ask.Tool = refund("6")
			return g.Agent
		},
		"other agent": func(g runRig, _, _ string, _ *client.NewRequest) *client.Client { return g.NewAgent(g.Owner, "other") },
		"too late": func(g runRig, id, _ string, _ *client.NewRequest) *client.Client {
			g.Advance(6 * time.Minute)
			apitest.Refused(g.claim(id, client.Claim{ClaimID: "a", Tool: refund("5"), TakeOver: true}))(g.t, 409, "already_claimed")
			return g.Agent
		},
		"reported": func(g runRig, id, _ string, _ *client.NewRequest) *client.Client {
			apitest.Must(g.Agent.Report(g.t.Context(), id, client.Outcome{ClaimID: "hook", State: client.RunPassed}))(g.t)
			return g.Agent
		},
		"task stopped": func(g runRig, _, task string, _ *client.NewRequest) *client.Client {
			apitest.Must(g.owner.CancelTask(g.t.Context(), task))(g.t)
			return g.Agent
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := startRuns(t)
			id, task := g.passedOn()
			ask := client.NewRequest{Title: "Use refund?", Tool: refund("5"), TakeOver: true}
			agent := spoil(g, id, task, &ask)
			if r := apitest.Must(agent.Create(t.Context(), ask, "k"))(t); r.State != client.Pending {
				t.Errorf("it got %s, which is %s", r.ID, r.State)
			}
		})
	}
}

func TestStopEndsTheOfferOfAHooksClaim(t *testing.T) {
	g := startRuns(t)
	id, task := g.passedOn()
	apitest.Must(g.owner.CancelTask(t.Context(), task))(t)
	apitest.Refused(g.claim(id, client.Claim{ClaimID: "a", Tool: refund("5"), TakeOver: true}))(t, 409, "already_claimed")
}

func TestClaimThatIsNoHooksIsNotTakenOver(t *testing.T) {
	g := startRuns(t)
	task := apitest.NewTask(t, g.Gateway)
	for _, ask := range []client.NewRequest{
		{Title: "In no task?", Tool: refund("5")},
		{Title: "With no tool?", TaskID: task},
		{Title: "With labels?", Tool: refund("5"), TaskID: task, Labels: map[string]string{"env": "test"}},
		{Title: "For another?", Tool: refund("5"), TaskID: task, RequestedBy: "someone"},
	} {
		id := g.approved(ask, "")
		apitest.Must(g.claim(id, client.Claim{ClaimID: "first", Tool: ask.Tool, Heartbeat: new(false)}))(t)
		apitest.Refused(g.claim(id, client.Claim{ClaimID: "a", Tool: ask.Tool, TakeOver: true}))(t, 409, "already_claimed")
	}
}

func TestKeyIsForgottenOnlyOnceNoRunCanCome(t *testing.T) {
	g, ctx := startRuns(t), t.Context()
	id := apitest.Must(g.Agent.Create(ctx, apitest.Deploy(), "k"))(t).ID
	apitest.Refused(g.Agent.ForgetKey(ctx, id))(t, 409, "invalid_state")
	apitest.Must(g.decide(id, apitest.Approve))(t)
	apitest.Refused(g.Agent.ForgetKey(ctx, id))(t, 409, "invalid_state")
	apitest.Must(g.claim(id, apitest.ClaimAs("a")))(t)
	apitest.Must(g.report(id, client.RunUnknown))(t)
	apitest.Must(g.report(id, client.RunRunning))(t) // one that was on its way
	g.wantCard(id, "Recover", "Outcome unknown", "lost touch")
	apitest.Refused(g.Agent.ForgetKey(ctx, id))(t, 409, "unfinished")
	apitest.Must(g.report(id, client.RunPassed))(t)
	apitest.Refused(g.NewAgent(g.Owner, "other").ForgetKey(ctx, id))(t, 404, "not_found")
	apitest.Must(g.Agent.ForgetKey(ctx, id))(t)

	next := apitest.Must(g.Agent.Create(ctx, apitest.Deploy(), "k"))(t).ID
	apitest.Must(g.Agent.ForgetKey(ctx, id))(t)
	if again := apitest.Must(g.Agent.Create(ctx, apitest.Deploy(), "k"))(t).ID; next == id || again != next {
		t.Errorf("the key led to %s, %s and %s", id, next, again)
	}
}
