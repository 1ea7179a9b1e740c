//go:build unix

package crash

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gateway/gateway/client"
)

// request is what the outside knows of one request.
type request struct {
	id, title string
	// shows is the content that its card must show.
	shows   string
	tool    *client.Tool
	history list[operation]
	// editable says that its command may be changed, and changes are what an edit made of it.
	editable bool
	changes  client.Changes

	// sleeps and expires mark requests that no entitled person touches while there are faults.
	sleeps, expires bool
	// unwanted says that people deny it, if the race for it settles nothing.
	unwanted bool
	// reported says that the gateway acknowledged a passed run.
	reported atomic.Bool
	// job is set if gateway exec asked.
	job *job
}

func (r *request) String() string { return fmt.Sprintf("%s (%s)", r.title, r.id) }

// attempt makes one call. Only success and a refusal say what became of it.
func attempt[T any](w *world, do func(context.Context) (T, error)) (value T, a answer) {
	// The last reads are made even after the test has given up.
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	value, err := do(ctx)
	refusal, ok := errors.AsType[*client.Error](err)
	if ok && refusal.Code != "" && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusRequestTimeout {
		a.refusal = refusal.Code
	} else {
		a.unknown = err != nil
	}
	return value, a
}

// persist repeats a call until its outcome is known.
func persist[T any](w *world, what string, do func(context.Context) (T, error)) (value T, a answer) {
	w.must(nothingLost, "an answer to "+what, func() bool {
		value, a = attempt(w, do)
		return !a.unknown
	})
	w.step()
	return value, a
}

// succeed is persist for a call that only a loss could have refused.
func succeed[T any](w *world, what string, do func(context.Context) (T, error)) (T, bool) {
	value, a := persist(w, what, do)
	if a.refusal != "" {
		w.findings.add(nothingLost, "%s was refused as %s", what, a.refusal)
	}
	return value, a == answer{}
}

// record repeats a call on a request until its outcome is known, and puts each attempt in the history.
func record[T any](w *world, r *request, c call, do func(context.Context) (T, error)) (a answer) {
	w.must(nothingLost, fmt.Sprintf("an answer to a %s of %s", c.verb, r), func() bool {
		began := now()
		_, a = attempt(w, do)
		r.history.add(operation{c, a, began, now()})
		return !a.unknown
	})
	w.step()
	return a
}

func (r *request) saw(got client.Request, began int64) {
	r.history.add(operation{call{verb: read}, answer{verdict: verdictOf(got), voided: got.Voided, claimed: got.Run != nil}, began, now()})
}

func (w *world) read(r *request) (client.Request, bool) {
	began := now()
	got, a := attempt(w, func(ctx context.Context) (client.Request, error) { return w.agent.Get(ctx, r.id) })
	if a.refusal != "" {
		w.findings.add(nothingLost, "%s reads as %s", r, a.refusal)
		w.giveUp()
	} else if !a.unknown {
		r.saw(got, began)
	}
	return got, a == answer{}
}

func toolFor(command string) *client.Tool {
	return &client.Tool{Name: "Bash", Input: fmt.Appendf(nil, `{"command":%q}`, command)}
}

// ask creates a request twice at once under one key, and then tries other content under it.
func (w *world) ask(s script, r *request) (made client.Request, ok bool) {
	r.title, r.shows = s.title, fmt.Sprint("deploy build-", s.Uint32N(1e6))
	r.tool = toolFor(r.shows)
	asked := client.NewRequest{Title: r.title, Tool: r.tool, AlwaysAsk: true}
	if r.editable {
		asked.Editable = []string{"command"}
	}
	if r.expires {
		asked.ExpiresIn = 2
	}
	create := func(ctx context.Context) (client.Request, error) { return w.agent.Create(ctx, asked, r.title) }
	var twin client.Request
	together(func() { made, ok = succeed(w, r.title, create) }, func() { twin, _ = succeed(w, r.title, create) })
	if r.id = made.ID; !ok {
		return made, false
	}
	if twin.ID != "" && twin.ID != r.id {
		w.findings.add(authorisesOnce, "%s: its key also made %s", r, twin.ID)
	}
	w.requests.add(r)
	w.work.add("requests")
	asked.Tool = toolFor("deploy something else")
	if _, a := persist(w, r.title, create); !a.unknown && a.refusal != "idempotency_conflict" {
		w.findings.add(authorisesOnce, "%s: other content under its key gave %+v", r, a)
	}
	return made, true
}

// await waits as an agent does, on whichever replica takes the call.
func (w *world) await(r *request, made client.Request) {
	ctx, cancel := context.WithTimeout(w.ctx, 2**patience)
	defer cancel()
	began := now()
	got, err := w.agent.Wait(ctx, made, nil)
	if err == nil && made.State == client.Pending {
		r.saw(got, began)
	} else if err != nil && w.ctx.Err() == nil {
		w.findings.add(nothingLost, "the waiter of %s never heard: %v", r, err)
	}
}

