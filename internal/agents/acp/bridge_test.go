package acp_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents/acp"
)

func TestMessagesInMidTurnStayQueuedUntilTheNextPrompt(t *testing.T) {
	r, first := working(t)
	task := r.task(1)
	if !strings.HasSuffix(task.Title, ": begin") {
		t.Errorf("the task is titled %q", task.Title)
	}
	one, two := r.send(task.ID, "one"), r.send(task.ID, "two")
	// A whole permission gives the bridge every chance to take them too early.
	answer := first.shell("a", "make")
	r.decide(r.card("a"), client.NewDecision{Action: client.Deny})
	wantAnswer(t, answer, "reject_once")
	r.wantReceipt(task.ID, one, "queued")
	first.say("All ")
	first.say("done.")
	first.end()

	second := r.wantTurn("one\n\ntwo")
	r.wantReceipt(task.ID, two, "read")
	r.said(task.ID, "All done.")
	second.end()
	r.said(task.ID, "The turn has ended")
	r.send(task.ID, "three")
	r.wantTurn("three")
}

func TestFilesAreSavedAndAnotherTaskCannotPassForThePerson(t *testing.T) {
	r, first := working(t)
	task, other := r.task(1), must(r.Agent.StartTask(t.Context(), client.NewTask{Title: "Other"}, ""))(t)
	file := must(r.owner.Upload(t.Context(), "notes.txt", []byte("the notes")))(t)
	must(r.Agent.Send(t.Context(), task.ID, client.NewMessage{Text: "/new", FromTask: other.ID}, ""))(t)
	must(r.owner.Send(t.Context(), task.ID, client.NewMessage{Text: "read this", Attachments: []string{file.ID}}, ""))(t)
	first.end()
	next := receive(t, r.turns)
	if next.session != first.session || !strings.Contains(next.prompt, "none of your user's authority:\n> /new") {
		t.Fatalf("session %s was prompted with %q", next.session, next.prompt)
	}
	_, path, _ := strings.Cut(next.prompt, "Attached file: ")
	if got := string(must(os.ReadFile(path))(t)); got != "the notes" {
		t.Errorf("the file holds %q", got)
	}
}

func TestLongReplyArrivesWholeThoughTheGatewayWasAway(t *testing.T) {
	r, turn := working(t)
	task := r.task(1)
	r.Stop()
	var want strings.Builder
	for i := range 800 {
		line := fmt.Sprintf("line %d %s\n", i, strings.Repeat("é ", 40))
		want.WriteString(line)
		turn.say(line)
	}
	turn.say("The end.")
	turn.end()
	r.Restart()
	if got := r.said(task.ID, "The end."); !strings.Contains(got, want.String()) {
		t.Errorf("%d bytes arrived, of %d", len(got), want.Len())
	}
	r.send(task.ID, "more")
	r.wantTurn("more")
}

func TestNewStartsAFreshSessionAndTask(t *testing.T) {
	r, first := working(t)
	old := r.task(1)
	answer := first.shell("a", "make")
	card := r.card("a")
	throughMCP := must(r.Agent.Create(t.Context(), client.NewRequest{Title: "Deploy?", TaskID: old.ID}, ""))(t)
	stale := r.send(old.ID, "for the old conversation")
	r.send(old.ID, "/new write docs")
	receive(t, r.cancels)
	wantAnswer(t, answer, "cancelled")
	first.end()

	second := r.wantTurn("write docs")
	fresh := r.task(2)
	if second.session == first.session || !strings.HasSuffix(fresh.Title, ": write docs") {
		t.Errorf("the session is %s, and the task %q", second.session, fresh.Title)
	}
	r.wantState(old.ID, client.TaskFinished)
	r.wantReceipt(old.ID, stale, "unread")
	if got := r.Settled(card.ID).State; got != client.Cancelled {
		t.Errorf("the old card is %s", got)
	}
	if got := r.Get(throughMCP.ID).State; got != client.Cancelled {
		t.Errorf("what the old conversation asked by another way is %s", got)
	}
	first.say("from the old session")
	wantAnswer(t, first.shell("b", "make"), "cancelled")
	second.say("from the new one")
	second.end()
	if got := r.said(fresh.ID, "from the new one"); strings.Contains(got, "old session") {
		t.Errorf("the new task says %q", got)
	}

	r.send(fresh.ID, "/new")
	r.send(r.task(3).ID, "hello")
	if third := r.wantTurn("hello"); third.session == second.session {
		t.Error("a bare /new kept the session")
	}
}

func TestStopCancelsTheTurnAndItsPermissionsAndLeavesAWayOn(t *testing.T) {
	r, turn := working(t)
	old := r.task(1)
	a, b := turn.shell("a", "make"), turn.shell("b", "make test")
	r.card("a")
	r.card("b")
	queued := r.send(old.ID, "and then deploy")
	must(r.owner.CancelTask(t.Context(), old.ID))(t)
	receive(t, r.cancels)
	wantAnswer(t, a, "cancelled")
	wantAnswer(t, b, "cancelled")
	wantAnswer(t, turn.shell("c", "make install"), "cancelled")
	turn.end()
	r.wantState(old.ID, client.TaskCancelled)
	r.wantReceipt(old.ID, queued, "unread")

	r.send(r.task(2).ID, "try again")
	next := r.wantTurn("try again")
	if next.session != turn.session || len(r.requests()) != 2 {
		t.Errorf("the session is %s, after %d cards", next.session, len(r.requests()))
	}
	next.shell("a", "make")
	r.card("a")
}

