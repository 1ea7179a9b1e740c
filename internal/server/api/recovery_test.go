package api_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/config"
)

func deployAgain() client.NewRequest {
	r := deploy()
	r.Again = true
	return r
}

func TestUnknownRunBlocksItsWorkUntilRecoverAndClear(t *testing.T) {
	g, ctx := startRuns(t), t.Context()
	id := g.running(deploy(), "k")
	refused(g.Agent.Create(ctx, deployAgain(), "k"))(t, 409, "unfinished")
	own, others := must(g.Agent.List(ctx, "unfinished", ""))(t), must(g.NewAgent(g.Owner, "other").List(ctx, "unfinished", ""))(t)
	if len(own.Items) != 1 || own.Items[0].ID != id || len(others.Items) != 0 {
		t.Errorf("its agent lists %+v as unfinished, and another %+v", own.Items, others.Items)
	}
	g.silent(id)
	g.wantCard(id, "Recover", "Outcome unknown")
	changed := deployAgain()
	changed.Command.Dir = "/"
	for _, again := range []client.NewRequest{deployAgain(), changed} {
		refused(g.Agent.Create(ctx, again, "k"))(t, 409, "unfinished")
	}
	must(g.Agent.Create(ctx, deployAgain(), "other work"))(t)
	refused(g.claim(id, claimAs("b")))(t, 409, "already_claimed")
	refused(g.decide(id, recheck))(t, 409, "unfinished")
	refused(g.decide(id, clearRun))(t, 409, "invalid_state")

	must(g.decide(id, recoverRun))(t)
	g.Restart()
	g.wantCard(id, "Clear", "in full, in part or not at all", "may still be alive", "child processes may live on")
	refused(g.Agent.Create(ctx, deployAgain(), "k"))(t, 409, "unfinished")
	must(g.decide(id, clearRun))(t)
	g.wantCard(id, "Recheck", "Abandoned", "Cleared by owner")
	refused(g.decide(id, clearRun))(t, 409, "run_closed")
	refused(g.decide(id, approve))(t, 409, "already_decided")
	refused(g.claim(id, claimAs("b")))(t, 409, "already_claimed")

	next := must(g.decide(id, recheck))(t).SuccessorID
	if got := must(g.Agent.Create(ctx, deploy(), "k"))(t); got.ID != next || got.State != client.Pending || got.Run != nil {
		t.Fatalf("the key leads to %+v", got)
	}
	g.wantCard(id, "", "Asked again")
	refused(g.claim(next, claimAs("b")))(t, 409, "not_approved")
	must(g.decide(next, approve))(t)
	must(g.claim(next, claimAs("b")))(t)
}

func TestClearCannotEndALiveRun(t *testing.T) {
	g, name := startRuns(t), strings.Repeat("ab", 16)
	id := g.approved(deploy(), "")
	// This is what an executor on the gateway's host keeps.
	path := runs.LockPath(config.RunLocks(g.Home), name)
	note := func(text string) { must(0, os.WriteFile(path+".holder", []byte(text), 0o600))(t) }
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))(t)
	lock := flock.New(path)
	must(0, lock.Lock())(t)
	defer lock.Close()
	note(id)

	must(g.claim(id, client.Claim{ClaimID: "a", Command: deploy().Command, Lock: name}))(t)
	refused(g.decide(id, clearRun))(t, 409, "busy")
	g.silent(id)
	must(g.decide(id, recoverRun))(t)
	refused(g.decide(id, clearRun))(t, 409, "busy")

	must(g.report(id, client.RunRunning))(t)
	note(id + " spawned")
	refused(g.decide(id, clearRun))(t, 409, "still_running")
	g.silent(id)
	refused(g.decide(id, clearRun))(t, 409, "still_running")

	must(0, lock.Unlock())(t)
	refused(g.decide(id, clearRun))(t, 409, "invalid_state") // the Recover of the first silence is spent
	must(g.decide(id, recoverRun))(t)
	g.wantCard(id, "Clear", "The runner is dead")
	must(g.decide(id, clearRun))(t)
}

func TestRunClearedBeforeItsSpawnMayNotStart(t *testing.T) {
	g := startRuns(t)
	id := g.approved(deploy(), "")
	must(g.claim(id, claimAs("a")))(t)
	g.silent(id)
	must(g.decide(id, recoverRun))(t)
	g.wantCard(id, "Clear", "most likely not run")
	must(g.decide(id, clearRun))(t)
	refused(g.report(id, client.RunRunning))(t, 409, "run_closed")
	refused(g.claim(id, claimAs("a")))(t, 409, "run_closed")
}

func TestLateOutcomeReplacesUnknownButNotAbandoned(t *testing.T) {
	g := startRuns(t)
	recovered, cleared := g.running(deploy(), ""), g.running(deploy(), "")
	g.silent(cleared)
	must(g.decide(recovered, recoverRun))(t)
	must(g.decide(cleared, recoverRun))(t)
	must(g.decide(cleared, clearRun))(t)
	for _, id := range []string{recovered, cleared} {
		must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(2), Output: "no space"}))(t)
	}
	refused(g.decide(recovered, clearRun))(t, 409, "run_closed")
	g.wantRun(recovered, client.RunFailed)
	g.wantCard(recovered, "", "Failed", "Exit status 2, reported after", "no space")
	if got := g.wantRun(cleared, client.RunAbandoned); got.LateState != client.RunFailed || *got.ExitCode != 2 || got.Output != "no space" {
		t.Errorf("got %+v", got)
	}
	g.wantCard(cleared, "Recheck", "Abandoned", "Late outcome: failed", "no space")
}

func TestHeartbeatsKeepARunAliveAndDowntimeIsNotSilence(t *testing.T) {
	g := startRuns(t)
	alive, dead := g.running(deploy(), ""), g.running(deploy(), "")
	before := g.Get(alive).Revision
	g.Stop()
	g.Advance(24 * time.Hour)
	g.Restart()
	g.Advance(silence / 2)
	must(g.report(alive, client.RunRunning))(t)
	g.wantRun(dead, client.RunRunning)
	g.Advance(silence / 2)
	g.Until(dead, func(r client.Request) bool { return r.Run.State == client.RunUnknown })
	if got := g.Get(alive); got.Run.State != client.RunRunning || got.Revision != before {
		t.Errorf("at revision %d, from %d, the run is %+v", got.Revision, before, got.Run)
	}
}
