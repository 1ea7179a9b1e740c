//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// A real suspension takes real time, and a busy machine may be too slow to begin one before a limit runs out. Such an
// attempt shows nothing either way, so untilShown repeats it. No verdict depends on how fast anything is.
func untilShown(t *testing.T, attempt func(number int) (shown bool)) {
	t.Helper()
	const attempts = 5
	for number := range attempts {
		if attempt(number) {
			return
		}
	}
	t.Fatalf("none of %d attempts showed anything", attempts)
}

// suspendServer stops the server for a while. It returns a moment in the middle, before which everything that the
// server did earlier is stamped, and the time just before it went on.
func (s *site) suspendServer(length time.Duration) (middle, resumed time.Time) {
	s.server.Signal(syscall.SIGSTOP)
	middle = time.Now().Add(length / 2)
	time.Sleep(length)
	resumed = time.Now().Truncate(time.Millisecond) // an event's time is rounded down too
	s.server.Signal(syscall.SIGCONT)
	return middle, resumed
}

// eventTimes returns when the events of the types were logged.
func eventTimes(t *testing.T, owner *client.Client, types ...string) map[string]time.Time {
	times := map[string]time.Time{}
	for _, e := range valueOf(owner.Audit(t.Context(), ""))(t).Items {
		if slices.Contains(types, e.Type) {
			times[e.Type] = e.At
		}
	}
	return times
}

func TestAfterASuspensionRunsAndTasksGetTheirTimeAnew(t *testing.T) {
	t.Parallel()
	untilShown(t, func(attempt int) bool {
		silence := time.Duration(2+3*attempt) * time.Second
		s := newSite(t, "GATEWAY_RUNS_SILENCE="+silence.String(), "GATEWAY_TASKS_SILENCE="+silence.String())
		_, owner := homeClients(s.Machine)
		p, release := s.waiting(s.Machine)
		s.approve(p).Stdout.Await(t, "ready")
		valueOf(s.api().StartTask(t.Context(), client.NewTask{Title: "Index"}, ""))(t)
		s.card("Index")

		p.Signal(syscall.SIGSTOP)
		suspended, resumed := s.suspendServer(silence + silence/2)

		// The runner stays away, so the alarms do come. However busy the machine is, none may come early.
		var alarms map[string]time.Time
		emulator.Wait(t, s.tg, "both alarms", func() bool {
			alarms = eventTimes(t, owner, "run.unknown", "task.silent")
			return len(alarms) == 2
		})
		shown := true
		for alarm, at := range alarms {
			if at.Before(suspended) {
				shown = false
			} else if at.Sub(resumed) < silence {
				t.Errorf("%s came %s after the server went on", alarm, at.Sub(resumed))
			}
		}
		p.Signal(syscall.SIGCONT)
		release()
		p.WantExit(0)
		return shown
	})
}

func TestAskerIsNotGivenUpOnDuringASuspension(t *testing.T) {
	t.Parallel()
	const afterHangUp = 3 * time.Second // how long the server waits for an asker whose connection broke
	untilShown(t, func(int) bool {
		s := newSite(t)
		_, owner := homeClients(s.Machine)
		r := valueOf(s.api().Create(t.Context(), client.NewRequest{Title: "Now?", Attended: true}, ""))(t)
		asker := s.Start("wait", r.ID)
		card := s.card(r.ID)
		time.Sleep(time.Second) // if it is not waiting yet, the test only shows less
		asker.Kill()
		time.Sleep(afterHangUp / 10)
		suspended, resumed := s.suspendServer(afterHangUp + 2*time.Second)

		asker = s.Start("wait", r.ID)
		s.tap(card, "Approve")
		at, withdrawn := eventTimes(t, owner, "request.cancelled")["request.cancelled"]
		if !withdrawn {
			asker.WantExit(0)
			return true
		}
		// The server may give up before it is suspended, or on an asker that is slow to come back.
		t.Logf("withdrawn %s after the server went on", at.Sub(resumed))
		if at.After(suspended) && at.Sub(resumed) < afterHangUp {
			t.Fatalf("the request was withdrawn %s after the server went on", at.Sub(resumed))
		}
		return false
	})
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
