package runs_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

// silence is so long that only a test's clock reaches it.
const silence = 10 * time.Minute

// runRig plays a runner whose claim id is "a", and the owner.
type runRig struct {
	*gatewaytest.Gateway
	t     *testing.T
	owner *client.Client
}

func startRuns(t *testing.T) runRig {
	t.Helper()
	g := apitest.Start(t, func(o *server.Options) { o.Config.RunSilence = silence })
	return runRig{g, t, g.As(g.Owner)}
}

func (g runRig) decide(id string, d client.NewDecision) (client.Request, error) {
	return g.owner.Decide(g.t.Context(), id, d)
}

func (g runRig) claim(id string, c client.Claim) (client.Claimed, error) {
	return g.Agent.Claim(g.t.Context(), id, c)
}

func (g runRig) report(id string, state client.RunState) (client.Reported, error) {
	return g.Agent.Report(g.t.Context(), id, client.Outcome{ClaimID: "a", State: state})
}

func (g runRig) approved(r client.NewRequest, key string) string {
	g.t.Helper()
	return apitest.Must(g.decide(apitest.Must(g.Agent.Create(g.t.Context(), r, key))(g.t).ID, apitest.Approve))(g.t).ID
}

func (g runRig) running(r client.NewRequest, key string) string {
	g.t.Helper()
	id := g.approved(r, key)
	apitest.Must(g.claim(id, apitest.ClaimAs("a")))(g.t)
	return apitest.Must(g.report(id, client.RunRunning))(g.t).ID
}

func (g runRig) silent(id string) {
	g.t.Helper()
	g.Advance(silence)
	g.Until(id, func(r client.Request) bool { return r.Run.State == client.RunUnknown })
}

func (g runRig) wantRun(id string, want client.RunState) client.Run {
	g.t.Helper()
	got := g.Get(id).Run
	if got == nil || got.State != want {
		g.t.Fatalf("the run is %+v, want %s", got, want)
	}
	return *got
}

func (g runRig) wantCard(id, buttons string, texts ...string) {
	g.t.Helper()
	apitest.WantCard(g.t, g.Gateway, id, buttons, texts...)
}

func inTask(id string) client.NewRequest {
	r := apitest.Deploy()
	r.TaskID = id
	return r
}

func TestOneOfFiftyClaimsWins(t *testing.T) {
	g := startRuns(t)
	id := g.approved(apitest.Deploy(), "")
	var (
		racers sync.WaitGroup
		errs   [50]error
	)
	for i := range errs {
		racers.Go(func() { _, errs[i] = g.claim(id, apitest.ClaimAs(fmt.Sprint(i))) })
	}
	racers.Wait()
	var winners []string
	for i, err := range errs {
		if err == nil {
			winners = append(winners, fmt.Sprint(i))
		} else {
			apitest.Refused(0, err)(t, 409, "already_claimed")
		}
	}
	if len(winners) != 1 {
		t.Fatalf("the winners are %q", winners)
	}
	g.Restart()
	if again := apitest.Must(g.claim(id, apitest.ClaimAs(winners[0])))(t); !again.Replayed || again.Run.State != client.RunStarting {
		t.Errorf("a repeat gave %+v", again)
	}
	apitest.Refused(g.report(id, client.RunPassed))(t, 409, "already_claimed")
	apitest.Must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: winners[0], State: client.RunPassed}))(t)
	apitest.Refused(g.claim(id, apitest.ClaimAs(winners[0])))(t, 409, "run_closed")
}

