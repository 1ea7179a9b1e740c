package api_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

// oneAtATime fails the test if two calls overlap.
type oneAtATime struct {
	sync.Mutex
	t *testing.T
}

func (o *oneAtATime) RoundTrip(r *http.Request) (*http.Response, error) {
	if !o.TryLock() {
		o.t.Errorf("%s began during another call", r.URL.Path)
		o.Lock()
	}
	defer o.Unlock()
	return http.DefaultTransport.RoundTrip(r)
}

func TestManyWaitsShareOneConnectionThroughARestart(t *testing.T) {
	g := apitest.Start(t)
	agent := &client.Client{URL: g.Agent.URL, Token: g.Agent.Token, HTTP: &http.Client{Transport: &oneAtATime{t: t}}}
	verdict := func(i int) (client.Action, client.State) {
		if i%3 == 0 {
			return client.Deny, client.Denied
		}
		return client.Approve, client.Approved
	}
	var waiting sync.WaitGroup
	defer waiting.Wait()
	var all []client.Request
	for i := range 50 {
		asked := g.Ask(apitest.Titled(fmt.Sprint(i)))
		all = append(all, asked)
		for range 2 {
			waiting.Go(func() {
				r, err := agent.Wait(t.Context(), asked, nil)
				if _, want := verdict(i); err != nil || r.State != want || r.ID != asked.ID {
					t.Errorf("the wait for %s got %s, %s: %v", asked.ID, r.ID, r.State, err)
				}
			})
		}
	}
	owner := g.As(g.Owner)
	for i, r := range all {
		if i == len(all)/2 {
			g.Restart()
		}
		action, _ := verdict(i)
		apitest.Must(owner.Decide(t.Context(), r.ID, client.NewDecision{Action: client.Defer}))(t)
		apitest.Must(owner.Decide(t.Context(), r.ID, client.NewDecision{Action: action}))(t)
	}
}

func TestAWatchNamesWhatHasChangedAndWhatIsNotTheCallers(t *testing.T) {
	g := apitest.Start(t)
	open, denied := g.Ask(apitest.Titled("open")), g.Ask(apitest.Titled("denied"))
	others := apitest.Must(g.NewAgent(g.Owner, "other").Create(t.Context(), apitest.Titled("x"), ""))(t)
	watch := client.Watch{After: map[string]int64{open.ID: open.Revision, denied.ID: denied.Revision}}
	if got := apitest.Must(g.Agent.Watch(t.Context(), watch))(t); len(got.Items)+len(got.Missing) > 0 {
		t.Errorf("with no change it gives %+v", got)
	}
	apitest.Must(g.As(g.Owner).Decide(t.Context(), denied.ID, client.NewDecision{Action: client.Deny}))(t)
	watch.After[others.ID], watch.After["nothing"], watch.Wait = 0, 0, 3600
	got := apitest.Must(g.Agent.Watch(t.Context(), watch))(t)
	if len(got.Items) != 1 || got.Items[0].State != client.Denied || !slices.Equal(got.Missing, []string{"nothing", others.ID}) {
		t.Errorf("got %+v", got)
	}
	for i := range client.MaxWatched {
		watch.After[fmt.Sprint(i)] = 0
	}
	if refusal := apitest.Refused(g.Agent.Watch(t.Context(), watch))(t, 422, "invalid_params"); !strings.Contains(refusal.Detail, "20000") {
		t.Errorf("too many are refused with %q", refusal.Detail)
	}
}

// After a restore from a backup, a request may be at an earlier revision than its asker has seen.
func TestAWatchNamesARequestThatHasGoneBack(t *testing.T) {
	g := apitest.Start(t)
	asked := g.Ask(apitest.Titled("x"))
	watch := client.Watch{After: map[string]int64{asked.ID: asked.Revision + 2}}
	got := apitest.Must(g.Agent.Watch(t.Context(), watch))(t)
	if len(got.Items) != 1 || got.Items[0].Revision != asked.Revision {
		t.Errorf("got %+v", got)
	}
}

func TestOneWaitThatLeavesWithdrawsOnlyItsOwnRequest(t *testing.T) {
	g := apitest.Start(t, func(o *server.Options) { o.AskerTimeout = 20 * time.Second })
	attended := client.NewRequest{Title: "x", Attended: true}
	ended := make(chan client.Request, 3)
	wait := func(ctx context.Context) client.Request {
		asked := g.Ask(attended)
		go func() {
			r, _ := g.Agent.Wait(ctx, asked, nil)
			ended <- r
		}()
		return asked
	}
	leaving, leave := context.WithCancel(t.Context())
	staying, left := []client.Request{wait(t.Context()), wait(t.Context())}, wait(leaving)
	awaitWaiting(t, g, 3)
	leave()
	<-ended
	g.Until(left.ID, func(r client.Request) bool { return r.State == client.Cancelled })
	for _, r := range staying {
		apitest.Must(g.As(g.Owner).Decide(t.Context(), r.ID, apitest.Approve))(t)
		if got := <-ended; got.ID != r.ID || !got.HasConsent() {
			t.Errorf("the wait for %s got %s, %s", r.ID, got.ID, got.State)
		}
	}
}

// awaitWaiting polls, since the first wait for a request is no event.
func awaitWaiting(t *testing.T, g *gatewaytest.Gateway, want int) {
	count := func(tx *store.Tx) (int, error) {
		return store.Scalar[int](tx, `SELECT COUNT(*) FROM request WHERE asker = 'waiting'`)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for apitest.Must(store.Fetch(ctx, g.DB(), count))(t) < want {
		time.Sleep(10 * time.Millisecond)
	}
}
