//go:build unix

package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

func TestAfterASuspensionRunsAndTasksGetTheirTimeAnew(t *testing.T) {
	t.Parallel()
	const silence = 2 * time.Second
	s := newSite(t, "GATEWAY_RUNS_SILENCE="+silence.String(), "GATEWAY_TASKS_SILENCE="+silence.String())
	_, owner := homeClients(s.Machine)
	p, release := s.waiting(s.Machine)
	s.approve(p).Stdout.Await(t, "ready")
	valueOf(s.api().StartTask(t.Context(), client.NewTask{Title: "Index"}, ""))(t)
	s.card("Index")

	p.Signal(syscall.SIGSTOP)
	s.server.Signal(syscall.SIGSTOP)
	time.Sleep(silence + silence/2)
	resumed := time.Now()
	s.server.Signal(syscall.SIGCONT)

	// The runner stays away, so the alarms do come. However busy the machine is, none may come early.
	alarms := map[string]time.Time{}
	emulator.Wait(t, s.tg, "both alarms", func() bool {
		for _, e := range valueOf(owner.Audit(t.Context(), ""))(t).Items {
			if e.Type == "run.unknown" || e.Type == "task.silent" {
				alarms[e.Type] = e.At
			}
		}
		return len(alarms) == 2
	})
	for alarm, at := range alarms {
		if after := at.Sub(resumed); after >= 0 && after < silence {
			t.Errorf("%s came %s after the server went on", alarm, after)
		}
	}
	p.Signal(syscall.SIGCONT)
	release()
	p.WantExit(0)
}

func TestAskerIsNotGivenUpOnDuringASuspension(t *testing.T) {
	t.Parallel()
	const afterHangUp = 3 * time.Second // how long the server waits for an asker whose connection broke
	s := newSite(t)
	r := valueOf(s.api().Create(t.Context(), client.NewRequest{Title: "Now?", Attended: true}, ""))(t)
	asker := s.Start("wait", r.ID)
	s.card(r.ID)
	time.Sleep(time.Second) // if it is not waiting yet, the test only shows less
	began := time.Now()
	asker.Kill()
	time.Sleep(afterHangUp / 10)
	s.server.Signal(syscall.SIGSTOP)
	if time.Since(began) >= afterHangUp {
		t.Skip("the machine is too busy to suspend the server in time")
	}
	time.Sleep(afterHangUp + 2*time.Second)
	s.server.Signal(syscall.SIGCONT)

	asker = s.Start("wait", r.ID)
	s.tap(s.card(r.ID), "Approve")
	asker.WantExit(0)
}

func TestTimeLimitLeavesOutASuspension(t *testing.T) {
	t.Parallel()
	const limit = 3 * time.Second
	s := newSite(t)
	p, _ := s.waiting(s.Machine, "--timeout", limit.String())
	id := p.Request()
	began := time.Now()
	s.approve(p).Stdout.Await(t, "ready")
	p.Signal(syscall.SIGSTOP)
	awake := time.Since(began)
	time.Sleep(limit)
	resumed := time.Now()
	p.Signal(syscall.SIGCONT)
	s.card(id, "time limit")
	if awake += time.Since(resumed); awake < limit {
		t.Errorf("a limit of %s was reached after at most %s awake", limit, awake)
	}
}

func TestDurationLeavesOutAnOutage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	cmd := s.command(marking("sleep 1; echo ready; cat")...)
	release := gated(t, cmd)
	p := s.Spawn(cmd)
	id := p.Request()
	began := time.Now()
	s.approve(p).Stdout.Await(t, "ready")
	s.server.Kill()
	release()
	// That is said two seconds after the end.
	p.Stderr.Await(t, "the command has ended; waiting for the gateway")
	longest := time.Since(began) - 2*time.Second
	s.server = s.Serve()
	p.WantExit(0)

	took := valueOf(s.api().Get(t.Context(), id))(t).Run.Duration
	if took < 1 || took > longest.Seconds() {
		t.Fatalf("it ran for between 1s and %s, and the record says %.1fs", longest, took)
	}
	want := fmt.Sprintf("%.1fs", took)
	if took >= 10 {
		want = fmt.Sprintf("%.0fs", took)
	}
	s.card(id, "Exit status 0 after "+want)
}
