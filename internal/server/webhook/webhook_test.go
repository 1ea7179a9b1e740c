package webhook_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	reference "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server/api"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

const patience = 45 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type message struct {
	Type string `json:"type"`
	Data struct {
		RequestID string          `json:"request_id"`
		Metadata  json.RawMessage `json:"metadata"`
		Request   client.Request  `json:"request"`
	} `json:"data"`
	id, signatures string
	sentAt         int64
}

// endpoint checks every message with the reference library, and answers with its status. With 0 it stalls.
type endpoint struct {
	t        *testing.T
	url      string
	status   atomic.Int64
	verifier atomic.Pointer[reference.Webhook]
	got      chan message
	// refuse, if set, is the id of a request whose messages get a 500.
	refuse atomic.Value
}

func listen(t *testing.T, g *gatewaytest.Gateway, agent string, status int64) *endpoint {
	e := &endpoint{t: t, got: make(chan message, 1000)}
	e.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the gateway is stopping
		}
		m := message{id: r.Header.Get("Webhook-Id"), signatures: r.Header.Get("Webhook-Signature")}
		m.sentAt = must(strconv.ParseInt(r.Header.Get("Webhook-Timestamp"), 10, 64))
		if err := e.verifier.Load().VerifyIgnoringTimestamp(body, r.Header); err != nil || json.Unmarshal(body, &m) != nil || r.URL.Path != "/hook" {
			t.Errorf("%s got %s: %v", r.URL, body, err)
		}
		if age := g.DB().Now().Unix() - m.sentAt; age < 0 || age > 300 {
			t.Errorf("the timestamp is %d s old", age)
		}
		status := int(e.status.Load())
		if e.refuse.Load() == m.Data.RequestID {
			status = http.StatusInternalServerError
		}
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "600")
		}
		if e.got <- m; status == 0 {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(func() {
		g.Stop()
		server.Close()
	})
	e.url = server.URL + "/hook"
	e.set(g, agent, &e.verifier)
	return e
}

// set points the agent's webhook at the endpoint, and stores a verifier for its new secret.
func (e *endpoint) set(g *gatewaytest.Gateway, agent string, verifier *atomic.Pointer[reference.Webhook]) {
	g.Write(func(tx *store.Tx) error {
		secret, err := webhook.Set(tx, must(directory.FindAgent(tx, g.Owner.Workspace, agent)), e.url)
		verifier.Store(must(reference.NewWebhook(secret)))
		return err
	})
}

// expect takes the next message, past any repeats of those given.
func (e *endpoint) expect(eventType, request string, repeats ...string) message {
	e.t.Helper()
	for {
		select {
		case m := <-e.got:
			if slices.Contains(repeats, m.id) {
				continue
			}
			if m.Type != eventType || m.Data.RequestID != request {
				e.t.Fatalf("got %s of %s, want %s of %s", m.Type, m.Data.RequestID, eventType, request)
			}
			return m
		case <-time.After(patience):
			e.t.Fatalf("no %s of %s came", eventType, request)
		}
	}
}

func start(t *testing.T) *gatewaytest.Gateway {
	t.Parallel()
	return gatewaytest.Start(t, nil)
}

func cancelled(t *testing.T, agent *client.Client) string {
	r := must(agent.Create(t.Context(), client.NewRequest{Title: "x"}, ""))
	return must(agent.Cancel(t.Context(), r.ID)).ID
}

func awaitStatus(t *testing.T, g *gatewaytest.Gateway, match func(webhook.Status) bool) {
	t.Helper()
	watch := g.DB().Watch(store.Topic{Kind: "webhooks"})
	defer watch.Stop()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for {
		all := must(store.Fetch(t.Context(), g.DB(), func(tx *store.Tx) ([]webhook.Status, error) { return webhook.List(tx, g.Owner.Workspace) }))
		if match(all[0]) {
			return
		}
		if !watch.Wait(ctx, time.Time{}) {
			t.Fatalf("the webhook stays at %+v", all[0])
		}
	}
}

func oldestNeeded(g *gatewaytest.Gateway) (e store.Event) {
	g.Write(func(tx *store.Tx) (err error) {
		e, _, err = webhook.OldestNeeded(tx, g.Owner.Workspace)
		return err
	})
	return e
}

