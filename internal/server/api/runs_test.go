package api_test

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
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// silence is so long that only a test's clock reaches it.
const silence = 10 * time.Minute

var (
	stop       = client.NewDecision{Action: client.Stop}
	recoverRun = client.NewDecision{Action: client.Recover}
	clearRun   = client.NewDecision{Action: client.Clear}
)

func deploy() client.NewRequest {
	return client.NewRequest{Kind: "command", Title: "Deploy?", Command: &client.Command{Argv: []string{"make", "deploy"}, Dir: "/srv", Host: "build"}}
}

func claimAs(id string) client.Claim { return client.Claim{ClaimID: id, Command: deploy().Command} }

// runRig plays a runner whose claim id is "a", and the owner.
type runRig struct {
	*gatewaytest.Gateway
	t     *testing.T
	owner *client.Client
}

func startRuns(t *testing.T) runRig {
	t.Helper()
	g := start(t, func(o *server.Options) { o.Config.RunSilence = silence })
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
	return must(g.decide(must(g.Agent.Create(g.t.Context(), r, key))(g.t).ID, approve))(g.t).ID
}

func (g runRig) running(r client.NewRequest, key string) string {
	g.t.Helper()
	id := g.approved(r, key)
	must(g.claim(id, claimAs("a")))(g.t)
	return must(g.report(id, client.RunRunning))(g.t).ID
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

// wantCard checks a request's card for texts, and for exactly the buttons in a list such as "Stop".
func (g runRig) wantCard(id, buttons string, texts ...string) {
	g.t.Helper()
	service := consent.NewService(g.DB(), consent.Options{Runs: runs.NewService(g.DB(), runs.Options{})})
	c := must(store.Fetch(g.t.Context(), g.DB(), func(tx *store.Tx) (card.Card, error) {
		r, err := consent.Load(tx, id)
		if err != nil {
			return card.Card{}, err
		}
		return service.Card(tx, r, time.UTC)
	}))(g.t)
	var labels []string
	for _, row := range c.Buttons {
		for _, b := range row {
			labels = append(labels, strings.Fields(b.Label)[1])
		}
	}
	shown := c.Heading + "\n" + card.PlainText(c.Status)
	if got := strings.Join(labels, " "); got != buttons {
		g.t.Errorf("the buttons are %q, want %q, on:\n%s", got, buttons, shown)
	}
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			g.t.Errorf("%q is missing from:\n%s", text, shown)
		}
	}
}

func inTask(id string) client.NewRequest {
	r := deploy()
	r.TaskID = id
	return r
}

func TestOneOfFiftyClaimsWins(t *testing.T) {
	g := startRuns(t)
	id := g.approved(deploy(), "")
	var (
		racers sync.WaitGroup
		errs   [50]error
	)
	for i := range errs {
		racers.Go(func() { _, errs[i] = g.claim(id, claimAs(fmt.Sprint(i))) })
	}
	racers.Wait()
	var winners []string
	for i, err := range errs {
		if err == nil {
			winners = append(winners, fmt.Sprint(i))
		} else {
			refused(0, err)(t, 409, "already_claimed")
		}
	}
	if len(winners) != 1 {
		t.Fatalf("the winners are %q", winners)
	}
	g.Restart()
	if again := must(g.claim(id, claimAs(winners[0])))(t); !again.Replayed || again.Run.State != client.RunStarting {
		t.Errorf("a repeat gave %+v", again)
	}
	refused(g.report(id, client.RunPassed))(t, 409, "already_claimed")
	must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: winners[0], State: client.RunPassed}))(t)
	refused(g.claim(id, claimAs(winners[0])))(t, 409, "run_closed")
}

func TestRefusedClaimLeavesTheApprovalUnused(t *testing.T) {
	g := startRuns(t)
	id := g.Ask(deploy()).ID
	refused(g.claim(id, claimAs("a")))(t, 409, "not_approved")
	must(g.decide(id, approve))(t)
	refused(g.report(id, client.RunRunning))(t, 409, "not_approved")
	for _, change := range []func(*client.Claim){
		func(c *client.Claim) { c.Command = nil },
		func(c *client.Claim) { c.Command.Argv = []string{"make deploy"} },
		func(c *client.Claim) { c.Command.Dir = "/" },
		func(c *client.Claim) { c.Command.Host = "" },
		func(c *client.Claim) { c.Command.Path = "/tmp/make" },
		func(c *client.Claim) { c.Command.StdinPiped = true },
		func(c *client.Claim) { c.Tool = &client.Tool{Name: "Bash"} },
	} {
		other := claimAs("a")
		change(&other)
		refused(g.claim(id, other))(t, 409, "content_changed")
	}
	refused(g.claim(id, claimAs("")))(t, 422, "invalid_params")
	refused(g.claim(id, client.Claim{ClaimID: "a", Command: deploy().Command, Lock: "../gateway"}))(t, 422, "invalid_params")
	refused(g.NewAgent(g.Owner, "other").Claim(t.Context(), id, claimAs("a")))(t, 404, "not_found")
	refused(g.owner.Claim(t.Context(), id, claimAs("a")))(t, 403, "forbidden")
	if got := must(g.claim(id, claimAs("a")))(t); got.Replayed {
		t.Error("a refused claim was kept")
	}
	refused(g.Agent.Cancel(t.Context(), id))(t, 409, "already_decided")
}