func TestRefusedClaimLeavesTheApprovalUnused(t *testing.T) {
	g := startRuns(t)
	id := g.Ask(apitest.Deploy()).ID
	apitest.Refused(g.claim(id, apitest.ClaimAs("a")))(t, 409, "not_approved")
	apitest.Must(g.decide(id, apitest.Approve))(t)
	apitest.Refused(g.report(id, client.RunRunning))(t, 409, "not_approved")
	for _, change := range []func(*client.Claim){
		func(c *client.Claim) { c.Command = nil },
		func(c *client.Claim) { c.Command.Argv = []string{"make deploy"} },
		func(c *client.Claim) { c.Command.Dir = "/" },
		func(c *client.Claim) { c.Command.Host = "" },
		func(c *client.Claim) { c.Command.Path = "/tmp/make" },
		func(c *client.Claim) { c.Command.StdinPiped = true },
		func(c *client.Claim) { c.Tool = &client.Tool{Name: "Bash"} },
	} {
		other := apitest.ClaimAs("a")
		change(&other)
		apitest.Refused(g.claim(id, other))(t, 409, "content_changed")
	}
	apitest.Refused(g.claim(id, apitest.ClaimAs("")))(t, 422, "invalid_params")
	apitest.Refused(g.claim(id, client.Claim{ClaimID: "a", Command: apitest.Deploy().Command, Lock: "../gateway"}))(t, 422, "invalid_params")
	apitest.Refused(g.NewAgent(g.Owner, "other").Claim(t.Context(), id, apitest.ClaimAs("a")))(t, 404, "not_found")
	apitest.Refused(g.owner.Claim(t.Context(), id, apitest.ClaimAs("a")))(t, 403, "forbidden")
	if got := apitest.Must(g.claim(id, apitest.ClaimAs("a")))(t); got.Replayed {
		t.Error("a refused claim was kept")
	}
	apitest.Refused(g.Agent.Cancel(t.Context(), id))(t, 409, "already_decided")
}

func TestClaimIsHeldToTheToolCallAsItWasBeforeMasking(t *testing.T) {
	g := startRuns(t)
	tool := func(format, token string) *client.Tool {
		return &client.Tool{Name: "Bash", CallID: "1", Input: json.RawMessage(fmt.Sprintf(format, "ghp_"+strings.Repeat(token, 12)))}
	}
	id := g.approved(client.NewRequest{Title: "x", Tool: tool(`{"a":1,"token":%q}`, "aB1")}, "")
	for _, other := range []*client.Tool{nil, g.Get(id).Tool, tool(`{"a":1,"token":%q}`, "cD2")} {
		apitest.Refused(g.claim(id, client.Claim{ClaimID: "a", Tool: other}))(t, 409, "content_changed")
	}
	apitest.Must(g.claim(id, client.Claim{ClaimID: "a", Tool: tool(`{"token": %q, "a": 1.0}`, "aB1")}))(t)
}

func TestCancelledOrLateApprovalCannotBeClaimed(t *testing.T) {
	g := startRuns(t)
	hurried := apitest.Deploy()
	hurried.ClaimWithin = 600
	cancelled, late, inTime := g.approved(apitest.Deploy(), ""), g.approved(hurried, ""), g.approved(apitest.Deploy(), "")
	for range 2 {
		if got := apitest.Must(g.Agent.Cancel(t.Context(), cancelled))(t); got.State != client.Approved || !got.Voided {
			t.Fatalf("got %+v", got)
		}
	}
	apitest.Refused(g.decide(late, apitest.Recheck))(t, 409, "invalid_state")
	before := g.Get(late).Revision
	g.Advance(10 * time.Minute)
	apitest.Refused(g.claim(cancelled, apitest.ClaimAs("a")))(t, 409, "not_approved")
	apitest.Refused(g.claim(late, apitest.ClaimAs("a")))(t, 409, "not_approved")
	apitest.Must(g.claim(inTime, apitest.ClaimAs("a")))(t)
	g.wantCard(cancelled, "", "Approval withdrawn")
	g.Until(late, func(r client.Request) bool { return r.Revision > before })
	g.wantCard(late, "Recheck", "Not used in time")
	apitest.Refused(g.claim(apitest.Must(g.decide(late, apitest.Recheck))(t).SuccessorID, apitest.ClaimAs("a")))(t, 409, "not_approved")
}

