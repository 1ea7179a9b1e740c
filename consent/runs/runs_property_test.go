package runs_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

// The model's time passes in ticks. Two make a run silent, and three make an approval lapse.
const tick = silence * 6 / 10

// modelRun is what a request and its run must look like, given all that was done to them.
type modelRun struct {
	id, successor, claim string
	// approval is pending, cancelled, open, void, lapsed or used.
	approval           string
	run, outcome       client.RunState
	recovered, stopped bool
	// ticks count from the approval, and then from the last sign of life.
	ticks int
}

func (m *modelRun) live() bool       { return m.run == client.RunStarting || m.run == client.RunRunning }
func (m *modelRun) unfinished() bool { return m.live() || m.run == client.RunUnknown }
func (m *modelRun) recheckable() bool {
	return m.approval == "lapsed" || m.run == client.RunAbandoned
}

// Each of these applies an action, and returns the code of the refusal that is due, if any.

func (m *modelRun) claimed(claim string) string {
	switch {
	case m.approval == "open":
		m.approval, m.claim, m.run, m.ticks = "used", claim, client.RunStarting, 0
	case m.approval != "used":
		return "not_approved"
	case claim != m.claim:
		return "already_claimed"
	case !m.unfinished():
		return "run_closed"
	}
	return ""
}

func (m *modelRun) reported(claim string, state client.RunState) string {
	switch {
	case m.run == "":
		return "not_approved"
	case claim != m.claim:
		return "already_claimed"
	case state == m.outcome:
	case m.outcome != "", m.run == client.RunAbandoned && state == client.RunRunning:
		return "run_closed"
	case state == client.RunRunning:
		m.run, m.ticks, m.recovered = state, 0, false
	case m.run == client.RunAbandoned:
		m.outcome = state
	default:
		m.run, m.outcome = state, state
	}
	return ""
}

func (m *modelRun) acted(action client.Action) string {
	switch {
	case m.run == "":
		return "invalid_state"
	case !m.unfinished():
		return "run_closed"
	case action == client.Stop:
		m.stopped = true
	case m.run == client.RunStarting:
		return "busy"
	case m.run == client.RunRunning:
		return "still_running"
	case action == client.Recover:
		m.recovered = true
	case !m.recovered:
		return "invalid_state"
	default:
		m.run = client.RunAbandoned
	}
	return ""
}

func (m *modelRun) withdrawn() string {
	switch m.approval {
	case "pending":
		m.approval = "cancelled"
	case "open":
		m.approval = "void"
	case "lapsed", "used":
		return "already_decided"
	}
	return ""
}

func (m *modelRun) matches(r client.Request) bool {
	state := map[string]client.State{"pending": client.Pending, "cancelled": client.Cancelled}[m.approval]
	if state == "" {
		state = client.Approved
	}
	if r.State != state || r.SuccessorID != m.successor || r.Voided != (m.approval == "void") || r.ClaimBy.IsZero() == (m.approval == "open") {
		return false
	}
	if r.Run == nil {
		return m.run == ""
	}
	return r.Run.State == m.run && r.Run.Recovered == m.recovered && r.Run.Stopped == m.stopped &&
		(m.run != client.RunAbandoned || r.Run.LateState == m.outcome)
}

// history is one piece of work: all the requests that one key has led to.
type history struct {
	runRig
	random *rand.Rand
	all    []*modelRun
}

func (h *history) expect(what, code string, err error) {
	h.t.Helper()
	refusal, _ := errors.AsType[*client.Error](err)
	if code == "" && err != nil || code != "" && (refusal == nil || refusal.Code != code) {
		h.t.Fatalf("%s gave %v, want %q", what, err, code)
	}
}

func (h *history) askAgain() {
	r := deployAgain()
	r.ClaimWithin = (tick * 5 / 2).Seconds()
	got, err := h.Agent.Create(h.t.Context(), r, "work")
	last := &modelRun{}
	if len(h.all) > 0 {
		last = h.all[len(h.all)-1]
	}
	if last.unfinished() {
		h.expect("asking again", "unfinished", err)
		return
	}
	h.expect("asking again", "", err)
	if repeat := last.approval == "pending" || last.approval == "open"; repeat != (got.ID == last.id) {
		h.t.Fatalf("asking again after %+v gave %s", last, got.ID)
	} else if repeat {
		return
	}
	if last.recheckable() {
		last.successor = got.ID
	}
	h.all = append(h.all, &modelRun{id: got.ID, approval: "pending"})
}

