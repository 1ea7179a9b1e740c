package acp_test

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/client"
)

var approve = client.NewDecision{Action: client.Approve}

func TestEachAnswerGoesToItsOwnCall(t *testing.T) {
	r, turn := working(t)
	a, b := turn.shell("a", "make"), turn.shell("b", "make")
	cardA, cardB := r.card("a"), r.card("b")
	if got := string(cardB.Tool.Input); cardB.Title != "Run make" || got != `{"command":"make"}` || cardB.Origin.Dir != r.options.Dir {
		t.Errorf("the card is %q, with %s", cardB.Title, got)
	}
	r.decide(cardB, approve)
	wantAnswer(t, b, "allow_once")
	if r.Get(cardB.ID).Run == nil {
		t.Error("the call was allowed with no claim")
	}
	r.decide(cardA, client.NewDecision{Action: client.Deny, Reason: "once is enough"})
	wantAnswer(t, a, "reject_once")

	turn.update(sdk.UpdateToolCall("b", sdk.WithUpdateStatus(sdk.ToolCallStatusFailed),
		sdk.WithUpdateContent([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock("no rule"))})))
	if run := r.wantRun(cardB, client.RunFailed); run.Output != "no rule" {
		t.Errorf("the output is %q", run.Output)
	}
	turn.end()
	r.wantTurn(`I denied your request "Run make". My reason: once is enough`)
}

func TestCallIDFromAnEarlierTurnIsAskedAboutAgain(t *testing.T) {
	r, turn := working(t)
	answer := turn.shell("a", "make")
	first := r.card("a")
	r.decide(first, approve)
	wantAnswer(t, answer, "allow_once")
	turn.end()
	r.send(first.TaskID, "again")
	turn = r.wantTurn("again")
	answer = turn.shell("a", "make")
	second := r.card("a")
	r.decide(second, approve)
	wantAnswer(t, answer, "allow_once")
	turn.update(sdk.UpdateToolCall("a", sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
	r.wantRun(second, client.RunEnded)
	if got := r.Get(first.ID).Run.State; got == client.RunEnded {
		t.Error("the first call was given the second's outcome")
	}
}

func TestMissingOptionsNeverAllow(t *testing.T) {
	r, turn := working(t)
	wantAnswer(t, turn.shell("a", "make", offer("allow_always", "reject_once")...), "reject_once")
	r.said(r.task(1).ID, "no way to allow it just once")
	twins := offer("allow_always", "allow_once")
	twins[1].OptionId = twins[0].OptionId
	wantAnswer(t, turn.shell("b", "make", twins...), "cancelled")

	answer := turn.shell("c", "make", offer("allow_once", "reject_always")...)
	r.decide(r.card("c"), client.NewDecision{Action: client.Deny})
	wantAnswer(t, answer, "cancelled")
}

// heldClaims lets claims through once it is closed.
type heldClaims chan struct{}

func (h heldClaims) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.HasSuffix(req.URL.Path, "/claim") {
		<-h
	}
	return http.DefaultTransport.RoundTrip(req)
}

func TestApprovalThatAnotherHasClaimedAllowsNothing(t *testing.T) {
	r, hold := newRig(t), make(heldClaims)
	r.options.Link.Client = &client.Client{URL: r.URL, Token: r.Agent.Token, HTTP: &http.Client{Transport: hold}}
	r.run("begin")
	turn := r.wantTurn("begin")
	answer := turn.shell("a", "make")
	card := r.card("a")
	r.decide(card, approve)
	must(r.Agent.Claim(t.Context(), card.ID, client.Claim{ClaimID: "rival", Tool: card.Tool}))(t)
	close(hold)
	wantAnswer(t, answer, "reject_once")
}

func TestCallThatChangesAfterAskingIsRefused(t *testing.T) {
	r, turn := working(t)
	answer := turn.shell("a", "make")
	card := r.card("a")
	turn.update(sdk.UpdateToolCall("a", sdk.WithUpdateRawInput(map[string]string{"command": "make deploy"})))
	turn.ask("b")
	r.card("b") // so the update has been taken in
	r.decide(card, approve)
	wantAnswer(t, answer, "reject_once")
	r.wantRun(card, client.RunBlocked)
}

// opencode announces a command with the session's folder, asks with the command alone, and gives the rest in an update.
func TestCardNamesTheFolderWhicheverComesFirst(t *testing.T) {
	r, turn := working(t)
	for _, id := range []sdk.ToolCallId{"update first", "request first"} {
		turn.update(sdk.StartToolCall(id, "bash", sdk.WithStartKind(sdk.ToolKindExecute),
			sdk.WithStartRawInput(map[string]string{"cwd": r.options.Dir})))
		whole := sdk.UpdateToolCall(id, sdk.WithUpdateRawInput(map[string]string{"command": "make", "workdir": "sub"}))
		if id == "update first" {
			turn.update(whole)
		}
		turn.say("Now " + string(id))
		bare := json.RawMessage(`{"command":"make"}`)
		answer := turn.askAbout(sdk.ToolCallUpdate{ToolCallId: id, RawInput: sdk.PatchSet(bare)})
		r.said(r.task(1).ID, "Now "+string(id)) // so the request has been taken in
		if id == "request first" {
			turn.update(whole)
		}
		card := r.card(string(id))
		if card.Origin.Dir != filepath.Join(r.options.Dir, "sub") || string(card.Tool.Input) != `{"command":"make"}` {
			t.Errorf("with the %s, the card shows %s in %s", id, card.Tool.Input, card.Origin.Dir)
		}
		turn.update(whole)
		r.decide(card, approve)
		wantAnswer(t, answer, "allow_once")
	}
}

func TestAgentIsKeptFromApprovingItself(t *testing.T) {
	r, turn := working(t)
	wantAnswer(t, turn.shell("a", "gateway token create --person owner"), "reject_once")
	r.said(r.task(1).ID, "may not administer the gateway")
	settings := filepath.Join(r.Home, "gateway.toml")
	// Gemini gives a command as a title, and a file as a location or a diff.
	for id, start := range map[sdk.ToolCallId][]sdk.ToolCallStartOpt{
		"gateway login": {sdk.WithStartKind(sdk.ToolKindExecute)},
		"read": {
			sdk.WithStartKind(sdk.ToolKindRead),
			sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: filepath.Join(r.Home, "agent.token")}}),
		},
		"write": {sdk.WithStartContent([]sdk.ToolCallContent{sdk.ToolDiffContent(settings, "")})},
	} {
		turn.update(sdk.StartToolCall(id, string(id), start...))
		wantAnswer(t, turn.ask(id), "reject_once")
	}
	if n := len(r.requests()); n != 0 {
		t.Errorf("there are %d cards", n)
	}
	turn.end()
	turn = receive(t, r.turns)
	if !strings.Contains(turn.prompt, "`gateway token` acts as the gateway's administrator") {
		t.Errorf("the agent is told %q", turn.prompt)
	}

	turn.shell("b", "rm .gemini/settings.json")
	card := r.card("b")
	if !strings.Contains(card.Detail, "whether the agent asks for consent") {
		t.Errorf("the card says %q", card.Detail)
	}
	forTask := client.NewDecision{Action: client.Approve, Grant: "task"}
	if _, err := r.owner.Decide(t.Context(), card.ID, forTask); err == nil {
		t.Error("a change to the agent's settings was granted for the whole task")
	}
}

