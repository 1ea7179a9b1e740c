package consent_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func TestOnlyAPersonOfTheAudienceDecides(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	r := g.Ask(apitest.Titled("Deploy?"))
	outsider, foreigner := g.Person("default", "member"), g.Person("acme", "owner")

	apitest.Refused(g.Agent.Decide(ctx, r.ID, apitest.Approve))(t, 403, "forbidden")
	apitest.Refused(g.As(g.Owner).Create(ctx, apitest.Titled("x"), ""))(t, 403, "forbidden")
	apitest.Refused(g.As(g.Owner).Cancel(ctx, r.ID))(t, 403, "forbidden")
	for _, token := range []string{"", "gwp_wrong", strings.TrimPrefix(g.LoginURL(g.Owner), g.URL+"/login/")} {
		apitest.Refused((&client.Client{URL: g.URL, Token: token}).Decide(ctx, r.ID, apitest.Approve))(t, 401, "unauthorized")
	}
	madeUp := apitest.Refused(g.As(g.Owner).Decide(ctx, "req_00000000000000000000", apitest.Approve))(t, 404, "not_found")
	for _, got := range []func(*testing.T, int, string) client.Error{
		apitest.Refused(g.As(outsider).Decide(ctx, r.ID, apitest.Approve)),
		apitest.Refused(g.As(outsider).Get(ctx, r.ID)),
		apitest.Refused(g.As(foreigner).Decide(ctx, r.ID, apitest.Approve)),
		apitest.Refused(g.NewAgent(g.Owner, "other").Get(ctx, r.ID)),
		apitest.Refused(g.NewAgent(g.Owner, "other").Cancel(ctx, r.ID)),
		apitest.Refused(g.NewAgent(foreigner, "cli").Get(ctx, r.ID)),
	} {
		if detail := got(t, 404, "not_found").Detail; detail != madeUp.Detail {
			t.Errorf("%q tells more than %q", detail, madeUp.Detail)
		}
	}
	for _, c := range []*client.Client{g.As(outsider), g.As(foreigner), g.NewAgent(g.Owner, "other")} {
		if seen := apitest.Must(c.List(ctx, "", ""))(t).Items; len(seen) > 0 {
			t.Errorf("an outsider lists %+v", seen)
		}
	}
	if now := g.Get(r.ID); now.State != client.Pending || now.Revision != r.Revision {
		t.Errorf("the request became %+v", now)
	}

	addressed := g.Ask(client.NewRequest{Title: "Yours", To: []string{"Member"}})
	apitest.Refused(g.As(g.Owner).Decide(ctx, addressed.ID, apitest.Approve))(t, 404, "not_found")
	if d := apitest.Must(g.As(outsider).Decide(ctx, addressed.ID, apitest.Approve))(t).Decision; d.By != (client.Actor{Type: "person", ID: outsider.ID, Name: "member"}) || d.Via != "api" {
		t.Errorf("the decision is %+v", d)
	}
}

func TestOneOfManyRacingDecisionsWins(t *testing.T) {
	g := apitest.Start(t)
	r, person := g.Ask(apitest.Titled("Deploy?")), g.As(g.Owner)
	type outcome struct {
		r   client.Request
		err error
	}
	outcomes := make([]outcome, 20)
	var racing sync.WaitGroup
	for i := range outcomes {
		racing.Go(func() {
			outcomes[i].r, outcomes[i].err = person.Decide(t.Context(), r.ID, []client.NewDecision{apitest.Approve, apitest.Deny}[i%2])
		})
	}
	racing.Wait()
	final, winners := g.Get(r.ID).State, 0
	for _, o := range outcomes {
		state := o.r.State
		if o.err == nil {
			winners++
		} else {
			state = apitest.Refused(o.r, o.err)(t, 409, "already_decided").State
		}
		if state != final {
			t.Errorf("a caller was told %s, and the request is %s", state, final)
		}
	}
	if winners != 1 {
		t.Errorf("%d decisions won", winners)
	}
}

func TestDecisionIsCheckedBeforeItCounts(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	r, person := g.Ask(apitest.Titled("Deploy?")), g.As(g.Owner)
	for _, d := range []client.NewDecision{
		{Action: "yes"},
		{Action: client.Approve, Until: g.Now().Add(time.Hour)},
		{Action: client.Defer, Until: g.Now().Add(-time.Minute)},
		{Action: client.Defer, Until: g.Now().AddDate(2, 0, 0)},
		{Action: client.Deny, Reason: strings.Repeat("x", 32_001)},
	} {
		apitest.Refused(person.Decide(ctx, r.ID, d))(t, 422, "invalid_params")
	}
	apitest.Refused(person.Decide(ctx, r.ID, apitest.Recheck))(t, 409, "invalid_state")
	apitest.Refused(person.Decide(ctx, r.ID, client.NewDecision{Action: client.Approve, Digest: g.Ask(apitest.Titled("Other")).Digest}))(t, 409, "content_changed")
	denied := apitest.Must(person.Decide(ctx, r.ID, client.NewDecision{Action: client.Deny, Digest: r.Digest, Reason: "not\x00 today"}))(t)
	if denied.State != client.Denied || g.Get(r.ID).Decision.Reason != "not\x00 today" {
		t.Errorf("got %+v", denied)
	}
	apitest.Refused(g.Agent.Cancel(ctx, r.ID))(t, 409, "already_decided")
}

