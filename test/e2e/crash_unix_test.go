//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// step is one of a runner's calls, before or after the gateway has had it.
type step struct {
	call  string
	after bool
}

// callOf names a call. Any look at the request counts as the wait for its decision.
func callOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var report client.Outcome
	switch _ = json.Unmarshal(body, &report); {
	case r.Method == http.MethodGet:
		return "decision"
	case strings.HasSuffix(r.URL.Path, "/claim"):
		return "claim"
	case !strings.HasSuffix(r.URL.Path, "/outcome"):
		return "create"
	case report.State != client.RunRunning:
		return "outcome"
	case r.URL.Query().Has("wait"):
		return "heartbeat"
	}
	return "running"
}

// tripwire is a proxy that holds the first call to reach its step, until that is dropped.
type tripwire struct {
	url     string
	target  atomic.Pointer[url.URL]
	reached chan struct{}
	drop    func()
}

func (w *tripwire) aim(s *site) {
	target, _ := url.Parse(s.api().URL)
	w.target.Store(target)
}

func (w *tripwire) await(t testing.TB) {
	t.Helper()
	bintest.AwaitClosed(t, "the call to hold", w.reached)
}

func (s *site) intercept(at step) *tripwire {
	dropped := make(chan struct{})
	wire := &tripwire{reached: make(chan struct{}), drop: sync.OnceFunc(func() { close(dropped) })}
	wire.aim(s)
	gateway := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(wire.target.Load()) }, ErrorLog: log.New(io.Discard, "", 0),
	}
	var tripped atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if callOf(r) != at.call || tripped.Load() {
			gateway.ServeHTTP(w, r)
			return
		}
		if at.after {
			reply := httptest.NewRecorder()
			if gateway.ServeHTTP(reply, r); strings.Contains(reply.Body.String(), `"state":"pending"`) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = reply.Body.WriteTo(w)
				return
			}
		}
		if !tripped.Swap(true) {
			close(wire.reached)
		}
		<-dropped
		panic(http.ErrAbortHandler)
	}))
	s.T.Cleanup(func() {
		wire.drop()
		proxy.CloseClientConnections()
		proxy.Close()
	})
	wire.url = proxy.URL
	return wire
}

// round is one command on its way through a crash.
type round struct {
	*site
	name   string
	status int
	runner *bintest.Process
	asked  emulator.Message
	// gate is the far end of the stdin that the runner and its command share.
	gate   *os.File
	killed bool
}

func (r *round) args() []string {
	return []string{"--key", r.name, "sh", "-c", fmt.Sprintf("echo ran >>%s; read gate; exit %d", r.name, r.status)}
}

func (s *site) newRound(shell *bintest.Machine, name string, status int) *round {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
		err = syscall.SetNonblock(ends[0], true) // for a deadline
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		s.T.Fatal(err)
	}
	r := &round{site: s, name: name, status: status, gate: os.NewFile(uintptr(ends[0]), "gate")}
	stdin := os.NewFile(uintptr(ends[1]), "stdin")
	defer stdin.Close()
	s.T.Cleanup(func() { _ = r.gate.Close() })
	cmd := s.command(r.args()...)
	cmd.Stdin = stdin
	r.runner = shell.Spawn(cmd)
	return r
}

func (r *round) get() client.Request {
	r.T.Helper()
	request, err := r.api().Get(r.T.Context(), r.runner.Request())
	if err != nil {
		r.T.Fatal(err)
	}
	return request
}

// awaitCard returns once the gateway knows that the card was sent, so that no crash makes a second.
func (r *round) awaitCard() {
	r.asked = r.card(r.runner.Request())
	sent := func(d client.Delivery) bool { return d.State == "sent" }
	// Nothing announces that, and the runner's own wait may be held.
	for end := time.Now().Add(time.Minute); !slices.ContainsFunc(r.get().Deliveries, sent); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			r.T.Fatalf("the card of %s is not on record", r.name)
		}
	}
}

func (r *round) press() { r.tg.Press(r.owner, r.asked, "Approve") }

func (r *round) letEnd() { _, _ = r.gate.WriteString("\n") }

func (r *round) kill() {
	r.killed = true
	r.runner.Kill()
}

// finish waits for the runner and any orphan of it, and then reruns the job, as cron would.
func (r *round) finish() (rerunStatus int) {
	r.T.Helper()
	if !r.killed {
		r.runner.WantExit(r.status)
	}
	_ = r.gate.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(r.gate); os.IsTimeout(err) {
		r.T.Fatalf("%s: the command has not ended", r.name)
	}
	cmd := r.command(r.args()...)
	cmd.Stdin = strings.NewReader("")
	rerun := r.Spawn(cmd)
	bintest.AwaitClosed(r.T, "the rerun of "+r.name, rerun.Exited)
	return rerun.Cmd.ProcessState.ExitCode()
}

