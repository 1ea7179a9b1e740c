//go:build unix

package crash

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
)

var (
	faults   = flag.Int("faults", 64, "how many faults must fire, over both databases")
	seed     = flag.Uint64("seed", 1, "fixes the schedule of faults and actions")
	patience = flag.Duration("patience", 3*time.Minute, "how long to wait for something that must happen")
	prebuilt = flag.String("binary", "", "the gateway to test (default: build this one)")
)

// roundsToFireAll only ends a run whose faults are broken. One or two rounds usually fire every kind.
const roundsToFireAll = 20

func TestMain(m *testing.M) { bintest.Main(m) }

func TestPromisesHoldThroughCrashes(t *testing.T) {
	binary := *prebuilt
	if binary == "" {
		binary = bintest.Binary()
	}
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		newWorld(t, binary, nil).run()
	})
	t.Run("three replicas on PostgreSQL", func(t *testing.T) {
		t.Parallel()
		newWorld(t, binary, pgtest.Start(t)).run()
	})
}

// world is one deployment, the agents and people around it, and all that they have seen.
type world struct {
	t *testing.T
	// ctx ends when a wait has run out, since later ones would only repeat the finding.
	ctx    context.Context
	giveUp context.CancelFunc

	*cluster
	*chats
	agent, owner *client.Client

	findings findings
	// fired counts faults that took effect, and work what the test got done.
	fired, work tally
	// steps announces each answer to an agent or a person. Faults keep pace with it.
	steps chan struct{}

	requests list[*request]
	tasks    list[*task]
	// settled holds cards as they looked before their request was decided.
	settled      list[oldCard]
	redeliveries list[event]
}

func newWorld(t *testing.T, binary string, database *pgtest.Server) *world {
	w := &world{t: t, chats: newChats(t), steps: make(chan struct{})}
	w.ctx, w.giveUp = context.WithCancel(t.Context())
	w.cluster = newCluster(t, binary, database, w.settings, &w.fired)
	w.pairEveryone()
	w.agent = &client.Client{URL: w.door.URL, Token: w.admin("token", "create", "--agent", "worker")}
	w.owner = &client.Client{URL: w.door.URL, Token: w.admin("token", "create", "--person", "owner")}
	return w
}

func (w *world) run() {
	w.t.Logf("seed %d", *seed)
	for round := 0; w.ctx.Err() == nil && (w.faultsFired().total() < *faults/2 || len(w.unfired()) > 0); round++ {
		if unfired := w.unfired(); round >= roundsToFireAll && len(unfired) > 0 {
			w.t.Errorf("after %d rounds, these faults have hit nothing: %q", round, unfired)
			break
		}
		began := time.Now()
		w.round(round)
		w.t.Logf("round %d took %.1f s", round, time.Since(began).Seconds())
	}
	w.wakeSleepers()
	w.clearUnknownRuns()
	w.awaitQuiet()
	w.judge()
	fired := w.faultsFired()
	w.t.Logf("%d faults fired: %s", fired.total(), fired)
	w.t.Logf("work done: %s", &w.work)
	for p, name := range promiseNames {
		w.t.Run(name, func(t *testing.T) { w.findings.report(t, promise(p)) })
	}
}

// round plays every story at once under a burst of faults, and then lets them end.
// The calm is what keeps a slow machine from being broken faster than it can mend.
func (w *world) round(n int) {
	stories := []func(script){
		w.approval, w.approval, w.approval, w.claimRace, w.claimRace, w.claimRace,
		w.command, w.command, w.sleeper, w.sleeper, w.timeout, w.steering, w.steering, w.editRace, w.editRace,
	}
	var playing sync.WaitGroup
	for i, story := range stories {
		number := n*len(stories) + i
		s := script{Rand: rand.New(rand.NewPCG(*seed, uint64(number))), title: fmt.Sprintf("Job %05d", number)}
		playing.Go(func() {
			w.pause(s.upTo(time.Second))
			story(s)
		})
	}
	heal := w.storm(script{Rand: rand.New(rand.NewPCG(^*seed, uint64(n)))})
	playing.Wait()
	heal()
}

// script is one story's share of the seed. Only one goroutine draws from it, and what
// it draws never depends on an answer, so a seed gives the same plan on any machine.
type script struct {
	*rand.Rand
	title string
}

func (s script) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s script) upTo(d time.Duration) time.Duration { return time.Duration(s.Int64N(int64(d))) }

func pick[T any](s script, from ...T) T { return from[s.IntN(len(from))] }

// together runs the actions at once, and waits for them.
func together(actions ...func()) {
	var running sync.WaitGroup
	for _, action := range actions {
		running.Go(action)
	}
	running.Wait()
}

func (w *world) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-w.ctx.Done():
	}
}

// within reports whether cond came to hold before the limit.
func (w *world) within(limit time.Duration, cond func() bool) bool {
	gap := 2 * time.Millisecond
	for end := time.Now().Add(limit); !cond(); gap = min(2*gap, 100*time.Millisecond) {
		if w.pause(gap); w.ctx.Err() != nil || time.Now().After(end) {
			return false
		}
	}
	return true
}

// must waits for something that a promise says will happen.
func (w *world) must(p promise, what string, cond func() bool) bool {
	if w.within(*patience, cond) {
		return true
	}
	if w.ctx.Err() == nil {
		w.findings.add(p, "gave up waiting for %s", what)
		w.giveUp()
	}
	return false
}

func (w *world) step() {
	select {
	case w.steps <- struct{}{}:
	default:
	}
}