func (h *history) recheck(m *modelRun) {
	got, err := h.decide(m.id, apitest.Recheck)
	switch {
	case m.unfinished():
		h.expect("Recheck", "unfinished", err)
	case !m.recheckable():
		h.expect("Recheck", "invalid_state", err)
	case m.successor == "":
		h.expect("Recheck", "", err)
		m.successor = got.SuccessorID
		h.all = append(h.all, &modelRun{id: got.SuccessorID, approval: "pending"})
	}
}

func (h *history) advance() {
	h.Advance(tick)
	m := h.all[len(h.all)-1]
	switch m.ticks++; {
	case m.approval == "open" && m.ticks >= 3:
		m.approval = "lapsed"
	case m.live() && m.ticks >= 2:
		m.run = client.RunUnknown
	}
	h.Until(m.id, m.matches)
}

func (h *history) step() {
	m, claim, ctx := h.all[len(h.all)-1], "a", h.t.Context()
	if h.random.IntN(8) == 0 {
		m = h.all[h.random.IntN(len(h.all))]
	}
	if h.random.IntN(8) == 0 {
		claim = "b"
	}
	var err error
	switch n := h.random.IntN(40); {
	case n < 5:
		code := "already_decided"
		if m.approval == "pending" {
			m.approval, m.ticks, code = "open", 0, ""
		}
		_, err = h.decide(m.id, apitest.Approve)
		h.expect("Approve", code, err)
	case n < 10:
		_, err = h.claim(m.id, apitest.ClaimAs(claim))
		h.expect("a claim", m.claimed(claim), err)
	case n < 14:
		state := []client.RunState{client.RunRunning, client.RunRunning, client.RunRunning, client.RunPassed, client.RunFailed, client.RunBlocked}[h.random.IntN(6)]
		_, err = h.Agent.Report(ctx, m.id, client.Outcome{ClaimID: claim, State: state})
		h.expect("a report of "+string(state), m.reported(claim, state), err)
	case n < 25:
		d := []client.NewDecision{apitest.Stop, apitest.RecoverRun, apitest.RecoverRun, apitest.ClearRun, apitest.ClearRun}[h.random.IntN(5)]
		_, err = h.decide(m.id, d)
		h.expect(string(d.Action), m.acted(d.Action), err)
	case n < 27:
		h.recheck(m)
	case n < 30:
		h.askAgain()
	case n < 31:
		_, err = h.Agent.Cancel(ctx, m.id)
		h.expect("a cancel", m.withdrawn(), err)
	case n < 32:
		h.Restart()
		if last := h.all[len(h.all)-1]; last.live() {
			last.ticks = 0
		}
	default:
		h.advance()
	}
	for _, m := range []*modelRun{m, h.all[len(h.all)-1]} {
		if got := h.Get(m.id); !m.matches(got) {
			h.t.Fatalf("got %+v with %+v, want %+v", got, got.Run, m)
		}
	}
}

func TestRunsFollowTheirModelThroughRandomHistories(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := &history{runRig: startRuns(t), random: rand.New(rand.NewPCG(seed, 0))}
			h.askAgain()
			for range 300 {
				h.step()
			}
			for i, m := range h.all {
				if got := h.Get(m.id); !m.matches(got) || i < len(h.all)-1 && (m.unfinished() || m.approval == "open") {
					t.Errorf("request %d of %d is %+v with %+v; the model has %+v", i, len(h.all), got, got.Run, m)
				}
				want := proof.ErrIncomplete
				if m.outcome != "" {
					want = nil
				} else if m.approval == "cancelled" || m.approval == "void" || m.approval == "lapsed" {
					want = proof.ErrInvalid
				}
				if _, err := h.verify(m.id, proof.Demands{}); !errors.Is(err, want) {
					t.Errorf("the proof of %+v gave %v", m, err)
				}
			}
		})
	}
}