func TestEveryFinalStateOfTheAgentArrivesSignedInOrderWithItsMetadata(t *testing.T) {
	g, ctx := start(t), t.Context()
	cancelled(t, g.Agent) // before the webhook
	e, owner := listen(t, g, "cli", http.StatusNoContent), g.As(g.Owner)
	cancelled(t, g.NewAgent(g.Owner, "other"))
	const metadata = `{"build":12345678901234567890,"note":"é"}`
	tool := &client.Tool{Name: "deploy"}
	ask := func(actions ...client.Action) string {
		id := g.Ask(client.NewRequest{Title: "x", Tool: tool, Metadata: json.RawMessage(metadata), ExpiresIn: 100}).ID
		for _, action := range actions {
			must(owner.Decide(ctx, id, client.NewDecision{Action: action}))
		}
		return id
	}
	expect := func(id string, types ...string) {
		t.Helper()
		for _, eventType := range types {
			if m := e.expect(eventType, id); string(m.Data.Metadata) != metadata || m.Data.Request.Title != "x" {
				t.Errorf("%s carries %+v", eventType, m.Data)
			}
		}
	}
	expect(ask(client.Defer, client.Deny), "request.denied")
	expect(must(g.Agent.Cancel(ctx, ask(client.Approve))).ID, "request.approved", "request.voided")
	for _, state := range []client.RunState{client.RunPassed, client.RunFailed, client.RunEnded, client.RunBlocked} {
		id := must(g.Agent.Claim(ctx, ask(client.Approve), client.Claim{ClaimID: "c", Tool: tool})).ID
		must(g.Agent.Report(ctx, id, client.Outcome{ClaimID: "c", State: state}))
		expect(id, "request.approved", "run."+string(state))
	}
	idle := func() { awaitStatus(t, g, func(s webhook.Status) bool { return s.Backlog == 0 }) } // or moving the clock ends a lease

	id := ask()
	idle()
	g.Advance(101 * time.Second)
	expect(id, "request.expired")

	id = must(g.Agent.Claim(ctx, ask(client.Approve), client.Claim{ClaimID: "c", Tool: tool})).ID
	idle()
	g.Advance(61 * time.Second)
	expect(id, "request.approved", "run.unknown")
	for _, action := range []client.Action{client.Recover, client.Clear} {
		must(owner.Decide(ctx, id, client.NewDecision{Action: action}))
	}
	must(g.Agent.Report(ctx, id, client.Outcome{ClaimID: "c", State: client.RunPassed}))
	expect(id, "run.abandoned", "run.late_outcome")
}

func TestABacklogOutlivesFailuresAndRestartsUnderTheSameIDs(t *testing.T) {
	g := start(t)
	e := listen(t, g, "cli", http.StatusTemporaryRedirect)
	first, second := cancelled(t, g.Agent), cancelled(t, g.Agent)
	id := e.expect("request.cancelled", first).id
	secondID := e.expect("request.cancelled", second, id).id
	if again := e.expect("request.cancelled", first, secondID).id; again != id {
		t.Errorf("%s was retried as %s", id, again)
	}
	awaitStatus(t, g, func(s webhook.Status) bool {
		return s.Backlog == 2 && s.Failures >= 2 && strings.Contains(s.LastError, "307")
	})
	if needed := oldestNeeded(g); needed.Subject != first {
		t.Errorf("retention would keep the log from %+v", needed)
	}
	g.Stop()
	for len(e.got) > 0 {
		<-e.got
	}
	e.status.Store(http.StatusOK)
	g.Restart()
	awaitStatus(t, g, func(s webhook.Status) bool { return s == webhook.Status{Agent: "cli", URL: e.url} })
	came := map[string]string{} // in either order, since they are of different requests
	for len(e.got) > 0 {
		m := <-e.got
		came[m.id] = m.Data.RequestID
	}
	if want := map[string]string{id: first, secondID: second}; !maps.Equal(came, want) {
		t.Errorf("after a restart came %v, want %v", came, want)
	}
	if needed := oldestNeeded(g); needed.Number != 0 {
		t.Errorf("with no backlog, it needs %+v", needed)
	}
}

func TestAStalledEndpointDelaysNobodyElseAndANewAddressTakesItsBacklog(t *testing.T) {
	g := start(t)
	other := g.NewAgent(g.Owner, "other")
	stalled, healthy := listen(t, g, "cli", 0), listen(t, g, "other", http.StatusOK)
	stuck := cancelled(t, g.Agent)
	stalled.expect("request.cancelled", stuck)
	healthy.expect("request.cancelled", cancelled(t, other))
	listen(t, g, "cli", http.StatusOK).expect("request.cancelled", stuck)
	if strings.Contains(g.Log(), "a webhook failed") {
		t.Error("they waited for the stalled call to time out")
	}
}