func TestOnlyAnApprovalThatWasMeantToBeClaimedLapses(t *testing.T) {
	g := startRuns(t)
	plain, command := g.approved(apitest.Titled("Merge?"), ""), g.approved(apitest.Deploy(), "")
	g.Advance(2 * time.Hour)
	if plain, command := g.Get(plain).Lapsed, g.Get(command).Lapsed; plain || !command {
		t.Errorf("lapsed is %t for a plain approval, and %t for a command", plain, command)
	}
}

func TestRunWithoutHeartbeatsNeedsNoClearing(t *testing.T) {
	g := startRuns(t)
	task := apitest.Must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "x"}, ""))(t)
	id, watched := g.approved(inTask(task.ID), "k"), g.running(apitest.Deploy(), "")
	apitest.Must(g.claim(id, client.Claim{ClaimID: "a", Command: apitest.Deploy().Command, Heartbeat: new(false)}))(t)
	g.silent(watched)
	g.wantRun(id, client.RunRunning)
	g.wantCard(id, "", "Started")
	apitest.Must(g.Agent.FinishTask(t.Context(), task.ID, client.Finish{}))(t)
	g.wantCard(id, "", "No result reported")
	apitest.Refused(g.decide(id, apitest.RecoverRun))(t, 409, "invalid_state")
	again := apitest.Deploy()
	again.Again = true
	if apitest.Must(g.Agent.Create(t.Context(), again, "k"))(t).ID == id {
		t.Error("asking again gave the old request")
	}
	apitest.Must(g.report(id, client.RunPassed))(t)
	g.wantCard(id, "", "Passed")
}

func TestRunWithoutHeartbeatsThatStartsAfterItsTaskEndedAwaitsNoResult(t *testing.T) {
	g := startRuns(t)
	task := apitest.Must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "x"}, ""))(t)
	id := g.approved(inTask(task.ID), "")
	apitest.Must(g.Agent.FinishTask(t.Context(), task.ID, client.Finish{}))(t)
	apitest.Must(g.claim(id, client.Claim{ClaimID: "a", Command: apitest.Deploy().Command, Heartbeat: new(false)}))(t)
	g.wantCard(id, "", "No result reported")
	apitest.Must(g.report(id, client.RunPassed))(t)
	g.wantCard(id, "", "Passed")
}

func TestRunThatFailedByItselfIsNotSaidToHaveBeenStopped(t *testing.T) {
	g := startRuns(t)
	id := g.running(apitest.Deploy(), "")
	apitest.Must(g.decide(id, apitest.Stop))(t)
	apitest.Must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(2)}))(t)
	g.wantCard(id, "", "Failed", "Told to stop by owner")
}

func TestCommandThatOffersRecheckSaysHowItGetsRun(t *testing.T) {
	g := startRuns(t)
	cleared := g.running(apitest.Deploy(), "")
	g.silent(cleared)
	apitest.Must(g.decide(cleared, apitest.RecoverRun))(t)
	g.wantCard(cleared, "Clear", "does not stop it and does not undo it")
	apitest.Must(g.decide(cleared, apitest.ClearRun))(t)
	lapsed, expired := g.approved(apitest.Deploy(), ""), apitest.Must(g.Agent.Create(t.Context(), apitest.Deploy(), ""))(t).ID
	// A request reads as lapsed by the clock, before that is stored and its card says so.
	before := []client.Request{g.Get(lapsed), g.Get(expired)}
	g.Advance(25 * time.Hour)
	for _, was := range before {
		g.Until(was.ID, func(r client.Request) bool { return r.Revision > was.Revision })
	}
	for _, id := range []string{cleared, lapsed, expired} {
		g.wantCard(id, "Recheck", "repeat the call with its key", "If it had no key")
	}
}

