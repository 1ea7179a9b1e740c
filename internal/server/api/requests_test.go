package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

func TestWaitEndsWithTheDecisionAndAfterWithAnyChange(t *testing.T) {
	g := apitest.Start(t)
	r, person := g.Ask(apitest.Titled("Deploy?")), g.As(g.Owner)
	wait := func(query string) chan string {
		done := make(chan string, 1)
		go func() { done <- apitest.Call(t, g.Agent, http.MethodGet, "/v1/requests/"+r.ID+query, "").Body }()
		return done
	}
	if body := <-wait("?wait=0.01"); !strings.Contains(body, `"state":"pending"`) {
		t.Errorf("a wait that ran out gave %s", body)
	}
	settled, changed := wait("?wait=600"), wait("?wait=600&after=1")
	until := g.Now().Add(48 * time.Hour).Truncate(time.Second)
	deferred := apitest.Must(person.Decide(t.Context(), r.ID, client.NewDecision{Action: client.Defer, Until: until}))(t)
	if !deferred.DeferredUntil.Equal(until) || !deferred.ExpiresAt.After(until) || deferred.Decision != nil {
		t.Errorf("deferred, it is %+v", deferred)
	}
	if body := <-changed; !strings.Contains(body, `"deferred_until"`) {
		t.Errorf("a wait for any change gave %s", body)
	}
	apitest.Must(person.Decide(t.Context(), r.ID, apitest.Approve))(t)
	if body := <-settled; !strings.Contains(body, `"state":"approved"`) {
		t.Errorf("a wait for the decision gave %s", body)
	}
}

func TestListPagesThroughEveryRequestOnce(t *testing.T) {
	g := apitest.Start(t)
	var want []string
	for i := range 8 {
		// These are large enough to end a page early.
		want = append(want, g.Ask(client.NewRequest{Title: fmt.Sprint(i), Detail: strings.Repeat("x", 900_000)}).ID)
	}
	apitest.Must(g.Agent.Cancel(t.Context(), want[0]))(t)
	for _, c := range []*client.Client{g.Agent, g.As(g.Owner)} {
		var got []string
		pages := 0
		for cursor := new(""); cursor != nil; pages++ {
			page := apitest.Must(c.List(t.Context(), client.Pending, *cursor))(t)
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
	g := apitest.Start(t)
	r, person := g.Ask(apitest.Titled("Deploy?")), g.As(g.Owner)
	g.Write(func(tx *store.Tx) error {
		return tx.Exec(pgtest.Break("INSERT ON event", "TRUE", "bad sector"))
	})
	refusal := apitest.Refused(person.Decide(t.Context(), r.ID, apitest.Approve))(t, 503, "unavailable")
	if strings.Contains(refusal.Detail, "bad sector") || !strings.Contains(g.Log(), "bad sector") {
		t.Errorf("the caller was told %q, and the log holds %q", refusal.Detail, g.Log())
	}
	if state := g.Get(r.ID).State; state != client.Pending {
		t.Errorf("with no audit row, the request is %s", state)
	}
}
