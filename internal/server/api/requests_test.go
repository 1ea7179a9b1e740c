package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

func TestOnlyAPersonOfTheAudienceDecides(t *testing.T) {
	g, ctx := start(t), t.Context()
	r := g.Ask(titled("Deploy?"))
	outsider, foreigner := g.Person("default", "member"), g.Person("acme", "owner")

	refused(g.Agent.Decide(ctx, r.ID, approve))(t, 403, "forbidden")
	refused(g.As(g.Owner).Create(ctx, titled("x"), ""))(t, 403, "forbidden")
	refused(g.As(g.Owner).Cancel(ctx, r.ID))(t, 403, "forbidden")
	for _, token := range []string{"", "gwp_wrong", strings.TrimPrefix(g.LoginURL(g.Owner), g.URL+"/login/")} {
		refused((&client.Client{URL: g.URL, Token: token}).Decide(ctx, r.ID, approve))(t, 401, "unauthorized")
	}
	madeUp := refused(g.As(g.Owner).Decide(ctx, "req_00000000000000000000", approve))(t, 404, "not_found")
	for _, got := range []func(*testing.T, int, string) client.Error{
		refused(g.As(outsider).Decide(ctx, r.ID, approve)),
		refused(g.As(outsider).Get(ctx, r.ID)),
		refused(g.As(foreigner).Decide(ctx, r.ID, approve)),
		refused(g.NewAgent(g.Owner, "other").Get(ctx, r.ID)),
		refused(g.NewAgent(g.Owner, "other").Cancel(ctx, r.ID)),
		refused(g.NewAgent(foreigner, "cli").Get(ctx, r.ID)),
	} {
		if detail := got(t, 404, "not_found").Detail; detail != madeUp.Detail {
			t.Errorf("%q tells more than %q", detail, madeUp.Detail)
		}
	}
	for _, c := range []*client.Client{g.As(outsider), g.As(foreigner), g.NewAgent(g.Owner, "other")} {
		if seen := must(c.List(ctx, "", ""))(t).Items; len(seen) > 0 {
			t.Errorf("an outsider lists %+v", seen)
		}
	}
	if now := g.Get(r.ID); now.State != client.Pending || now.Revision != r.Revision {
		t.Errorf("the request became %+v", now)
	}

	addressed := g.Ask(client.NewRequest{Title: "Yours", To: []string{"Member"}})
	refused(g.As(g.Owner).Decide(ctx, addressed.ID, approve))(t, 404, "not_found")
	if d := must(g.As(outsider).Decide(ctx, addressed.ID, approve))(t).Decision; d.By != (client.Actor{Type: "person", ID: outsider.ID, Name: "member"}) || d.Via != "api" {
		t.Errorf("the decision is %+v", d)
	}
}