func TestCardSaysStoppedOnlyOfARunThatAStopEnded(t *testing.T) {
	g := startRuns(t)
	for reason, shown := range map[string]string{
		"it was stopped":                  "Stopped by owner",
		"it reached its time limit of 1m": "Told to stop by owner",
		"":                                "Told to stop by owner",
	} {
		id := g.running(apitest.Deploy(), "")
		apitest.Must(g.decide(id, apitest.Stop))(t)
		killed := client.Outcome{ClaimID: "a", State: client.RunFailed, Signal: "SIGKILL", Reason: reason}
		apitest.Must(g.Agent.Report(t.Context(), id, killed))(t)
		g.wantCard(id, "", shown)
	}
}

func TestRunOfARemovedAgentIsNotSaidToBeStopped(t *testing.T) {
	g := startRuns(t)
	task := apitest.Must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "Ship"}, ""))(t)
	id := g.running(inTask(task.ID), "")
	err := g.DB().Write(t.Context(), func(tx *store.Tx) error { return runs.StopTask(tx, task.ID, directory.Admin()) })
	if err != nil {
		t.Fatal(err)
	}
	g.wantCard(id, "", "Its agent was removed")
}

func TestRestoredRunIsNeverSaidNotToHaveRun(t *testing.T) {
	g := startRuns(t)
	silent, starting := g.approved(apitest.Deploy(), ""), g.approved(apitest.Deploy(), "")
	apitest.Must(g.claim(silent, apitest.ClaimAs("a")))(t)
	g.silent(silent)
	apitest.Must(g.decide(silent, apitest.RecoverRun))(t)
	apitest.Must(g.claim(starting, apitest.ClaimAs("a")))(t)
	apitest.Must(store.Change(t.Context(), g.DB(), runs.AfterRestore))(t)
	for _, id := range []string{silent, starting} {
		g.wantCard(id, "Recover", "Outcome unknown", "unfinished in a backup")
		apitest.Must(g.decide(id, apitest.RecoverRun))(t)
		g.wantCard(id, "Clear", "may have run in full")
	}
}

func TestFailedOrBlockedRunIsFinal(t *testing.T) {
	g := startRuns(t)
	for shown, o := range map[string]client.Outcome{
		"Exit status 3 after 4.0s":       {ClaimID: "a", State: client.RunFailed, ExitCode: new(3), Duration: 4},
		"It ended, reported after":       {ClaimID: "a", State: client.RunEnded},
		"Ended by SIGKILL":               {ClaimID: "a", State: client.RunFailed, Signal: "SIGKILL"},
		"It never started: no such file": {ClaimID: "a", State: client.RunBlocked, Reason: "no such file"},
	} {
		id := g.running(apitest.Deploy(), shown)
		first := apitest.Must(g.Agent.Report(t.Context(), id, o))(t)
		if repeat := apitest.Must(g.Agent.Report(t.Context(), id, o))(t); repeat.Revision != first.Revision {
			t.Error("a repeated outcome changed the request")
		}
		apitest.Refused(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(4)}))(t, 409, "run_closed")
		apitest.Refused(g.report(id, client.RunRunning))(t, 409, "run_closed")
		apitest.Refused(g.claim(id, apitest.ClaimAs("b")))(t, 409, "already_claimed")
		g.Advance(2 * time.Hour)
		apitest.Refused(g.decide(id, apitest.Approve))(t, 409, "already_decided")
		apitest.Refused(g.decide(id, apitest.Recheck))(t, 409, "invalid_state")
		for _, d := range []client.NewDecision{apitest.Stop, apitest.RecoverRun, apitest.ClearRun} {
			apitest.Refused(g.decide(id, d))(t, 409, "run_closed")
		}
		if got := apitest.Must(g.Agent.Create(t.Context(), apitest.Deploy(), shown))(t); got.ID != id || got.Run.State != o.State {
			t.Errorf("its key gave %+v", got)
		}
		g.wantCard(id, "", shown)
	}
}

