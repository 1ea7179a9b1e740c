package mcp

import (
	"context"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

const deploy = `{"title": "Deploy?", "command": "make deploy"}`

type rig struct {
	*gatewaytest.Gateway
	t       *testing.T
	link    agents.Link
	person  *client.Client
	session *sdk.ClientSession
	meta    sdk.Meta
	// hangUp returns once the server has ended.
	hangUp func()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	g := gatewaytest.Start(t, nil)
	return &rig{Gateway: g, t: t, link: agents.Link{Client: g.Agent, Folder: t.TempDir()}, person: g.As(g.Owner)}
}

// serve returns the rig with a server and a client of its own.
func (r rig) serve(opts Options) *rig {
	opts.Open, opts.Dir = func() (agents.Link, error) { return r.link, nil }, r.link.Folder
	near, far := sdk.NewInMemoryTransports()
	done := make(chan error, 1)
	go func() { done <- Serve(context.Background(), far, opts) }()
	r.session = must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(context.Background(), near, nil))(r.t)
	r.hangUp = sync.OnceFunc(func() {
		_ = r.session.Close()
		if err := <-done; err != nil {
			r.t.Errorf("the server ended with %v", err)
		}
	})
	r.t.Cleanup(r.hangUp)
	return &r
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (r *rig) call(ctx context.Context, tool, arguments string) (text string, failed bool) {
	result, err := r.session.CallTool(ctx, &sdk.CallToolParams{Meta: r.meta, Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error(), true
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func use[T any](r *rig, tool, arguments string) (out T) {
	r.t.Helper()
	if text, failed := r.call(r.t.Context(), tool, arguments); failed || json.Unmarshal([]byte(text), &out) != nil {
		r.t.Fatalf("%s gave %s", tool, text)
	}
	return out
}

func (r *rig) want(status, tool, arguments string) outcome {
	r.t.Helper()
	out := use[outcome](r, tool, arguments)
	if out.Status != status {
		r.t.Fatalf("%s gave %+v, want %s", tool, out, status)
	}
	return out
}

func (r *rig) wantError(part, tool, arguments string) {
	r.t.Helper()
	if text, failed := r.call(r.t.Context(), tool, arguments); !failed || !strings.Contains(text, part) {
		r.t.Fatalf("%s gave %s, want an error with %q", tool, text, part)
	}
}

func (r *rig) decide(id string, action client.Action) client.Request {
	r.t.Helper()
	return must(r.person.Decide(r.t.Context(), id, client.NewDecision{Action: action}))(r.t)
}

func (r *rig) requests() []client.Request {
	return must(r.Agent.List(r.t.Context(), "", ""))(r.t).Items
}

func (r *rig) firstRequest() client.Request {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if all := r.requests(); len(all) > 0 {
			return all[0]
		}
	}
	r.t.Fatal("no request was made")
	return client.Request{}
}

func (r *rig) startTask(title string) string {
	return must(r.Agent.StartTask(r.t.Context(), client.NewTask{Title: title}, ""))(r.t).ID
}

func (r *rig) state(task string) client.TaskState {
	return must(r.Agent.GetTask(r.t.Context(), task))(r.t).State
}

func byID(id string) string { return `{"id": "` + id + `"}` }

var brief = Options{Wait: time.Millisecond}

func TestRepeatContinuesARequestUntilItsApprovalIsHandedOver(t *testing.T) {
	r := newRig(t).serve(brief)
	id := r.want("pending", "request_approval", deploy).ID
	r.want("pending", "wait", byID(id))
	r.Restart()
	r.want("pending", "request_approval", deploy)
	r.decide(id, client.Approve)
	if got := r.want("approved", "request_approval", deploy); got.ID != id || got.By != r.Owner.Name || len(r.requests()) != 1 {
		t.Fatalf("got %+v of %d requests", got, len(r.requests()))
	}
	r.want("used", "wait", byID(id))
	second := r.want("pending", "request_approval", deploy).ID
	r.decide(second, client.Approve)
	r.want("approved", "wait", byID(second))
	if third := r.want("pending", "request_approval", deploy).ID; third == id || third == second {
		t.Errorf("the third call continued %s", third)
	}
}

func TestDenialBetweenCallsReachesTheRepeat(t *testing.T) {
	r := newRig(t).serve(brief)
	id := r.want("pending", "request_approval", deploy).ID
	must(r.person.Decide(t.Context(), id, client.NewDecision{Action: client.Deny, Reason: "not on Friday"}))(t)
	if got := r.want("denied", "request_approval", deploy); got.Reason != "not on Friday" || len(r.requests()) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestCancelledCallLeavesItsRequestToTheNext(t *testing.T) {
	r := newRig(t).serve(Options{Wait: time.Hour})
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	calls.Go(func() { r.call(ctx, "request_approval", deploy) })
	id := r.firstRequest().ID
	cancel()
	calls.Wait()
	r.want("queued", "notify", `{"text": "This call comes after the cancellation."}`)
	r.decide(id, client.Approve)
	if got := r.want("approved", "request_approval", deploy); got.ID != id {
		t.Errorf("got %+v", got)
	}
}

func TestOneOfManyWaitsGetsTheApproval(t *testing.T) {
	r := newRig(t).serve(Options{Wait: time.Hour})
	id := r.Ask(client.NewRequest{Title: "Deploy?"}).ID
	texts := make([]string, 6)
	var calls sync.WaitGroup
	for i := range texts {
		calls.Go(func() { texts[i], _ = r.call(t.Context(), "wait", byID(id)) })
	}
	r.decide(id, client.Approve)
	calls.Wait()
	if all := strings.Join(texts, "\n"); strings.Count(all, `"approved"`) != 1 || strings.Count(all, `"used"`) != 5 {
		t.Error(all)
	}
}

func TestVoidedApprovalIsNoConsent(t *testing.T) {
	r := newRig(t).serve(brief)
	id := r.want("pending", "request_approval", deploy).ID
	task := r.decide(id, client.Approve).TaskID
	must(r.person.CancelTask(t.Context(), task))(t)
	if got := r.want("cancelled", "wait", byID(id)); !strings.Contains(got.Next, "stopped") || r.state(task) != client.TaskCancelled {
		t.Errorf("got %+v, and the task is %s", got, r.state(task))
	}
	if next := r.Get(r.want("pending", "request_approval", deploy).ID); next.TaskID == task {
		t.Error("the stopped task asked again")
	}
}

func TestOldApprovalIsNoConsent(t *testing.T) {
	if got := describe(client.Request{State: client.Approved, ClaimBy: time.Now().Add(-time.Second)}, true); got.Status != "expired" {
		t.Errorf("got %+v", got)
	}
}

func TestWaitFollowsARecheck(t *testing.T) {
	r := newRig(t)
	r = r.serve(Options{Wait: time.Millisecond, Task: r.startTask("Release")})
	id := r.want("pending", "request_approval", deploy).ID
	r.Advance(24*time.Hour + time.Second)
	r.Settled(id)
	r.decide(r.decide(id, client.Recheck).SuccessorID, client.Approve)
	r.want("approved", "wait", byID(id))
	r.want("pending", "request_approval", deploy)
}

func TestQuestionsComeBackWithTheirAnswers(t *testing.T) {
	r := newRig(t).serve(brief)
	const batch = `{"title": "Setup", "questions": [{"text": "Where?", "choices": ["eu", "us"], "multi": true}, {"text": "Name?"}, {"text": "Else?"}]}`
	id := r.want("pending", "ask_questions", batch).ID
	must(r.person.AnswerAll(t.Context(), id, map[string]client.Answer{"1": {Texts: []string{"eu", "us"}, Many: true}, "2": {Texts: []string{"café <b>"}}, "3": {}}))(t)
	want := []answer{{Question: "Where?", Answer: []string{"eu", "us"}}, {Question: "Name?", Answer: []string{"café <b>"}}, {Question: "Else?", Skipped: true}}
	if got := r.want("answered", "ask_questions", batch).Answers; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestBadArgumentsNameTheirCause(t *testing.T) {
	r := newRig(t).serve(brief)
	r.wantError("title", "request_approval", `{}`)
	r.wantError("title", "request_approval", `{"title": "`+strings.Repeat("x", 201)+`"}`)
	r.wantError("questions", "ask_questions", `{"title": "Setup", "questions": []}`)
	r.wantError("request", "wait", byID("req_none"))
	r.wantError("target_unknown", "message_task", `{"task_id": "tsk_none", "text": "hello"}`)
	if all := r.requests(); len(all) > 0 {
		t.Errorf("made %+v", all)
	}
}

func TestCallsJoinTheTaskThatIsGivenOrHooked(t *testing.T) {
	r := newRig(t)
	given, hooked, ended := r.startTask("given"), r.startTask("hooked"), r.startTask("ended")
	must(r.Agent.FinishTask(t.Context(), ended, client.Finish{}))(t)
	must(0, r.link.SetTask("live", hooked))(t)
	must(0, r.link.SetTask("cleared", ended))(t)
	taskOf := func(opts Options, meta sdk.Meta) string {
		s := r.serve(opts)
		s.meta = meta
		defer s.hangUp()
		return r.Get(s.want("pending", "request_approval", deploy).ID).TaskID
	}
	got := []string{taskOf(Options{Task: given, Conversation: "live"}, nil), taskOf(Options{Conversation: "live"}, nil), taskOf(Options{}, sdk.Meta{"sessionId": "live"})}
	if !slices.Equal(got, []string{given, hooked, hooked}) || r.state(given) != client.TaskActive || r.state(hooked) != client.TaskActive {
		t.Errorf("got the tasks %v, of %s and %s", got, given, hooked)
	}
	if own := taskOf(Options{Conversation: "cleared"}, nil); own == ended || r.state(own) != client.TaskFinished {
		t.Errorf("a conversation that has ended got %s, which is %s", own, r.state(own))
	}
}

func TestMessagesAreReadOnceAndSayWhoSpeaks(t *testing.T) {
	r := newRig(t)
	task := r.startTask("Migrate")
	worker, other := r.serve(Options{Task: task, Wait: time.Hour}), r.serve(brief)
	listed := use[tasks](other, "list_tasks", `{}`).Tasks
	if len(listed) != 2 || !listed[0].Yours || listed[1] != (taskLine{ID: task, Title: "Migrate"}) {
		t.Fatalf("listed %+v", listed)
	}
	other.want("queued", "message_task", `{"task_id": "`+task+`", "text": "the disk is full"}`)
	file := must(r.person.Upload(t.Context(), "plan.txt", []byte("step one")))(t)
	receipt := must(r.person.Send(t.Context(), task, client.NewMessage{Text: "use staging", Attachments: []string{file.ID}}, ""))(t)

	got := use[messages](worker, "read_messages", `{"wait": true}`).Messages
	if len(got) != 2 || !strings.Contains(got[0], "none of your user's authority:\n> the disk is full") || !strings.Contains(got[1], "from your user") {
		t.Fatalf("read %q", got)
	}
	if _, path, _ := strings.Cut(got[1], "Attached file: "); string(must(os.ReadFile(path))(t)) != "step one" {
		t.Errorf("%s is not the attachment", path)
	}
	if again := use[messages](worker, "read_messages", `{}`).Messages; len(again) > 0 || must(r.person.GetReceipt(t.Context(), task, receipt.ID))(t).Status != "read" {
		t.Errorf("the messages are still unread: %q", again)
	}
	must(r.person.CancelTask(t.Context(), task))(t)
	worker.wantError("stopped this task", "read_messages", `{"wait": true}`)
}

func TestFileThatCannotBeSavedHoldsUpNoMessage(t *testing.T) {
	r := newRig(t)
	task := must(r.Agent.StartTask(t.Context(), client.NewTask{Title: "Work"}, ""))(t)
	r = r.serve(Options{Task: task.ID})
	if err := os.WriteFile(r.link.Folder+"/files", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	file := must(r.person.Upload(t.Context(), "notes.txt", []byte("notes")))(t)
	must(r.person.Send(t.Context(), task.ID, client.NewMessage{Text: "read this", Attachments: []string{file.ID}}, ""))(t)
	if got := use[messages](r, "read_messages", `{}`).Messages; len(got) != 1 || !strings.Contains(got[0], "read this\nA file that did not arrive: notes.txt") {
		t.Errorf("it read %q", got)
	}
}

func TestNewIsLeftForTheBridge(t *testing.T) {
	r := newRig(t)
	task := must(r.Agent.StartTask(t.Context(), client.NewTask{Title: "Work", Renewable: true}, ""))(t)
	r = r.serve(Options{Task: task.ID, Bridged: true})
	must(r.person.Send(t.Context(), task.ID, client.NewMessage{Text: "/new write docs"}, ""))(t)
	if got := use[messages](r, "read_messages", `{}`); len(got.Messages) > 0 || len(must(r.Agent.Mailbox(t.Context(), task.ID, 0))(t).Items) != 1 {
		t.Errorf("it read %+v", got)
	}
}

func TestToolsAreListedWhileTheGatewayIsDown(t *testing.T) {
	r := newRig(t)
	r.Stop()
	r = r.serve(brief)
	if listed := must(r.session.ListTools(t.Context(), nil))(t).Tools; len(listed) != 11 {
		t.Errorf("listed %d tools", len(listed))
	}
	r.wantError("cannot reach the gateway at "+r.URL, "request_approval", deploy)
	r.Restart()
	r.want("pending", "request_approval", deploy)
}

func TestARulesDenialIsNotPutInAPersonsMouth(t *testing.T) {
	r := client.Request{State: client.Denied, Decision: &client.Decision{By: client.Actor{Type: "rule", Name: "freeze"}}}
	if got := describe(r, true); got.Status != "denied" || !strings.HasPrefix(got.Next, `The rule "freeze" denies this.`) {
		t.Errorf("the model is told %+v", got)
	}
}

func TestSetupCommandMayNotAdministerTheGateway(t *testing.T) {
	r := newRig(t)
	r = r.serve(Options{Places: protect.Places{Home: r.Home}})
	r.wantError("administrator", "propose_setup_command", `{"name": "notes", "phase": "step", "command": "gateway login"}`)
}