func TestOneOfManyRacingDecisionsWins(t *testing.T) {
	g := start(t)
	r, person := g.Ask(titled("Deploy?")), g.As(g.Owner)
	type outcome struct {
		r   client.Request
		err error
	}
	outcomes := make([]outcome, 20)
	var racing sync.WaitGroup
	for i := range outcomes {
		racing.Go(func() {
			outcomes[i].r, outcomes[i].err = person.Decide(t.Context(), r.ID, []client.NewDecision{approve, deny}[i%2])
		})
	}
	racing.Wait()
	final, winners := g.Get(r.ID).State, 0
	for _, o := range outcomes {
		state := o.r.State
		if o.err == nil {
			winners++
		} else {
			state = refused(o.r, o.err)(t, 409, "already_decided").State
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
	g, ctx := start(t), t.Context()
	r, person := g.Ask(titled("Deploy?")), g.As(g.Owner)
	for _, d := range []client.NewDecision{
		{Action: "yes"},
		{Action: client.Approve, Until: g.Now().Add(time.Hour)},
		{Action: client.Defer, Until: g.Now().Add(-time.Minute)},
		{Action: client.Defer, Until: g.Now().AddDate(2, 0, 0)},
		{Action: client.Deny, Reason: strings.Repeat("x", 32_001)},
	} {
		refused(person.Decide(ctx, r.ID, d))(t, 422, "invalid_params")
	}
	refused(person.Decide(ctx, r.ID, recheck))(t, 409, "invalid_state")
	refused(person.Decide(ctx, r.ID, client.NewDecision{Action: client.Approve, Digest: g.Ask(titled("Other")).Digest}))(t, 409, "content_changed")
	denied := must(person.Decide(ctx, r.ID, client.NewDecision{Action: client.Deny, Digest: r.Digest, Reason: "not\x00 today"}))(t)
	if denied.State != client.Denied || g.Get(r.ID).Decision.Reason != "not\x00 today" {
		t.Errorf("got %+v", denied)
	}
	refused(g.Agent.Cancel(ctx, r.ID))(t, 409, "already_decided")
}

func TestWaitEndsWithTheDecisionAndAfterWithAnyChange(t *testing.T) {
	g := start(t)
	r, person := g.Ask(titled("Deploy?")), g.As(g.Owner)
	wait := func(query string) chan string {
		done := make(chan string, 1)
		go func() { done <- call(t, g.Agent, http.MethodGet, "/v1/requests/"+r.ID+query, "").body }()
		return done
	}
	if body := <-wait("?wait=0.01"); !strings.Contains(body, `"state":"pending"`) {
		t.Errorf("a wait that ran out gave %s", body)
	}
	settled, changed := wait("?wait=600"), wait("?wait=600&after=1")
	until := g.Now().Add(48 * time.Hour).Truncate(time.Second)
	deferred := must(person.Decide(t.Context(), r.ID, client.NewDecision{Action: client.Defer, Until: until}))(t)
	if !deferred.DeferredUntil.Equal(until) || !deferred.ExpiresAt.After(until) || deferred.Decision != nil {
		t.Errorf("deferred, it is %+v", deferred)
	}
	if body := <-changed; !strings.Contains(body, `"deferred_until"`) {
		t.Errorf("a wait for any change gave %s", body)
	}
	must(person.Decide(t.Context(), r.ID, approve))(t)
	if body := <-settled; !strings.Contains(body, `"state":"approved"`) {
		t.Errorf("a wait for the decision gave %s", body)
	}
}

func TestRecheckMakesOneSuccessorThatInheritsTheKey(t *testing.T) {
	g, ctx := start(t), t.Context()
	ask, person := client.NewRequest{Title: "Deploy?", ExpiresIn: 60}, g.As(g.Owner)
	r := must(g.Agent.Create(ctx, ask, "key"))(t)
	g.Stop()
	g.Advance(time.Hour)
	g.Restart()
	if refused(person.Decide(ctx, r.ID, approve))(t, 409, "already_decided").State != client.Expired || g.Settled(r.ID).State != client.Expired {
		t.Fatal("it did not expire while the gateway was down")
	}
	first, second := must(person.Decide(ctx, r.ID, recheck))(t), must(person.Decide(ctx, r.ID, recheck))(t)
	successor := must(g.Agent.Create(ctx, ask, "key"))(t)
	if first.SuccessorID != successor.ID || second.SuccessorID != successor.ID || successor.ID == r.ID {
		t.Errorf("the successors are %q, %q and %q", first.SuccessorID, second.SuccessorID, successor.ID)
	}
	if successor.State != client.Pending || successor.Digest != r.Digest || successor.ExpiresAt.Sub(successor.CreatedAt) != time.Minute {
		t.Errorf("the successor is %+v", successor)
	}
}

func TestGroupHoldsOneOpenRequestPerAgent(t *testing.T) {
	g, ctx := start(t), t.Context()
	inGroup := func(group string) client.NewRequest {
		return client.NewRequest{Title: "Deploy?", Group: group, ExpiresIn: 60}
	}
	other := g.NewAgent(g.Owner, "other")
	older, apart, foreign := g.Ask(inGroup("a")), g.Ask(inGroup("b")), must(other.Create(ctx, inGroup("a"), ""))(t)
	newer := g.Ask(inGroup("a"))
	got := []client.State{g.Get(older.ID).State, g.Get(apart.ID).State, must(other.Get(ctx, foreign.ID))(t).State}
	if want := []client.State{client.Cancelled, client.Pending, client.Pending}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	g.Advance(time.Hour)
	newest := g.Ask(inGroup("a"))
	refused(g.As(g.Owner).Decide(ctx, newer.ID, recheck))(t, 409, "invalid_state")
	if g.Get(newest.ID).State != client.Pending {
		t.Error("rechecking an outdated request withdrew the newest")
	}
}

func TestKeyIsScopedToItsCallerAndKeepsNoError(t *testing.T) {
	g, ctx := start(t), t.Context()
	refused(g.Agent.Create(ctx, client.NewRequest{Title: "x", To: []string{"nobody"}}, "k"))(t, 422, "invalid_params")
	post := func() int {
		return call(t, g.Agent, http.MethodPost, "/v1/requests", `{"title":"x"}`, "Idempotency-Key", "k").status
	}
	if first, second := post(), post(); first != http.StatusCreated || second != http.StatusOK {
		t.Errorf("got %d and %d", first, second)
	}
	refused(g.Agent.Create(ctx, titled("y"), "k"))(t, 409, "idempotency_conflict")
	must(g.NewAgent(g.Owner, "other").Create(ctx, titled("y"), "k"))(t)

	note := client.NewNotification{Text: "done"}
	if first, second := must(g.Agent.Notify(ctx, note, "k"))(t), must(g.Agent.Notify(ctx, note, "k"))(t); first.ID != second.ID {
		t.Errorf("a repeat made %s beside %s", second.ID, first.ID)
	}
	refused(g.Agent.Notify(ctx, client.NewNotification{Text: "undone"}, "k"))(t, 409, "idempotency_conflict")
}

func TestPendingLimitIsPerAgentAndSparesRepeats(t *testing.T) {
	g, ctx := start(t, func(o *server.Options) { o.Config.PendingLimit = 2 }), t.Context()
	first := must(g.Agent.Create(ctx, titled("1"), "k"))(t)
	g.Ask(client.NewRequest{Title: "2", Group: "g"})
	refused(g.Agent.Create(ctx, titled("3"), ""))(t, 429, "limit_exceeded")
	must(g.Agent.Create(ctx, titled("1"), "k"))(t)
	g.Ask(client.NewRequest{Title: "in place of 2", Group: "g"})
	must(g.NewAgent(g.Owner, "other").Create(ctx, titled("3"), ""))(t)
	must(g.Agent.Cancel(ctx, first.ID))(t)
	must(g.Agent.Cancel(ctx, first.ID))(t)
	g.Ask(titled("3"))
}

func TestPendingLimitIsExactHoweverFarAwayItWas(t *testing.T) {
	const limit = 20
	g := start(t, func(o *server.Options) { o.Config.PendingLimit = limit })
	for range 2 {
		var made []client.Request
		for range limit {
			made = append(made, g.Ask(titled("Deploy?")))
		}
		refused(g.Agent.Create(t.Context(), titled("One too many"), ""))(t, 429, "limit_exceeded")
		for _, r := range made {
			must(g.Agent.Cancel(t.Context(), r.ID))(t)
		}
	}
}

func TestListPagesThroughEveryRequestOnce(t *testing.T) {
	g := start(t)
	var want []string
	for i := range 8 {
		// These are large enough to end a page early.
		want = append(want, g.Ask(client.NewRequest{Title: fmt.Sprint(i), Detail: strings.Repeat("x", 900_000)}).ID)
	}
	must(g.Agent.Cancel(t.Context(), want[0]))(t)
	for _, c := range []*client.Client{g.Agent, g.As(g.Owner)} {
		var got []string
		pages := 0
		for cursor := new(""); cursor != nil; pages++ {
			page := must(c.List(t.Context(), client.Pending, *cursor))(t)
			for _, r := range page.Items {
				got = slices.Insert(got, 0, r.ID)
			}
			cursor = page.Next
		}
		if !slices.Equal(got, want[1:]) || pages < 2 {
			t.Errorf("%d pages held %v, want %v", pages, got, want[1:])
		}
	}
}

func TestFailingStoreRefusesAndKeepsItsCauseInTheLog(t *testing.T) {
	g := start(t)
	r, person := g.Ask(titled("Deploy?")), g.As(g.Owner)
	g.Write(func(tx *store.Tx) error {
		return tx.Exec(pgtest.Break("INSERT ON event", "TRUE", "bad sector"))
	})
	refusal := refused(person.Decide(t.Context(), r.ID, approve))(t, 503, "unavailable")
	if strings.Contains(refusal.Detail, "bad sector") || !strings.Contains(g.Log(), "bad sector") {
		t.Errorf("the caller was told %q, and the log holds %q", refusal.Detail, g.Log())
	}
	if state := g.Get(r.ID).State; state != client.Pending {
		t.Errorf("with no audit row, the request is %s", state)
	}
}