func (w *world) decide(r *request, approve bool) {
	d := client.NewDecision{Action: client.Deny}
	if approve {
		d.Action = client.Approve
	}
	record(w, r, call{decide, verdictBy(approve, "owner", "api")}, func(ctx context.Context) (client.Request, error) {
		return w.owner.Decide(ctx, r.id, d)
	})
}

func (w *world) decideAsAgent(r *request) {
	_, a := persist(w, "an agent's decision", func(ctx context.Context) (client.Request, error) {
		return w.agent.Decide(ctx, r.id, client.NewDecision{Action: client.Approve})
	})
	if !a.unknown && a.refusal != "forbidden" {
		w.findings.add(onlyEntitled, "%s: an agent's own approval gave %+v", r, a)
	}
}

// canceller plans, for some requests, a withdrawal that races the rest.
func (w *world) canceller(s script, r *request) func() {
	cancels, delay := s.oneIn(4), s.upTo(500*time.Millisecond)
	return func() {
		if cancels {
			w.pause(delay)
			record(w, r, call{verb: cancel}, func(ctx context.Context) (client.Request, error) { return w.agent.Cancel(ctx, r.id) })
		}
	}
}

// claim bids for the approval, and reports a run if it wins.
func (w *world) claim(r *request, id string) {
	bid := client.Claim{ClaimID: id, Tool: r.tool, Changes: r.changes, Heartbeat: new(false)}
	a := record(w, r, call{claim, id}, func(ctx context.Context) (client.Claimed, error) { return w.agent.Claim(ctx, r.id, bid) })
	if w.work.add("claims"); a != (answer{}) {
		return
	}
	_, ok := succeed(w, "the outcome of "+r.String(), func(ctx context.Context) (client.Reported, error) {
		return w.agent.Report(ctx, r.id, client.Outcome{ClaimID: id, State: client.RunPassed})
	})
	r.reported.CompareAndSwap(false, ok)
}

func (w *world) claimOtherContent(r *request) {
	bid := client.Claim{ClaimID: "other content", Tool: toolFor("deploy something else")}
	_, a := persist(w, "a claim", func(ctx context.Context) (client.Claimed, error) { return w.agent.Claim(ctx, r.id, bid) })
	if a == (answer{}) {
		w.findings.add(authorisesOnce, "%s was claimed for content that its card did not show", r)
	}
}

// contest races the actions, and then sees to it that the request is settled.
func (w *world) contest(r *request, actions ...func()) {
	together(actions...)
	w.insist(r, w.seats...)
}

// approval is a request that people and its asker race to settle.
func (w *world) approval(s script) {
	r := &request{unwanted: !s.oneIn(3)}
	if made, ok := w.ask(s, r); ok {
		race := append(append(w.deciders(s, r, 2), w.intruders(s, r, 1)...), w.canceller(s, r))
		together(func() { w.await(r, made) }, func() { w.contest(r, race...) })
	}
}

// claimRace is a request whose approval several workers want, one of them too early.
func (w *world) claimRace(s script) {
	r := &request{}
	made, ok := w.ask(s, r)
	if !ok {
		return
	}
	race := append(w.deciders(s, r, 6), w.canceller(s, r), func() { w.claim(r, "early") })
	together(func() { w.contest(r, race...) }, func() {
		w.await(r, made)
		together(func() { w.claimOtherContent(r) }, func() { w.claim(r, "a") }, func() { w.claim(r, "b") }, func() { w.claim(r, "c") })
	})
}

// sleeper is a request that only intruders touch until the faults are over.
func (w *world) sleeper(s script) {
	r := &request{sleeps: true, unwanted: s.oneIn(2)}
	if _, ok := w.ask(s, r); ok {
		together(w.intruders(s, r, 2)...)
	}
}

// timeout is a request that only intruders touch until it expires.
func (w *world) timeout(s script) {
	r := &request{expires: true}
	if _, ok := w.ask(s, r); ok {
		together(w.intruders(s, r, 1)...)
	}
}

// wakeSleepers decides each sleeper from one seat, once all seats offer it.
func (w *world) wakeSleepers() {
	turn := 0
	for _, r := range w.requests.all() {
		if !r.sleeps {
			continue
		}
		for _, at := range w.seats {
			w.must(staysPressable, fmt.Sprintf("the card of %s for %s", r, at), func() bool {
				_, found := at.newest(r.id, "Approve")
				got, ok := w.read(r)
				return ok && (found || got.State != client.Pending)
			})
		}
		// Seats come in pairs, so this goes through the platforms first.
		w.insist(r, w.seats[(2*turn+turn/len(w.apps))%len(w.seats)])
		turn++
	}
}
