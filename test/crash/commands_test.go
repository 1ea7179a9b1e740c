//go:build unix

package crash

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

const notStarted = 125

var requestID = regexp.MustCompile(`req_\w+`)

// job is a command that adds a line to its marker file each time that it starts.
type job struct {
	marker string
	status int
	args   []string
	// exits are the statuses of its runners, but for those that were killed.
	exits list[int]
}

func (j *job) starts() int {
	lines, _ := os.ReadFile(j.marker) // there is none before the first start
	return bytes.Count(lines, []byte("\n"))
}

// runner starts gateway exec in one of several homes, whose locks do not see each other.
func (w *world) runner(j *job, home int) *bintest.Process {
	env := append(slices.Clip(w.shell), "GATEWAY_URL="+w.door.URL, "GATEWAY_TOKEN="+w.agent.Token)
	return w.spawn(env, filepath.Join(w.dir, fmt.Sprint("runner", home)), j.args...)
}

func (w *world) reap(r *request, p *bintest.Process) {
	if w.must(startsOnce, "the end of a runner of "+r.String(), func() bool { return !p.Running() }) {
		if status := p.Cmd.ProcessState.ExitCode(); status != -1 {
			r.job.exits.add(status)
		}
	}
}

// command has two runners race for one job, kills them in some rounds, and then repeats the call as cron would.
func (w *world) command(s script) {
	name := strings.ReplaceAll(s.title, " ", "-")
	j := &job{marker: filepath.Join(w.dir, name), status: pick(s, 0, 3)}
	r := &request{title: s.title, shows: "echo ran >>" + name, job: j}
	j.args = []string{"exec", "--key", name, "--title", r.title, "--", "sh", "-c", fmt.Sprintf("%s; sleep 0.2; exit %d", r.shows, j.status)}
	r.history.add(operation{call: call{claim, "a runner"}, answer: answer{unknown: true}, began: now()})
	runners := []*bintest.Process{w.runner(j, 0), w.runner(j, 1)}
	running := func() bool { return slices.ContainsFunc(runners, (*bintest.Process).Running) }
	if !w.must(staysPressable, "a card of "+r.title, func() bool {
		if !running() {
			runners[0] = w.runner(j, 0) // both gave up on the gateway
		}
		return slices.ContainsFunc(w.seats, func(at seat) bool {
			card, found := at.newest(r.title, "Approve")
			r.id = requestID.FindString(card.Text)
			return found
		})
	}) {
		return
	}
	w.requests.add(r)
	w.work.add("requests")

	race, kills, afterStart, delay := w.deciders(s, r, 8), s.oneIn(2), s.oneIn(2), s.upTo(40*time.Millisecond)
	together(func() { w.contest(r, race...) }, func() {
		if !kills {
			return
		}
		w.within(*patience, func() bool {
			if afterStart {
				return j.starts() > 0 || !running()
			}
			got, ok := w.read(r)
			return ok && got.State != client.Pending
		})
		w.pause(delay)
		for _, p := range runners {
			if p.Kill() {
				w.fired.add(runnerKilled)
			}
		}
	})
	for _, p := range runners {
		w.reap(r, p)
	}
	w.reap(r, w.runner(j, 0))
}

// clearUnknownRuns waits for every run to end or be declared unknown. Every seat must then be told, and a person clears it.
func (w *world) clearUnknownRuns() {
	for i, r := range w.requests.all() {
		if r.job == nil {
			continue
		}
		at, wasUnknown := w.seats[i%len(w.seats)], false
		w.must(startsOnce, "the run of "+r.String()+" to end, or to be shown as unknown and cleared", func() bool {
			got, ok := w.read(r)
			switch {
			case !ok || got.Run == nil:
				return ok
			case got.Run.State != client.RunUnknown:
				return got.Run.State != client.RunStarting && got.Run.State != client.RunRunning
			case got.Run.Recovered:
				w.tapIfOffered(r, at, "Clear")
			case !slices.ContainsFunc(w.seats, func(s seat) bool { return !s.saysUnknown(r) }):
				wasUnknown = true
				w.tapIfOffered(r, at, "Recover")
			}
			return false
		})
		if wasUnknown {
			w.work.add("unknown runs cleared")
			w.reap(r, w.runner(r.job, 0))
		}
	}
}

func (s seat) saysUnknown(r *request) bool {
	return slices.ContainsFunc(s.messages(), func(m emulator.Message) bool {
		return strings.Contains(m.Text, r.id) && strings.Contains(m.Text, "Outcome unknown")
	})
}

func (w *world) tapIfOffered(r *request, at seat, label string) {
	if card, found := at.newest(r.id, label); found {
		w.within(moment, w.did(at.app, at.Press(at.user, card, label)).acked)
	}
}