func TestClaimIsHeldToTheToolCallAsItWasBeforeMasking(t *testing.T) {
	g := startRuns(t)
	tool := func(format, token string) *client.Tool {
		return &client.Tool{Name: "Bash", CallID: "1", Input: json.RawMessage(fmt.Sprintf(format, "ghp_"+strings.Repeat(token, 12)))}
	}
	id := g.approved(client.NewRequest{Title: "x", Tool: tool(`{"a":1,"token":%q}`, "aB1")}, "")
	for _, other := range []*client.Tool{nil, g.Get(id).Tool, tool(`{"a":1,"token":%q}`, "cD2")} {
		refused(g.claim(id, client.Claim{ClaimID: "a", Tool: other}))(t, 409, "content_changed")
	}
	must(g.claim(id, client.Claim{ClaimID: "a", Tool: tool(`{"token": %q, "a": 1.0}`, "aB1")}))(t)
}

func TestCancelledOrLateApprovalCannotBeClaimed(t *testing.T) {
	g := startRuns(t)
	hurried := deploy()
	hurried.ClaimWithin = 600
	cancelled, late, inTime := g.approved(deploy(), ""), g.approved(hurried, ""), g.approved(deploy(), "")
	for range 2 {
		if got := must(g.Agent.Cancel(t.Context(), cancelled))(t); got.State != client.Approved || !got.Voided {
			t.Fatalf("got %+v", got)
		}
	}
	refused(g.decide(late, recheck))(t, 409, "invalid_state")
	before := g.Get(late).Revision
	g.Advance(10 * time.Minute)
	refused(g.claim(cancelled, claimAs("a")))(t, 409, "not_approved")
	refused(g.claim(late, claimAs("a")))(t, 409, "not_approved")
	must(g.claim(inTime, claimAs("a")))(t)
	g.wantCard(cancelled, "", "Approval withdrawn")
	g.Until(late, func(r client.Request) bool { return r.Revision > before })
	g.wantCard(late, "Recheck", "Not used in time")
	refused(g.claim(must(g.decide(late, recheck))(t).SuccessorID, claimAs("a")))(t, 409, "not_approved")
}

func TestOnlyAnApprovalThatWasMeantToBeClaimedLapses(t *testing.T) {
	g := startRuns(t)
	plain, command := g.approved(titled("Merge?"), ""), g.approved(deploy(), "")
	g.Advance(2 * time.Hour)
	if plain, command := g.Get(plain).Lapsed, g.Get(command).Lapsed; plain || !command {
		t.Errorf("lapsed is %t for a plain approval, and %t for a command", plain, command)
	}
}

func TestRunWithoutHeartbeatsNeedsNoClearing(t *testing.T) {
	g := startRuns(t)
	task := must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "x"}, ""))(t)
	id, watched := g.approved(inTask(task.ID), "k"), g.running(deploy(), "")
	must(g.claim(id, client.Claim{ClaimID: "a", Command: deploy().Command, Heartbeat: new(false)}))(t)
	g.silent(watched)
	g.wantRun(id, client.RunRunning)
	g.wantCard(id, "", "Started")
	must(g.Agent.FinishTask(t.Context(), task.ID, client.Finish{}))(t)
	g.wantCard(id, "", "No result reported")
	refused(g.decide(id, recoverRun))(t, 409, "invalid_state")
	again := deploy()
	again.Again = true
	if must(g.Agent.Create(t.Context(), again, "k"))(t).ID == id {
		t.Error("asking again gave the old request")
	}
	must(g.report(id, client.RunPassed))(t)
	g.wantCard(id, "", "Passed")
}

func TestRunWithoutHeartbeatsThatStartsAfterItsTaskEndedAwaitsNoResult(t *testing.T) {
	g := startRuns(t)
	task := must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "x"}, ""))(t)
	id := g.approved(inTask(task.ID), "")
	must(g.Agent.FinishTask(t.Context(), task.ID, client.Finish{}))(t)
	must(g.claim(id, client.Claim{ClaimID: "a", Command: deploy().Command, Heartbeat: new(false)}))(t)
	g.wantCard(id, "", "No result reported")
	must(g.report(id, client.RunPassed))(t)
	g.wantCard(id, "", "Passed")
}