func TestRecheckMakesOneSuccessorThatInheritsTheKey(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	ask, person := client.NewRequest{Title: "Deploy?", ExpiresIn: 60}, g.As(g.Owner)
	r := apitest.Must(g.Agent.Create(ctx, ask, "key"))(t)
	g.Stop()
	g.Advance(time.Hour)
	g.Restart()
	if apitest.Refused(person.Decide(ctx, r.ID, apitest.Approve))(t, 409, "already_decided").State != client.Expired || g.Settled(r.ID).State != client.Expired {
		t.Fatal("it did not expire while the gateway was down")
	}
	first, second := apitest.Must(person.Decide(ctx, r.ID, apitest.Recheck))(t), apitest.Must(person.Decide(ctx, r.ID, apitest.Recheck))(t)
	successor := apitest.Must(g.Agent.Create(ctx, ask, "key"))(t)
	if first.SuccessorID != successor.ID || second.SuccessorID != successor.ID || successor.ID == r.ID {
		t.Errorf("the successors are %q, %q and %q", first.SuccessorID, second.SuccessorID, successor.ID)
	}
	if successor.State != client.Pending || successor.Digest != r.Digest || successor.ExpiresAt.Sub(successor.CreatedAt) != time.Minute {
		t.Errorf("the successor is %+v", successor)
	}
}

func TestGroupHoldsOneOpenRequestPerAgent(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	inGroup := func(group string) client.NewRequest {
		return client.NewRequest{Title: "Deploy?", Group: group, ExpiresIn: 60}
	}
	other := g.NewAgent(g.Owner, "other")
	older, apart, foreign := g.Ask(inGroup("a")), g.Ask(inGroup("b")), apitest.Must(other.Create(ctx, inGroup("a"), ""))(t)
	newer := g.Ask(inGroup("a"))
	got := []client.State{g.Get(older.ID).State, g.Get(apart.ID).State, apitest.Must(other.Get(ctx, foreign.ID))(t).State}
	if want := []client.State{client.Cancelled, client.Pending, client.Pending}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	g.Advance(time.Hour)
	newest := g.Ask(inGroup("a"))
	apitest.Refused(g.As(g.Owner).Decide(ctx, newer.ID, apitest.Recheck))(t, 409, "invalid_state")
	if g.Get(newest.ID).State != client.Pending {
		t.Error("rechecking an outdated request withdrew the newest")
	}
}

func TestKeyIsScopedToItsCallerAndKeepsNoError(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	apitest.Refused(g.Agent.Create(ctx, client.NewRequest{Title: "x", To: []string{"nobody"}}, "k"))(t, 422, "invalid_params")
	post := func() int {
		return apitest.Call(t, g.Agent, http.MethodPost, "/v1/requests", `{"title":"x"}`, "Idempotency-Key", "k").Status
	}
	if first, second := post(), post(); first != http.StatusCreated || second != http.StatusOK {
		t.Errorf("got %d and %d", first, second)
	}
	apitest.Refused(g.Agent.Create(ctx, apitest.Titled("y"), "k"))(t, 409, "idempotency_conflict")
	apitest.Must(g.NewAgent(g.Owner, "other").Create(ctx, apitest.Titled("y"), "k"))(t)

	note := client.NewNotification{Text: "done"}
	if first, second := apitest.Must(g.Agent.Notify(ctx, note, "k"))(t), apitest.Must(g.Agent.Notify(ctx, note, "k"))(t); first.ID != second.ID {
		t.Errorf("a repeat made %s beside %s", second.ID, first.ID)
	}
	apitest.Refused(g.Agent.Notify(ctx, client.NewNotification{Text: "undone"}, "k"))(t, 409, "idempotency_conflict")
}

func TestReasonReachesTheAgentWholeAndTheLogMasked(t *testing.T) {
	g := apitest.Start(t)
	r, owner, reason := g.Ask(apitest.Titled("x")), g.As(g.Owner), "use ghp_"+strings.Repeat("a1B2", 9)
	apitest.Must(owner.Decide(t.Context(), r.ID, client.NewDecision{Action: client.Deny, Reason: reason}))(t)
	if log := apitest.Call(t, owner, http.MethodGet, "/v1/audit", "").Body; g.Get(r.ID).Decision.Reason != reason || !strings.Contains(log, "use ⟦masked 40⟧") {
		t.Errorf("the agent reads %+v, and the log holds %s", g.Get(r.ID).Decision, log)
	}
}
