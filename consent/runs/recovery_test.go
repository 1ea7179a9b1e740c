package runs_test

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
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func deployAgain() client.NewRequest {
	r := apitest.Deploy()
	r.Again = true
	return r
}

func TestUnknownRunBlocksItsWorkUntilRecoverAndClear(t *testing.T) {
	g, ctx := startRuns(t), t.Context()
	id := g.running(apitest.Deploy(), "k")
	apitest.Refused(g.Agent.Create(ctx, deployAgain(), "k"))(t, 409, "unfinished")
	own, others := apitest.Must(g.Agent.List(ctx, "unfinished", ""))(t), apitest.Must(g.NewAgent(g.Owner, "other").List(ctx, "unfinished", ""))(t)
	if len(own.Items) != 1 || own.Items[0].ID != id || len(others.Items) != 0 {
		t.Errorf("its agent lists %+v as unfinished, and another %+v", own.Items, others.Items)
	}
	g.silent(id)
	g.wantCard(id, "Recover", "Outcome unknown")
	changed := deployAgain()
	changed.Command.Dir = "/"
	for _, again := range []client.NewRequest{deployAgain(), changed} {
		apitest.Refused(g.Agent.Create(ctx, again, "k"))(t, 409, "unfinished")
	}
	apitest.Must(g.Agent.Create(ctx, deployAgain(), "other work"))(t)
	apitest.Refused(g.claim(id, apitest.ClaimAs("b")))(t, 409, "already_claimed")
	apitest.Refused(g.decide(id, apitest.Recheck))(t, 409, "unfinished")
	apitest.Refused(g.decide(id, apitest.ClearRun))(t, 409, "invalid_state")

	apitest.Must(g.decide(id, apitest.RecoverRun))(t)
	g.Restart()
	g.wantCard(id, "Clear", "in full, in part or not at all", "may still be alive", "child processes may live on")
	apitest.Refused(g.Agent.Create(ctx, deployAgain(), "k"))(t, 409, "unfinished")
	apitest.Must(g.decide(id, apitest.ClearRun))(t)
	g.wantCard(id, "Recheck", "Abandoned", "Cleared by owner")
	apitest.Refused(g.decide(id, apitest.ClearRun))(t, 409, "run_closed")
	apitest.Refused(g.decide(id, apitest.Approve))(t, 409, "already_decided")
	apitest.Refused(g.claim(id, apitest.ClaimAs("b")))(t, 409, "already_claimed")

	next := apitest.Must(g.decide(id, apitest.Recheck))(t).SuccessorID
	if got := apitest.Must(g.Agent.Create(ctx, apitest.Deploy(), "k"))(t); got.ID != next || got.State != client.Pending || got.Run != nil {
		t.Fatalf("the key leads to %+v", got)
	}
	g.wantCard(id, "", "Asked again")
	apitest.Refused(g.claim(next, apitest.ClaimAs("b")))(t, 409, "not_approved")
	apitest.Must(g.decide(next, apitest.Approve))(t)
	apitest.Must(g.claim(next, apitest.ClaimAs("b")))(t)
}

func TestClearCannotEndALiveRun(t *testing.T) {
	g, name := startRuns(t), strings.Repeat("ab", 16)
	id := g.approved(apitest.Deploy(), "")
	// This is what an executor on the gateway's host keeps.
	path := runs.LockPath(config.RunLocks(g.Home), name)
	note := func(text string) { apitest.Must(0, os.WriteFile(path+".holder", []byte(text), 0o600))(t) }
	apitest.Must(0, os.MkdirAll(filepath.Dir(path), 0o700))(t)
	lock := flock.New(path)
	apitest.Must(0, lock.Lock())(t)
	defer lock.Close()
	note(id)

	apitest.Must(g.claim(id, client.Claim{ClaimID: "a", Command: apitest.Deploy().Command, Lock: name}))(t)
	apitest.Refused(g.decide(id, apitest.ClearRun))(t, 409, "busy")
	g.silent(id)
	apitest.Must(g.decide(id, apitest.RecoverRun))(t)
	apitest.Refused(g.decide(id, apitest.ClearRun))(t, 409, "busy")

	apitest.Must(g.report(id, client.RunRunning))(t)
	note(id + " spawned")
	apitest.Refused(g.decide(id, apitest.ClearRun))(t, 409, "still_running")
	g.silent(id)
	apitest.Refused(g.decide(id, apitest.ClearRun))(t, 409, "still_running")

	apitest.Must(0, lock.Unlock())(t)
	apitest.Refused(g.decide(id, apitest.ClearRun))(t, 409, "invalid_state") // the Recover of the first silence is spent
	apitest.Must(g.decide(id, apitest.RecoverRun))(t)
	g.wantCard(id, "Clear", "The runner is dead")
	apitest.Must(g.decide(id, apitest.ClearRun))(t)
}

func TestRunClearedBeforeItsSpawnMayNotStart(t *testing.T) {
	g := startRuns(t)
	id := g.approved(apitest.Deploy(), "")
	apitest.Must(g.claim(id, apitest.ClaimAs("a")))(t)
	g.silent(id)
	apitest.Must(g.decide(id, apitest.RecoverRun))(t)
	g.wantCard(id, "Clear", "most likely not run")
	apitest.Must(g.decide(id, apitest.ClearRun))(t)
	apitest.Refused(g.report(id, client.RunRunning))(t, 409, "run_closed")
	apitest.Refused(g.claim(id, apitest.ClaimAs("a")))(t, 409, "run_closed")
}

func TestLateOutcomeReplacesUnknownButNotAbandoned(t *testing.T) {
	g := startRuns(t)
	recovered, cleared := g.running(apitest.Deploy(), ""), g.running(apitest.Deploy(), "")
	g.silent(cleared)
	apitest.Must(g.decide(recovered, apitest.RecoverRun))(t)
	apitest.Must(g.decide(cleared, apitest.RecoverRun))(t)
	apitest.Must(g.decide(cleared, apitest.ClearRun))(t)
	for _, id := range []string{recovered, cleared} {
		apitest.Must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(2), Output: "no space"}))(t)
	}
	apitest.Refused(g.decide(recovered, apitest.ClearRun))(t, 409, "run_closed")
	g.wantRun(recovered, client.RunFailed)
	g.wantCard(recovered, "", "Failed", "Exit status 2, reported after", "no space")
	if got := g.wantRun(cleared, client.RunAbandoned); got.LateState != client.RunFailed || *got.ExitCode != 2 || got.Output != "no space" {
		t.Errorf("got %+v", got)
	}
	g.wantCard(cleared, "Recheck", "Abandoned", "Late outcome: failed", "no space")
}

func TestHeartbeatsKeepARunAliveAndDowntimeIsNotSilence(t *testing.T) {
	g := startRuns(t)
	alive, dead := g.running(apitest.Deploy(), ""), g.running(apitest.Deploy(), "")
	before := g.Get(alive).Revision
	g.Stop()
	g.Advance(24 * time.Hour)
	g.Restart()
	g.Advance(silence / 2)
	apitest.Must(g.report(alive, client.RunRunning))(t)
	g.wantRun(dead, client.RunRunning)
	g.Advance(silence / 2)
	g.Until(dead, func(r client.Request) bool { return r.Run.State == client.RunUnknown })
	if got := g.Get(alive); got.Run.State != client.RunRunning || got.Revision != before {
		t.Errorf("at revision %d, from %d, the run is %+v", got.Revision, before, got.Run)
	}
}