func TestOutcomeThatContradictsItselfIsRefused(t *testing.T) {
	g := startRuns(t)
	id := g.running(apitest.Deploy(), "")
	for body, field := range map[string]string{
		`"state":"passed","exit_code":1`:                 "state",
		`"state":"abandoned"`:                            "state",
		`"state":"unknown","output":"x"`:                 "output",
		`"state":"blocked","exit_code":127`:              "exit_code",
		`"state":"running","duration":1`:                 "duration",
		`"state":"passed","duration":-1`:                 "duration",
		`"state":"ended","exit_code":0`:                  "exit_code",
		`"state":"running","output":"x"`:                 "output",
		`"state":"passed","output":"x","output_bytes":9`: "output_digest",
		`"state":"passed","output_digest":"md5:00"`:      "output_digest",
	} {
		apitest.WantInvalid(t, apitest.Call(t, g.Agent, http.MethodPost, "/v1/requests/"+id+"/outcome", `{"claim_id":"a",`+body+`}`), field)
	}
	g.wantRun(id, client.RunRunning)
}

func TestStopAnswersAWaitingHeartbeatAndIsTheAudiencesAlone(t *testing.T) {
	g := startRuns(t)
	id := g.approved(apitest.Deploy(), "")
	apitest.Refused(g.decide(id, apitest.Stop))(t, 409, "invalid_state")
	apitest.Must(g.claim(id, apitest.ClaimAs("a")))(t)
	told := make(chan error, 1)
	go func() {
		got, err := g.Agent.Beat(t.Context(), id, "a")
		if err == nil && !got.Stop {
			err = errors.New("the heartbeat came back without stop")
		}
		told <- err
	}()
	g.Until(id, func(r client.Request) bool { return r.Run.State == client.RunRunning })
	apitest.Refused(g.As(g.Person("default", "member")).Decide(t.Context(), id, apitest.Stop))(t, 404, "not_found")
	apitest.Refused(g.Agent.Decide(t.Context(), id, apitest.Stop))(t, 403, "forbidden")
	apitest.Must(g.decide(id, apitest.Stop))(t)
	apitest.Must(0, <-told)(t)
	apitest.Must(g.report(id, client.RunPassed))(t)
	g.wantCard(id, "", "Passed", "Told to stop by owner")
}

func TestStoppingATaskVoidsItsApprovalsAndStopsItsRuns(t *testing.T) {
	g, ctx := startRuns(t), t.Context()
	parent := apitest.Must(g.Agent.StartTask(ctx, client.NewTask{Title: "x"}, ""))(t).ID
	child := func() string {
		return apitest.Must(g.Agent.StartTask(ctx, client.NewTask{Title: "y", ParentID: parent}, ""))(t).ID
	}
	finished := child()
	var unclaimed, live []string
	for _, task := range []string{parent, child(), finished} {
		unclaimed, live = append(unclaimed, g.approved(inTask(task), "")), append(live, g.running(inTask(task), ""))
	}
	apitest.Must(g.Agent.FinishTask(ctx, finished, client.Finish{}))(t)
	unrelated := g.running(apitest.Deploy(), "")
	apitest.Must(g.owner.CancelTask(ctx, parent))(t)
	g.Restart()
	for i := range live {
		apitest.Refused(g.claim(unclaimed[i], apitest.ClaimAs("a")))(t, 409, "not_approved")
		apitest.Refused(g.decide(unclaimed[i], apitest.Recheck))(t, 409, "invalid_state")
		if got := g.Get(unclaimed[i]); got.State != client.Approved || !got.Voided {
			t.Errorf("task %d left %+v", i, got)
		}
		if !apitest.Must(g.report(live[i], client.RunRunning))(t).Stop {
			t.Errorf("the run of task %d goes on", i)
		}
	}
	if apitest.Must(g.report(unrelated, client.RunRunning))(t).Stop {
		t.Error("a run of no task was stopped")
	}
	apitest.Refused(g.Agent.Create(ctx, inTask(parent), ""))(t, 409, "task_stopped")
}