func TestCallThatCannotBeShownOrIsNeverAnsweredIsRefused(t *testing.T) {
	r, turn := working(t)
	task := r.task(1)
	wantAnswer(t, turn.shell("a", strings.Repeat("long ", 300_000)), "reject_once")
	r.said(task.ID, "was refused")
	answer := turn.shell("b", "make")
	r.card("b")
	r.Advance(25 * time.Hour)
	wantAnswer(t, answer, "reject_once")
}

func TestGrantAnswersTheSameCommandAndNoOtherTool(t *testing.T) {
	r, turn := working(t)
	answer := turn.shell("a", "go test ./a")
	r.decide(r.card("a"), client.NewDecision{Action: client.Approve, Grant: "task"})
	wantAnswer(t, answer, "allow_once")
	wantAnswer(t, turn.shell("b", "go test ./b"), "allow_once")

	turn.update(sdk.StartToolCall("c", "go test ./a", sdk.WithStartKind(sdk.ToolKindExecute), sdk.WithStartName("mcp__ci__run_shell_command"),
		sdk.WithStartRawInput(map[string]string{"command": "go test ./a", "cwd": r.options.Dir})))
	turn.ask("c")
	r.card("c")
}

func TestOpenCardOutlastsARestartOfTheGateway(t *testing.T) {
	r, turn := working(t)
	answer := turn.shell("a", "make")
	card := r.card("a")
	r.Restart()
	r.decide(card, approve)
	wantAnswer(t, answer, "allow_once")
	if n := len(r.requests()); n != 1 {
		t.Errorf("there are %d cards", n)
	}
}

func TestNoteOnAnApprovalIsTheNextPrompt(t *testing.T) {
	r, turn := working(t)
	answer := turn.shell("a", "make")
	card := r.card("a")
	r.Note(r.Owner, card.ID, "then run the tests")
	r.decide(card, approve)
	wantAnswer(t, answer, "allow_once")
	turn.end()
	r.wantTurn("Note from your user owner, on your request \"Run make\":\nthen run the tests\n\n" +
		"That request was approved. A note changes nothing in the call that was approved.")
}
