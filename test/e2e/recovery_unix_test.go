//go:build unix

package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

const shortSilence = "GATEWAY_RUNS_SILENCE=1s"

// waiting starts a keyed command that lasts until it is released.
func (s *site) waiting(shell *bintest.Machine, flags ...string) (p *bintest.Process, release func()) {
	cmd := s.command(marking("echo ready; cat", append(flags, "--key", "migrate")...)...)
	release = gated(s.T, cmd)
	return shell.Spawn(cmd), release
}

// elsewhere returns a shell whose locks the server cannot see.
func (s *site) elsewhere(url string) *bintest.Machine {
	return bintest.NewMachine(s.T).With("GATEWAY_URL="+url, "GATEWAY_TOKEN="+s.api().Token)
}

// offering waits for the copy of a card that has the button, since an unknown run is sent anew.
func (s *site) offering(label string, texts ...string) emulator.Message {
	s.T.Helper()
	return bintest.Offering(s.T, s.tg, s.owner, label, texts...)
}

// unknown waits for a runner's silence to be noticed, and returns its card. It asks the gateway
// first, since a copy may still tell of an earlier moment at which a busy machine was as silent.
func (s *site) unknown(p *bintest.Process) emulator.Message {
	s.T.Helper()
	emulator.Wait(s.T, s.tg, "an unknown run", func() bool {
		r := valueOf(s.api().Get(s.T.Context(), p.Request()))(s.T)
		return r.Run != nil && r.Run.State == client.RunUnknown
	})
	return s.offering("Recover", "Outcome unknown")
}

func (s *site) wantAnswer(got, want string) {
	s.T.Helper()
	if !strings.Contains(got, want) {
		s.T.Fatalf("the tap was answered %q, want %q", got, want)
	}
}

func TestKilledRunGoesThroughRecoverClearAndRecheck(t *testing.T) {
	t.Parallel()
	s := newSite(t, shortSilence)
	refused := func(why string, flags ...string) {
		t.Helper()
		p, _ := s.waiting(s.Machine, flags...)
		p.WantExit(125).Stderr.Await(t, why)
	}
	first, release := s.waiting(s.Machine)
	asked := s.card(first.Request())
	s.tap(asked, "Approve")
	first.Stdout.Await(t, "ready")
	refused("unfinished", "--again")
	first.Kill()
	release()

	unknown := s.unknown(first)
	wantButtons(t, unknown, "Recover")
	refused("unfinished")
	refused("unfinished", "--again")
	s.tap(unknown, "Recover")
	explained := s.offering("Clear", "may have run in full, in part or not at all", "runner is dead", "child processes may live on")
	wantButtons(t, explained, "Clear")
	s.tap(explained, "Clear")
	cleared := s.offering("Recheck", "Abandoned", "Cleared by owner")
	wantButtons(t, cleared, "Recheck")
	s.tap(asked, "Approve")
	s.wantAnswer(s.tap(explained, "Clear"), "Nothing changed")
	refused("Recheck")

	s.tap(cleared, "Recheck")
	second, release := s.waiting(s.Machine)
	if second.Request() == first.Request() {
		t.Fatal("Recheck made no new request")
	}
	s.wantRuns(1)
	release()
	s.approve(second).WantExit(0)
	s.card(second.Request(), "Passed")
	s.card(first.Request(), "Abandoned")
	s.wantRuns(2)
}

func TestClearCannotEndASilentRunThatIsAlive(t *testing.T) {
	t.Parallel()
	s := newSite(t, shortSilence)
	tripwire := s.intercept(step{call: "running"})
	p, release := s.waiting(s.With("GATEWAY_URL="+tripwire.url, "GATEWAY_TOKEN="+s.api().Token))
	s.approve(p)
	tripwire.await(t)
	s.tap(s.unknown(p), "Recover")
	s.wantAnswer(s.tap(s.offering("Clear", "most likely not run"), "Clear"), "busy")
	s.wantRuns(0)

	tripwire.drop()
	p.Stdout.Await(t, "ready")
	// A lagging copy of the card must not pass for the next silence.
	emulator.Wait(t, s.tg, "every copy to move on", func() bool {
		return !slices.ContainsFunc(s.tg.Messages(s.owner.DM.Chat), func(m emulator.Message) bool {
			return len(m.Buttons) > 0 && strings.Contains(m.Text, "Outcome unknown")
		})
	})
	p.Signal(syscall.SIGSTOP)
	s.tap(s.unknown(p), "Recover")
	s.wantAnswer(s.tap(s.offering("Clear", "may have run"), "Clear"), "still running")
	release()
	p.Signal(syscall.SIGCONT)
	p.WantExit(0)
	wantButtons(t, s.card("Passed"))
	s.wantRuns(1)
}