func TestRunThatFailedByItselfIsNotSaidToHaveBeenStopped(t *testing.T) {
	g := startRuns(t)
	id := g.running(deploy(), "")
	must(g.decide(id, stop))(t)
	must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(2)}))(t)
	g.wantCard(id, "", "Failed", "Told to stop by owner")
}

func TestCommandThatOffersRecheckSaysHowItGetsRun(t *testing.T) {
	g := startRuns(t)
	cleared := g.running(deploy(), "")
	g.silent(cleared)
	must(g.decide(cleared, recoverRun))(t)
	g.wantCard(cleared, "Clear", "does not stop it and does not undo it")
	must(g.decide(cleared, clearRun))(t)
	lapsed, expired := g.approved(deploy(), ""), must(g.Agent.Create(t.Context(), deploy(), ""))(t).ID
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
		id := g.running(deploy(), "")
		must(g.decide(id, stop))(t)
		killed := client.Outcome{ClaimID: "a", State: client.RunFailed, Signal: "SIGKILL", Reason: reason}
		must(g.Agent.Report(t.Context(), id, killed))(t)
		g.wantCard(id, "", shown)
	}
}

func TestRunOfARemovedAgentIsNotSaidToBeStopped(t *testing.T) {
	g := startRuns(t)
	task := must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "Ship"}, ""))(t)
	id := g.running(inTask(task.ID), "")
	err := g.DB().Write(t.Context(), func(tx *store.Tx) error { return runs.StopTask(tx, task.ID, directory.Admin()) })
	if err != nil {
		t.Fatal(err)
	}
	g.wantCard(id, "", "Its agent was removed")
}

func TestRestoredRunIsNeverSaidNotToHaveRun(t *testing.T) {
	g := startRuns(t)
	silent, starting := g.approved(deploy(), ""), g.approved(deploy(), "")
	must(g.claim(silent, claimAs("a")))(t)
	g.silent(silent)
	must(g.decide(silent, recoverRun))(t)
	must(g.claim(starting, claimAs("a")))(t)
	must(store.Change(t.Context(), g.DB(), runs.AfterRestore))(t)
	for _, id := range []string{silent, starting} {
		g.wantCard(id, "Recover", "Outcome unknown", "unfinished in a backup")
		must(g.decide(id, recoverRun))(t)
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
		id := g.running(deploy(), shown)
		first := must(g.Agent.Report(t.Context(), id, o))(t)
		if repeat := must(g.Agent.Report(t.Context(), id, o))(t); repeat.Revision != first.Revision {
			t.Error("a repeated outcome changed the request")
		}
		refused(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(4)}))(t, 409, "run_closed")
		refused(g.report(id, client.RunRunning))(t, 409, "run_closed")
		refused(g.claim(id, claimAs("b")))(t, 409, "already_claimed")
		g.Advance(2 * time.Hour)
		refused(g.decide(id, approve))(t, 409, "already_decided")
		refused(g.decide(id, recheck))(t, 409, "invalid_state")
		for _, d := range []client.NewDecision{stop, recoverRun, clearRun} {
			refused(g.decide(id, d))(t, 409, "run_closed")
		}
		if got := must(g.Agent.Create(t.Context(), deploy(), shown))(t); got.ID != id || got.Run.State != o.State {
			t.Errorf("its key gave %+v", got)
		}
		g.wantCard(id, "", shown)
	}
}

func TestOutcomeThatContradictsItselfIsRefused(t *testing.T) {
	g := startRuns(t)
	id := g.running(deploy(), "")
	for body, field := range map[string]string{
		`"state":"passed","exit_code":1`:                 "state",
		`"state":"unknown"`:                              "state",
		`"state":"blocked","exit_code":127`:              "exit_code",
		`"state":"running","duration":1`:                 "duration",
		`"state":"passed","duration":-1`:                 "duration",
		`"state":"ended","exit_code":0`:                  "exit_code",
		`"state":"running","output":"x"`:                 "output",
		`"state":"passed","output":"x","output_bytes":9`: "output_digest",
		`"state":"passed","output_digest":"md5:00"`:      "output_digest",
	} {
		wantInvalid(t, call(t, g.Agent, http.MethodPost, "/v1/requests/"+id+"/outcome", `{"claim_id":"a",`+body+`}`), field)
	}
	g.wantRun(id, client.RunRunning)
}

