package adaptertest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// runSilence is so long that only the test's clock reaches it.
const runSilence = 10 * time.Minute

const claimID = "the runner"

func patientWithRuns(o *server.Options) { o.Config.RunSilence = runSilence }

// startRun has the person approve a command, and plays its runner up to the start.
func (p person) startRun(detail string, others ...person) (id string) {
	p.r.t.Helper()
	to := []string{p.address()}
	for _, other := range others {
		to = append(to, other.Name)
	}
	command := &client.Command{Argv: []string{"make", "deploy"}, Dir: "/srv/shop", Host: "build-1"}
	id = p.r.Ask(client.NewRequest{Kind: "command", Title: "Deploy?", Detail: detail, Command: command, To: to}).ID
	// A card that is still queued at the approval is never sent.
	for _, reader := range append(others, p) {
		reader.card(id, "Deploy?")
	}
	p.approve(id)
	_, err := p.r.Agent.Claim(p.r.t.Context(), id, client.Claim{ClaimID: claimID, Command: command})
	p.r.check(err)
	p.r.report(id, client.Outcome{State: client.RunRunning})
	return id
}

func (r *rig) report(id string, o client.Outcome) client.Reported {
	r.t.Helper()
	o.ClaimID = claimID
	reported, err := r.Agent.Report(r.t.Context(), id, o)
	r.check(err)
	return reported
}

func cardGoesFromRunningToTheResult(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, patientWithRuns)
	id := owner.startRun("")
	running := owner.card(id, "Running since", "make deploy", "/srv/shop", "build-1")
	r.wantButtons(running, "Stop")
	r.Advance(2 * time.Minute)
	const output = "@everyone <b>*2*</b> ``` <!channel> failed"
	r.report(id, client.Outcome{State: client.RunFailed, ExitCode: new(3), Duration: 120, Output: output + "\n"})
	result := owner.closedCard(id, "Failed", "Approved by owner", "Exit status 3 after 2m", "<b>*2*</b>")
	if result.ID != running.ID || !result.Live.None() {
		t.Errorf("the result is %+v", result)
	}
	owner.tapInVain(running, "Stop", "the run is over")
	owner.wantCards(id, 1)
}

func stopReachesTheRunnerAndEveryCard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, patientWithRuns)
	ann := r.member("ann")
	id := owner.startRun("", ann)
	anns := ann.card(id, "Running since")
	owner.card(id, "Running since")
	if r.report(id, client.Outcome{State: client.RunRunning}).Stop {
		t.Fatal("the runner was told to stop before anybody tapped")
	}
	r.wantEvents(id, "run.stopping", 0)
	r.wantText(ann.tap(anns, "Stop").Text, "told to stop")
	if !r.report(id, client.Outcome{State: client.RunRunning}).Stop {
		t.Fatal("the runner was not told to stop")
	}
	owner.closedCard(id, "Running", "Told to stop by ann")
	ann.tap(anns, "Stop")
	r.wantEvents(id, "run.stopping", 1)
	r.report(id, client.Outcome{State: client.RunFailed, Signal: "SIGINT"})
	owner.closedCard(id, "Failed", "Told to stop by ann", "Ended by SIGINT")
}

func unknownRunIsRecoveredClearedAndRechecked(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, patientWithRuns)
	id := owner.startRun("")
	first := owner.card(id, "Running since")
	newest := func(text string) emulator.Message {
		t.Helper()
		return owner.waitFor(func(m emulator.Message) bool {
			return m.ID != first.ID && isCard(m, id) && strings.Contains(m.Text, text)
		})
	}
	r.Advance(runSilence)
	unknown := newest("Outcome unknown")
	r.wantButtons(unknown, "Recover")
	r.restart()

	owner.tap(unknown, "Recover")
	explained := newest("child processes may live on")
	r.wantButtons(explained, "Clear")
	r.wantText(owner.tap(explained, "Clear").Text, "Cleared")
	cleared := newest("Abandoned")
	r.wantButtons(cleared, "Recheck")
	owner.tapInVain(explained, "Clear", "the run is over")

	r.wantText(owner.tap(cleared, "Recheck").Text, "Asked again")
	successor := r.Get(id).SuccessorID
	r.wantButtons(owner.card(successor, "make deploy"), "Approve", "Deny", "Defer", "Add a note")
	owner.allClosed(id)
	r.wantState(successor, client.Pending)
}

func keptOutputComesAsAFile(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, patientWithRuns)
	id, secret := owner.startRun(""), newSecret()
	var output strings.Builder
	for i := range 10_000 {
		fmt.Fprintln(&output, "line", i)
	}
	r.report(id, client.Outcome{State: client.RunPassed, ExitCode: new(0), Output: output.String() + "used ghp_" + secret + "\n"})
	result := owner.card(id, "Passed", "line 9999", "⟦masked")
	r.wantButtons(result, "Output")
	r.wantText(owner.tap(result, "Output").Text, "file")
	file := owner.waitFor(func(m emulator.Message) bool { return m.File != nil }).File
	if kept := r.Get(id).Run.Output; string(file.Data) != kept || len(kept) != 64<<10 || file.Name != id+"-output.txt" {
		t.Errorf("%s has %d bytes, and %d were kept", file.Name, len(file.Data), len(kept))
	}
	owner.sees("the last 64 KiB are kept")
	r.wantSecret(secret, map[string]string{"the chat": owner.everything()})
}

func longestResultFitsItsCard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, patientWithRuns)
	id := owner.startRun(strings.Repeat("A long plan. ", 2000))
	r.report(id, client.Outcome{
		State: client.RunFailed, ExitCode: new(7), Reason: strings.Repeat("\x01<", 500), Output: strings.Repeat("\x02&", 1000) + "the end",
	})
	r.wantButtons(owner.card(id, "Failed", "Exit status 7", "the end"), "Output")
	if slices.ContainsFunc(r.Get(id).Deliveries, func(d client.Delivery) bool { return d.Error != "" }) {
		t.Errorf("the deliveries are %+v", r.Get(id).Deliveries)
	}
}