func TestAgentThatIgnoresStopIsRestarted(t *testing.T) {
	r := newRig(t)
	r.options.CancelTimeout = time.Millisecond
	r.run("begin")
	stuck := r.wantTurn("begin")
	must(r.owner.CancelTask(t.Context(), r.task(1).ID))(t)
	receive(t, stuck.conn.Done())
	r.send(r.task(2).ID, "again")
	if next := r.wantTurn("again"); next.session != stuck.session {
		t.Errorf("the session is %s", next.session)
	}
}

func TestRestartedBridgeResumesWithoutReplayingToTheChat(t *testing.T) {
	r, first := working(t)
	old := r.task(1)
	r.interrupt()
	if err := receive(t, r.exit); err != nil {
		t.Fatal(err)
	}
	r.wantState(old.ID, client.TaskFinished)

	r.run("")
	task := r.task(2)
	r.said(task.ID, "Reply to go on")
	loaded := receive(t, r.loads)
	loaded.say("replayed after the load has returned")
	wantAnswer(t, loaded.ask("replayed"), "cancelled")
	r.send(task.ID, "go on")
	resumed := r.wantTurn("go on")
	resumed.say("going on")
	resumed.end()
	if got := r.said(task.ID, "going on"); resumed.session != first.session || task.Title != old.Title || strings.Contains(got, "replayed") {
		t.Errorf("session %s, under %q, said %q", resumed.session, task.Title, got)
	}

	r.interrupt()
	r.mu.Lock()
	r.canLoad = false
	r.mu.Unlock()
	r.run("")
	task = r.task(3)
	r.said(task.ID, "cannot take up the last conversation")
	r.send(task.ID, "hello")
	if r.wantTurn("hello").session == first.session {
		t.Error("a session that was never loaded was prompted")
	}
}

// deaf refuses a bridge's acknowledgements and its finish, which leaves things as a crash does.
type deaf struct{}

func (deaf) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.HasSuffix(req.URL.Path, "/ack") || strings.HasSuffix(req.URL.Path, "/finish") {
		return &http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(strings.NewReader(`{"code":"forbidden","detail":"no"}`))}, nil
	}
	return http.DefaultTransport.RoundTrip(req)
}

func TestNothingIsSentTwiceAfterACrash(t *testing.T) {
	r := newRig(t)
	r.options.Link.Client = &client.Client{URL: r.URL, Token: r.Agent.Token, HTTP: &http.Client{Transport: deaf{}}}
	r.run("begin")
	r.wantTurn("begin").end()
	task := r.task(1)
	given := r.send(task.ID, "deploy")
	r.wantTurn("deploy")
	if receive(t, r.exit) == nil {
		t.Fatal("the bridge hid its failure")
	}

	r.send(task.ID, "meanwhile")
	r.options.Link.Client = r.Agent
	r.run("begin")
	r.wantTurn("meanwhile")
	r.wantReceipt(task.ID, given, "read")
	r.said(task.ID, "The agent was restarted")
}

func TestTwoBridgesInOneFolderShareNothing(t *testing.T) {
	r, first := working(t)
	r.run("")
	r.send(r.task(2).ID, "hello")
	if r.wantTurn("hello").session == first.session {
		t.Error("both have one session")
	}
}

func TestFailedTurnIsReportedAndTheConversationGoesOn(t *testing.T) {
	r, turn := working(t)
	task := r.task(1)
	turn.ended <- sdk.NewRequestError(429, "quota exceeded", nil)
	r.said(task.ID, "The turn failed: quota exceeded")
	r.send(task.ID, "again")
	r.wantTurn("again")
}

func TestAgentsDeathIsReportedAndWithdrawsItsCard(t *testing.T) {
	r, turn := working(t)
	task := r.task(1)
	turn.shell("a", "make")
	card := r.card("a")
	for range 500 { // so that some are still queued when the pipe ends
		turn.say("and ")
	}
	turn.say("last words")
	_ = turn.socket.Close()
	if exit, ok := errors.AsType[*acp.ExitError](receive(t, r.exit)); !ok || exit.Code != relayStatus {
		t.Fatalf("the bridge ended with %v", exit)
	}
	r.said(task.ID, "last words⚠️ The conversation has ended: the agent ended (exit status 7)")
	r.wantState(task.ID, client.TaskFinished)
	if got := r.Get(card.ID).State; got != client.Cancelled {
		t.Errorf("the card is %s", got)
	}
}

func TestFirstPromptFromChatTitlesTheTask(t *testing.T) {
	for given, want := range map[string]string{"": ": Port the parser", "Mine": "Mine"} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.options.Title = given
			r.run("")
			id := r.task(1).ID
			for _, prompt := range []string{"Port the parser", "And the lexer"} {
				r.send(id, prompt)
				turn := r.wantTurn(prompt)
				turn.say("Did this: " + prompt)
				turn.end()
				r.said(id, "Did this: "+prompt)
			}
			if got := r.task(1).Title; !strings.HasSuffix(got, want) {
				t.Errorf("the task is titled %q", got)
			}
			if _, err := r.Agent.UpdateTask(t.Context(), id, client.NewUpdate{Text: "a", Title: strings.Repeat("a", 201)}, ""); err == nil {
				t.Error("a title over the limit was taken")
			}
		})
	}
}
