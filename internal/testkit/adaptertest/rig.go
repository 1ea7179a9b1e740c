package adaptertest

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// patience only ends a test that would otherwise hang.
const patience = 45 * time.Second

const longestPause = 8 * time.Millisecond

// rig is a running gateway and the platform that it is connected to.
type rig struct {
	*gatewaytest.Gateway
	t        *testing.T
	setup    Setup
	chat     emulator.Platform
	platform mediation.Platform
}

func start(t *testing.T, s Setup, adjust ...func(*server.Options)) *rig {
	t.Helper()
	r := &rig{t: t, setup: s}
	connect := func(o *server.Options) {
		var adapter mediation.Adapter
		r.chat, adapter = s.Connect(t, o.Logger)
		r.platform = adapter.Platform()
		o.Adapters, o.Platforms = []mediation.Adapter{adapter}, []mediation.Platform{r.platform}
	}
	r.Gateway = gatewaytest.Start(t, nil, append([]func(*server.Options){connect}, adjust...)...)
	r.waitReady()
	return r
}

// startPaired also pairs the owner, whom requests go to by default.
func startPaired(t *testing.T, s Setup, adjust ...func(*server.Options)) (*rig, person) {
	t.Helper()
	r := start(t, s, adjust...)
	return r, r.pair(r.Owner)
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// poll waits for what announces no change: the log, readiness and the queue.
func (r *rig) poll(what string, cond func() bool) {
	r.t.Helper()
	timeout := time.After(patience)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause):
		case <-timeout:
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) readiness() (status int, body string) {
	r.t.Helper()
	resp, err := http.Get(r.URL + "/readyz")
	r.check(err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	r.check(err)
	return resp.StatusCode, string(data)
}

func (r *rig) waitReady() {
	r.t.Helper()
	r.poll("the gateway to be ready", func() bool {
		status, _ := r.readiness()
		return status == http.StatusOK
	})
}

// waitNotListening returns what /readyz says once it fails with the cause.
func (r *rig) waitNotListening(cause string) (body string) {
	r.t.Helper()
	r.poll("/readyz to fail with "+cause, func() bool {
		var status int
		status, body = r.readiness()
		return status == http.StatusServiceUnavailable && strings.Contains(body, cause)
	})
	return body
}

func (r *rig) restart() {
	r.t.Helper()
	r.Restart()
	r.waitReady()
}

// ask makes a request of the given people, or of the owners.
func (r *rig) ask(title string, to ...person) client.Request {
	r.t.Helper()
	request := client.NewRequest{Title: title}
	for _, p := range to {
		request.To = append(request.To, p.address())
	}
	return r.Ask(request)
}

// await starts an agent's wait, and returns the function that collects its answer.
func (r *rig) await(request client.Request) func() client.Request {
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		request, err = r.Agent.Wait(r.t.Context(), request, nil)
	}()
	return func() client.Request {
		r.t.Helper()
		select {
		case <-done:
		case <-time.After(patience):
			r.t.Fatal("the waiting agent heard nothing")
		}
		r.check(err)
		return request
	}
}

// decide acts through the API.
func (r *rig) decide(p person, id string, d client.NewDecision) {
	r.t.Helper()
	_, err := r.As(p.Person).Decide(r.t.Context(), id, d)
	r.check(err)
}

func (r *rig) cancel(id string) {
	r.t.Helper()
	_, err := r.Agent.Cancel(r.t.Context(), id)
	r.check(err)
}

func (r *rig) wantState(id string, want client.State) client.Request {
	r.t.Helper()
	got := r.Get(id)
	if got.State != want {
		r.t.Fatalf("%q is %s, want %s", got.Title, got.State, want)
	}
	return got
}

// waitDelivery waits until the request's delivery to the person is in a state.
func (r *rig) waitDelivery(id string, p person, state string) (found client.Delivery) {
	r.t.Helper()
	r.Until(id, func(request client.Request) bool {
		return slices.ContainsFunc(request.Deliveries, func(d client.Delivery) bool {
			found = d
			return d.Room == p.address() && d.State == state
		})
	})
	return found
}

// audit returns the whole of the owner's audit log.
func (r *rig) audit() (events []client.Event) {
	r.t.Helper()
	owner := r.As(r.Owner)
	for cursor := new(""); cursor != nil; {
		page, err := owner.Audit(r.t.Context(), *cursor)
		r.check(err)
		events, cursor = append(events, page.Items...), page.Next
	}
	return events
}

func (r *rig) wantEvents(id, eventType string, want int) {
	r.t.Helper()
	got := slices.DeleteFunc(r.audit(), func(e client.Event) bool { return e.Subject != id || e.Type != eventType })
	if len(got) != want {
		r.t.Errorf("the audit log has %d of %s, want %d", len(got), eventType, want)
	}
}

func (r *rig) sql(statement string) {
	r.t.Helper()
	r.Write(func(tx *store.Tx) error { return tx.Exec(statement) })
}

func (r *rig) wantText(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("%.200q is missing from:\n%.5000s", part, text)
		}
	}
}

func (r *rig) wantRefusal(err error, code string) {
	r.t.Helper()
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Code != code {
		r.t.Errorf("got the error %v, want %s", err, code)
	}
}

// member pairs a new person of the owner's workspace.
func (r *rig) member(name string) person {
	r.t.Helper()
	return r.pair(r.Person("default", name))
}

func (r *rig) pair(who directory.Person) person {
	r.t.Helper()
	p := r.stranger(who.Name)
	p.Person = who
	r.wantText(p.say("pair "+r.PairingCode(who)).Text, "Paired as", who.Name)
	return p
}

func (r *rig) stranger(name string) person {
	return r.strangerOn(r.chat, name)
}

func (r *rig) strangerOn(chat emulator.Platform, name string) person {
	user := chat.NewUser(name)
	return person{r: r, chat: chat, user: user, at: user.DM}
}

func newSecret() string { return rand.Text() + strings.ToLower(rand.Text())[:10] }