func TestOutputIsMaskedEverywhereAndItsDigestCoversAllOfTheOriginal(t *testing.T) {
	g := startRuns(t)
	secret, claim := rand.Text()+"abcdefghi1", rand.Text()
	// The first secret lies across the cut, and colour codes split the last.
	end := "\nghp_" + secret + ";rm\n\x1b[31mghp_\x1b[0m" + secret + "\x00\n"
	output := strings.Repeat("a line\n", 999) + "ghp_" + secret + strings.Repeat("\n", 64<<10-len(end)-len(secret)) + end
	id := g.approved(apitest.Deploy(), "")
	apitest.Must(g.claim(id, apitest.ClaimAs(claim)))(t)
	got := apitest.Must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: claim, State: client.RunFailed, Reason: "ghp_" + secret, Output: output}))(t)
	run := got.Run
	if len(run.Output) > 64<<10 || !strings.HasSuffix(run.Output, "⟧;rm\n⟦masked 40⟧\x00\n") {
		t.Errorf("kept %d bytes, which end in %q", len(run.Output), run.Output[len(run.Output)-80:])
	}
	if *run.OutputBytes != int64(len(output)) || run.OutputDigest != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(output))) {
		t.Errorf("the whole is %d bytes with %s", *run.OutputBytes, run.OutputDigest)
	}
	g.wantCard(id, "Output", "⟦masked")
	for where, data := range map[string][]byte{
		"the reply": apitest.Must(json.Marshal(got))(t), "the audit log": apitest.Must(json.Marshal(apitest.Must(g.owner.Audit(t.Context(), ""))(t)))(t),
		"the log": []byte(g.Log()), "the database": g.Stored(),
	} {
		if bytes.Contains(data, []byte(secret[18:])) || bytes.Contains(data, []byte(claim)) {
			t.Errorf("%s holds a secret", where)
		}
	}
}

func TestListOfRunsWithMuchOutputComesInShortPages(t *testing.T) {
	g := startRuns(t)
	left := map[string]bool{}
	for range 20 {
		id := g.running(apitest.Deploy(), "")
		apitest.Must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunPassed, Output: strings.Repeat("\n", 64<<10)}))(t)
		left[id] = true
	}
	first := apitest.Must(g.Agent.List(t.Context(), "", ""))(t)
	if first.Next == nil {
		t.Fatal("one page holds them all")
	}
	all := slices.Concat(first.Items, apitest.Must(g.Agent.List(t.Context(), "", *first.Next))(t).Items)
	for _, r := range all {
		delete(left, r.ID)
	}
	if len(all) != 20 || len(left) > 0 {
		t.Errorf("%d were listed, and not %v", len(all), left)
	}
}

func TestARunKeepsTheEndOfItsOutputAndTheDigestOfAll(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner, command := g.As(g.Owner), &client.Command{Argv: []string{"make"}}
	for _, size := range []int{64 << 10, 64<<10 + 1, 900_000} {
		id, output := g.Ask(client.NewRequest{Title: "Build?", Kind: "command", Command: command}).ID, strings.Repeat("a few words. ", size)[:size]
		apitest.Must(owner.Decide(ctx, id, apitest.Approve))(t)
		apitest.Must(g.Agent.Claim(ctx, id, client.Claim{ClaimID: apitest.ClaimID, Command: command}))(t)
		run := apitest.Must(g.Agent.Report(ctx, id, client.Outcome{ClaimID: apitest.ClaimID, State: client.RunPassed, Output: output}))(t).Run
		if run.Output != output[size-64<<10:] || *run.OutputBytes != int64(size) || !strings.HasSuffix(run.OutputDigest, fmt.Sprintf("%x", sha256.Sum256([]byte(output)))) {
			t.Errorf("of %d bytes it keeps %d, counts %d, and has the digest %s", size, len(run.Output), *run.OutputBytes, run.OutputDigest)
		}
	}
}