// judge compares the marker with all that the card has ever said, and returns what became of the round.
func (r *round) judge(rerunStatus int) string {
	r.T.Helper()
	id, truth, lie := r.runner.Request(), "Passed", "Failed"
	if r.status != 0 {
		truth, lie = lie, truth
	}
	emulator.WaitMessage(r.T, r.tg, r.owner.DM.Chat, func(m emulator.Message) bool {
		return m.ID == r.asked.ID && (strings.Contains(m.Text, truth) || r.killed && rerunStatus != r.status && strings.Contains(m.Text, "Outcome unknown"))
	})
	run, runs := r.get().Run, strings.Count(contents(r.dir, r.name), "\n")
	switch {
	case runs > 1:
		r.T.Errorf("%s ran %d times", r.name, runs)
	case runs == 1 && run.StartedAt.IsZero():
		r.T.Errorf("%s ran, with no start on record", r.name)
	case run.State == client.RunUnknown && rerunStatus != 125:
		r.T.Errorf("%s is unknown, but its rerun exited %d", r.name, rerunStatus)
	case run.State != client.RunUnknown && (runs != 1 || *run.ExitCode != r.status || rerunStatus != r.status && rerunStatus != 125):
		r.T.Errorf("%s is %+v after %d runs, and its rerun exited %d", r.name, run, runs, rerunStatus)
	}
	for _, call := range r.tg.Calls() {
		if text := call.Params["text"]; strings.Contains(text, id) &&
			(strings.Contains(text, lie) || strings.Contains(text, "never started") || runs == 0 && strings.Contains(text, truth)) {
			r.T.Errorf("after %d runs of %s its card said:\n%s", runs, r.name, text)
		}
	}
	if run.State != client.RunUnknown {
		return "known"
	}
	return fmt.Sprintf("unknown, %d runs", runs)
}

func (s *site) crash() {
	s.server.Kill()
	s.server = s.Serve()
}

func TestKillAtEveryStepRunsACommandAtMostOnce(t *testing.T) {
	// What a round comes to if its runner is killed. If only the server is, the outcome is always known.
	steps := map[step]string{
		{"decision", false}: "known", {"decision", true}: "known",
		{"claim", false}: "known", {"claim", true}: "unknown, 0 runs",
		{"running", false}: "unknown, 0 runs", {"running", true}: "unknown, 0 runs",
		{"heartbeat", false}: "unknown, 1 runs", {"heartbeat", true}: "unknown, 1 runs",
		{"outcome", false}: "unknown, 1 runs", {"outcome", true}: "known",
	}
	t.Parallel()
	for _, victim := range []string{"exec", "serve", "both"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, shortSilence)
			rounds, wires := map[step]*round{}, map[step]*tripwire{}
			for at := range steps {
				wires[at] = s.intercept(at)
				shell := s.With("GATEWAY_URL="+wires[at].url, "GATEWAY_TOKEN="+s.api().Token)
				r := s.newRound(shell, fmt.Sprintf("%s-%t", at.call, at.after), len(at.call)%2*3)
				r.awaitCard()
				emulator.WaitAcked(t, s.tg, s.tg.Press(s.owner, r.asked, "Approve"))
				if rounds[at] = r; at.call == "outcome" {
					r.letEnd()
				}
				wires[at].await(t)
			}
			for _, r := range rounds {
				if victim != "serve" {
					r.kill()
				}
			}
			if victim != "exec" {
				s.crash()
			}
			for at, r := range rounds {
				wires[at].aim(s)
				wires[at].drop()
				r.letEnd()
			}
			for at, want := range steps {
				if victim == "serve" {
					want = "known"
				}
				if got := rounds[at].judge(rounds[at].finish()); got != want {
					t.Errorf("%+v: %s, want %s", at, got, want)
				}
			}
		})
	}
}

// race taps a batch of cards while harm is done, and returns the rounds and how long their runners lasted.
func (s *site) race(name string, size int, harm func([]*round)) ([]*round, time.Duration) {
	rounds := make([]*round, size)
	for i := range rounds {
		rounds[i] = s.newRound(s.Machine, fmt.Sprint(name, "-", i), i%2*3)
	}
	for _, r := range rounds {
		r.awaitCard()
		r.letEnd()
	}
	start := time.Now()
	for _, r := range rounds {
		r.press()
	}
	harm(rounds)
	for _, r := range rounds {
		bintest.AwaitClosed(s.T, "the end of "+r.name, r.runner.Exited)
	}
	return rounds, time.Since(start)
}

// The 200 moments are seeded shares of the time that an unharmed batch takes on this machine.
func TestKillAtRandomMomentsRunsACommandAtMostOnce(t *testing.T) {
	t.Parallel()
	for victim, plan := range map[string]struct{ batches, size int }{"exec": {40, 4}, "serve": {40, 2}} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			s, random := newSite(t, shortSilence), rand.New(rand.NewPCG(5, uint64(plan.size)))
			var span time.Duration
			moment := func() time.Duration { return time.Duration(random.Float64() * float64(span)) }
			harm := func(rounds []*round) {
				if victim == "serve" {
					time.Sleep(moment())
					s.crash()
					return
				}
				var kills sync.WaitGroup
				for _, r := range rounds {
					due := time.After(moment())
					kills.Go(func() { <-due; r.kill() })
				}
				kills.Wait()
			}
			reruns := map[*round]int{}
			for batch := range plan.batches {
				if batch%10 == 0 { // the machine's load changes
					_, span = s.race(fmt.Sprint("unharmed", batch), plan.size, func([]*round) {})
				}
				rounds, _ := s.race(fmt.Sprint("batch", batch), plan.size, harm)
				for _, r := range rounds {
					reruns[r] = r.finish()
				}
			}
			fates := map[string]int{}
			for r, status := range reruns {
				fates[r.judge(status)]++
			}
			t.Log(fates)
		})
	}
}