func TestStopAnswersAWaitingHeartbeatAndIsTheAudiencesAlone(t *testing.T) {
	g := startRuns(t)
	id := g.approved(deploy(), "")
	refused(g.decide(id, stop))(t, 409, "invalid_state")
	must(g.claim(id, claimAs("a")))(t)
	told := make(chan error, 1)
	go func() {
		got, err := g.Agent.Beat(t.Context(), id, "a")
		if err == nil && !got.Stop {
			err = errors.New("the heartbeat came back without stop")
		}
		told <- err
	}()
	g.Until(id, func(r client.Request) bool { return r.Run.State == client.RunRunning })
	refused(g.As(g.Person("default", "member")).Decide(t.Context(), id, stop))(t, 404, "not_found")
	refused(g.Agent.Decide(t.Context(), id, stop))(t, 403, "forbidden")
	must(g.decide(id, stop))(t)
	must(0, <-told)(t)
	must(g.report(id, client.RunPassed))(t)
	g.wantCard(id, "", "Passed", "Told to stop by owner")
}

func TestStoppingATaskVoidsItsApprovalsAndStopsItsRuns(t *testing.T) {
	g, ctx := startRuns(t), t.Context()
	parent := must(g.Agent.StartTask(ctx, client.NewTask{Title: "x"}, ""))(t).ID
	child := func() string {
		return must(g.Agent.StartTask(ctx, client.NewTask{Title: "y", ParentID: parent}, ""))(t).ID
	}
	finished := child()
	var unclaimed, live []string
	for _, task := range []string{parent, child(), finished} {
		unclaimed, live = append(unclaimed, g.approved(inTask(task), "")), append(live, g.running(inTask(task), ""))
	}
	must(g.Agent.FinishTask(ctx, finished, client.Finish{}))(t)
	unrelated := g.running(deploy(), "")
	must(g.owner.CancelTask(ctx, parent))(t)
	g.Restart()
	for i := range live {
		refused(g.claim(unclaimed[i], claimAs("a")))(t, 409, "not_approved")
		refused(g.decide(unclaimed[i], recheck))(t, 409, "invalid_state")
		if got := g.Get(unclaimed[i]); got.State != client.Approved || !got.Voided {
			t.Errorf("task %d left %+v", i, got)
		}
		if !must(g.report(live[i], client.RunRunning))(t).Stop {
			t.Errorf("the run of task %d goes on", i)
		}
	}
	if must(g.report(unrelated, client.RunRunning))(t).Stop {
		t.Error("a run of no task was stopped")
	}
	refused(g.Agent.Create(ctx, inTask(parent), ""))(t, 409, "task_stopped")
}

func TestOutputIsMaskedEverywhereAndItsDigestCoversAllOfTheOriginal(t *testing.T) {
	g := startRuns(t)
	secret, claim := rand.Text()+"abcdefghi1", rand.Text()
	// The first secret lies across the cut, and colour codes split the last.
	end := "\nghp_" + secret + ";rm\n\x1b[31mghp_\x1b[0m" + secret + "\x00\n"
	output := strings.Repeat("a line\n", 999) + "ghp_" + secret + strings.Repeat("\n", 64<<10-len(end)-len(secret)) + end
	id := g.approved(deploy(), "")
	must(g.claim(id, claimAs(claim)))(t)
	got := must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: claim, State: client.RunFailed, Reason: "ghp_" + secret, Output: output}))(t)
	run := got.Run
	if len(run.Output) > 64<<10 || !strings.HasSuffix(run.Output, "⟧;rm\n⟦masked 40⟧\x00\n") {
		t.Errorf("kept %d bytes, which end in %q", len(run.Output), run.Output[len(run.Output)-80:])
	}
	if *run.OutputBytes != int64(len(output)) || run.OutputDigest != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(output))) {
		t.Errorf("the whole is %d bytes with %s", *run.OutputBytes, run.OutputDigest)
	}
	g.wantCard(id, "Output", "⟦masked")
	for where, data := range map[string][]byte{
		"the reply": must(json.Marshal(got))(t), "the audit log": must(json.Marshal(must(g.owner.Audit(t.Context(), ""))(t)))(t),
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
		id := g.running(deploy(), "")
		must(g.Agent.Report(t.Context(), id, client.Outcome{ClaimID: "a", State: client.RunPassed, Output: strings.Repeat("\n", 64<<10)}))(t)
		left[id] = true
	}
	first := must(g.Agent.List(t.Context(), "", ""))(t)
	if first.Next == nil {
		t.Fatal("one page holds them all")
	}
	all := slices.Concat(first.Items, must(g.Agent.List(t.Context(), "", *first.Next))(t).Items)
	for _, r := range all {
		delete(left, r.ID)
	}
	if len(all) != 20 || len(left) > 0 {
		t.Errorf("%d were listed, and not %v", len(all), left)
	}
}