func TestServicesThatShareADatabaseSendEachMessageOnce(t *testing.T) {
	g := start(t)
	e := listen(t, g, "cli", http.StatusOK)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for range 2 {
		running.Go(func() { webhook.NewService(g.DB(), api.Request, slog.New(slog.DiscardHandler)).Run(ctx) })
	}
	var ids []string
	for range 20 {
		ids = append(ids, cancelled(t, g.Agent))
	}
	for _, id := range ids {
		e.expect("request.cancelled", id)
	}
}

func TestAMessageThatKeepsFailingHoldsUpOnlyItsOwnRequest(t *testing.T) {
	g := start(t)
	e := listen(t, g, "cli", http.StatusOK)
	bad := g.Ask(client.NewRequest{Title: "x", ClaimWithin: 600}).ID
	e.refuse.Store(bad)
	must(g.As(g.Owner).Decide(t.Context(), bad, client.NewDecision{Action: client.Approve}))
	must(g.Agent.Cancel(t.Context(), bad))
	failing := e.expect("request.approved", bad).id
	for range 3 {
		e.expect("request.cancelled", cancelled(t, g.Agent), failing)
	}
	awaitStatus(t, g, func(s webhook.Status) bool { return s.Backlog == 2 })
	if needed := oldestNeeded(g); needed.Subject != bad || needed.Type != "request.approved" {
		t.Errorf("retention would keep the log from %+v", needed)
	}
	e.refuse.Store("")
	e.expect("request.voided", bad, failing)
	awaitStatus(t, g, func(s webhook.Status) bool { return s.Backlog == 0 })
}

func TestRetryAfterPausesEveryMessageThroughARestart(t *testing.T) {
	g := start(t)
	e := listen(t, g, "cli", http.StatusTooManyRequests)
	first := cancelled(t, g.Agent)
	refused := e.expect("request.cancelled", first)
	awaitStatus(t, g, func(s webhook.Status) bool { return s.Failures == 1 })
	e.status.Store(http.StatusOK)
	g.Restart()
	second := cancelled(t, g.Agent)
	other := g.NewAgent(g.Owner, "other")
	listen(t, g, "other", http.StatusOK).expect("request.cancelled", cancelled(t, other))
	g.Advance(10 * time.Minute)
	for _, id := range []string{second, first} {
		if waited := e.expect("request.cancelled", id).sentAt - refused.sentAt; waited < 600 {
			t.Errorf("%s was sent after %d s", id, waited)
		}
	}
}

func TestAnEndpointThatIsGoneGetsNothingUntilItIsSetAgain(t *testing.T) {
	g := start(t)
	gone := listen(t, g, "cli", http.StatusGone)
	first := cancelled(t, g.Agent)
	gone.expect("request.cancelled", first)
	awaitStatus(t, g, func(s webhook.Status) bool { return s.Gone && strings.Contains(s.LastError, "set again") })
	second := cancelled(t, g.Agent)
	g.Advance(time.Hour)
	g.Restart()
	moved := listen(t, g, "cli", http.StatusOK)
	moved.expect("request.cancelled", second)
	moved.expect("request.cancelled", first)
	if len(gone.got) > 0 {
		t.Errorf("it got %+v", <-gone.got)
	}
}

func TestTheOldSecretSignsTooForADay(t *testing.T) {
	g := start(t)
	e := listen(t, g, "cli", http.StatusOK)
	var newer atomic.Pointer[reference.Webhook]
	e.set(g, "cli", &newer)
	e.expect("request.cancelled", cancelled(t, g.Agent)) // checked with the old secret
	e.verifier.Store(newer.Load())
	e.expect("request.cancelled", cancelled(t, g.Agent))
	awaitStatus(t, g, func(s webhook.Status) bool { return s.Backlog == 0 })
	g.Advance(24 * time.Hour)
	if m := e.expect("request.cancelled", cancelled(t, g.Agent)); strings.Contains(m.signatures, " ") {
		t.Errorf("after a day it is signed %s", m.signatures)
	}
}

func TestAnEditArrivesBeforeTheEndOfItsSuccessor(t *testing.T) {
	g, ctx := start(t), t.Context()
	e, owner := listen(t, g, "cli", http.StatusNoContent), g.As(g.Owner)
	id := g.Ask(client.NewRequest{Title: "x", Fields: map[string]string{"n": "10"}}).ID
	must(owner.Decide(ctx, id, client.NewDecision{Action: client.Edit, Changes: client.Changes{"n": []byte("3")}}))
	successor := e.expect("request.edited", id).Data.Request.SuccessorID
	must(owner.Decide(ctx, successor, client.NewDecision{Action: client.Approve}))
	if r := e.expect("request.approved", successor).Data.Request; r.Fields["n"] != "3" || r.EditedFrom != id {
		t.Errorf("the approval carries %+v", r)
	}
}