func TestRunClearedBeforeItsSpawnNeverStarts(t *testing.T) {
	t.Parallel()
	s := newSite(t, shortSilence)
	tripwire := s.intercept(step{call: "running", after: true})
	p, _ := s.waiting(s.elsewhere(tripwire.url))
	s.approve(p)
	tripwire.await(t)
	s.tap(s.unknown(p), "Recover")
	s.tap(s.offering("Clear", "may still be alive"), "Clear")
	tripwire.drop()
	p.WantExit(125)
	s.card("Abandoned", "never started")
	s.wantRuns(0)
}

// clearedWhileAlive returns a suspended call from another host, whose run a person has cleared.
func (s *site) clearedWhileAlive() (remote *bintest.Machine, p *bintest.Process, release func()) {
	s.T.Helper()
	remote = s.elsewhere(s.api().URL)
	p, release = s.waiting(remote)
	s.approve(p).Stdout.Await(s.T, "ready")
	p.Signal(syscall.SIGSTOP)
	s.tap(s.unknown(p), "Recover")
	s.tap(s.offering("Clear", "may still be alive"), "Clear")
	return remote, p, release
}

func TestAnotherHostsLockKeepsASuccessorWaiting(t *testing.T) {
	t.Parallel()
	s := newSite(t, shortSilence)
	remote, first, release := s.clearedWhileAlive()
	s.tap(s.offering("Recheck", "Abandoned"), "Recheck")

	second, _ := s.waiting(remote)
	s.approve(second).WantExit(125).Stderr.Await(t, "busy")
	s.wantRuns(1)
	release()
	first.Signal(syscall.SIGCONT)
	first.WantExit(0)
	s.card(first.Request(), "Abandoned", "Late outcome: passed")

	// The busy call has not used the approval up.
	third, release := s.waiting(remote)
	release()
	third.WantExit(0)
	s.card(second.Request(), "Passed")
	s.wantRuns(2)
}

func TestKeyFromAnotherHostGivesItsResultAndNeverRunsHere(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	theirs := &client.Command{Argv: marking("exit 7")[1:], Dir: s.dir, Host: "runner-1", Path: "/opt/tools/sh"}
	ask := func(key string) string {
		r, err := s.api().Create(t.Context(), client.NewRequest{Kind: "command", Title: "Run sh?", Command: theirs}, key)
		check(r, err)
		return r.ID
	}
	job := func(flags ...string) *bintest.Process { return s.exec(marking("exit 7", flags...)...) }

	id := ask("build")
	job("--key", "build").WantExit(125).Stderr.Await(t, "(?s)made on runner-1.*pending for that host only")
	s.tap(s.card(id), "Approve")
	job("--key", "build").WantExit(125).Stderr.Await(t, "approved for that host only")
	check(s.api().Claim(t.Context(), id, client.Claim{ClaimID: "a", Command: theirs}))
	job("--key", "build").WantExit(125).Stderr.Await(t, "unfinished")
	check(s.api().Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(7), Reason: "it was stopped"}))
	job("--key", "build").WantExit(7).Stderr.Await(t, "(?s)made on runner-1.*Not run again: "+id+".*it was stopped")

	s.exec(marking("exit 8", "--key", "build")...).WantExit(125).Stderr.Await(t, "other content")
	inOtherFolder := s.command(marking("exit 7", "--key", "build")...)
	inOtherFolder.Dir = t.TempDir()
	s.Spawn(inOtherFolder).WantExit(125).Stderr.Await(t, "other content")
	s.wantRuns(0)

	id = ask("retry")
	s.card(id) // a card that is withdrawn first is never sent
	again := job("--key", "retry", "--again")
	s.card(id, "Withdrawn")
	s.approve(again).WantExit(7)
	s.wantRuns(1)
}

func TestKeyOfAClearedRunTellsOfItsLateOutcome(t *testing.T) {
	t.Parallel()
	s := newSite(t, shortSilence)
	remote, first, release := s.clearedWhileAlive()
	first.Signal(syscall.SIGCONT)
	release()
	first.WantExit(0)
	second, _ := s.waiting(remote)
	second.WantExit(125).Stderr.Await(t, "later reported as passed")
	s.wantRuns(1)
}

func TestWaitDoesNotPassALapsedApprovalForConsent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r, err := s.api().Create(t.Context(), client.NewRequest{Title: "Send the invoices?", ClaimWithin: 1}, "")
	if err != nil {
		t.Fatal(err)
	}
	s.tap(s.card(r.ID), "Approve")
	s.card(r.ID, "Not used in time")
	s.Start("wait", r.ID).WantExit(3).Stdout.Await(t, "not used in time")
}
