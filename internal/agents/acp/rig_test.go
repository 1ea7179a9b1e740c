package acp_test

import (
	"context"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/acp"
	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

const (
	patience    = 45 * time.Second
	relayTo     = "RELAY_TO"
	relayStatus = 7
)

// TestMain doubles as the agent's process, which relays its stdio to the test that plays the agent.
func TestMain(m *testing.M) {
	address := os.Getenv(relayTo)
	if address == "" {
		os.Exit(m.Run())
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		panic(err)
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		os.Exit(0)
	}()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(relayStatus)
}

// rig is a gateway, a bridge, and an agent whose every move the test makes.
type rig struct {
	*gatewaytest.Gateway
	t       *testing.T
	owner   *client.Client
	options acp.Options
	turns   chan *turn
	cancels chan sdk.SessionId
	loads   chan *turn
	// exit has the result of the bridge that was started last, and interrupt ends that.
	exit      chan error
	interrupt func()

	mu       sync.Mutex
	sessions int
	canLoad  bool
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	g := gatewaytest.Start(t, nil)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	r := &rig{Gateway: g, t: t, owner: g.As(g.Owner), turns: make(chan *turn, 10), cancels: make(chan sdk.SessionId, 10), canLoad: true}
	r.loads = make(chan *turn, 10)
	r.options = acp.Options{
		Link: agents.Link{Client: g.Agent, Folder: t.TempDir()}, Name: "bot", Dir: t.TempDir(), Stderr: t.Output(),
		Places: protect.Places{Home: g.Home},
		Argv:   []string{must(os.Executable())(t)}, Env: []string{relayTo + "=" + listener.Addr().String(), "GORACE=atexit_sleep_ms=0"},
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			a := &agent{rig: r, socket: conn, ready: make(chan struct{})}
			a.conn = sdk.NewAgentSideConnection(a, conn, conn)
			close(a.ready)
		}
	}()
	return r
}

func (r *rig) run(prompt string) {
	options, exit := r.options, make(chan error, 1)
	options.Prompt = prompt
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { exit <- acp.Run(ctx, options) })
	r.exit, r.interrupt = exit, func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(r.interrupt)
}

// working returns a rig whose agent is in its first turn.
func working(t *testing.T) (*rig, *turn) {
	t.Helper()
	r := newRig(t)
	r.run("begin")
	return r, r.wantTurn("begin")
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

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for a %T", value)
	}
	return value
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	watch := r.DB().Watch(store.EventsTopic(r.Owner.Workspace))
	defer watch.Stop()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	for !done() {
		if !watch.Wait(ctx, r.Now().Add(100*time.Millisecond)) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// task waits for there to be n tasks, and returns the newest.
func (r *rig) task(n int) client.Task {
	r.t.Helper()
	var tasks []client.Task
	r.until("task "+strconv.Itoa(n), func() bool {
		tasks = must(r.owner.ListTasks(r.t.Context(), "", ""))(r.t).Items
		return len(tasks) == n
	})
	return tasks[0]
}

func (r *rig) wantState(id string, want client.TaskState) {
	r.t.Helper()
	r.until("a task that is "+string(want), func() bool { return must(r.owner.GetTask(r.t.Context(), id))(r.t).State == want })
}

func (r *rig) send(taskID, text string) client.Receipt {
	r.t.Helper()
	return must(r.owner.Send(r.t.Context(), taskID, client.NewMessage{Text: text}, ""))(r.t)
}

func (r *rig) wantReceipt(taskID string, of client.Receipt, want string) {
	r.t.Helper()
	r.until("a receipt that says "+want, func() bool { return must(r.owner.GetReceipt(r.t.Context(), taskID, of.ID))(r.t).Status == want })
}

// said waits for an update that holds the text, and returns all of the task's updates.
func (r *rig) said(taskID, text string) (all string) {
	r.t.Helper()
	r.until("an update with "+text, func() bool {
		r.Write(func(tx *store.Tx) error {
			updates, err := steering.Updates(tx, task.Task{ID: taskID}, 1000)
			all = ""
			for _, u := range slices.Backward(updates) {
				all += u.Text
			}
			return err
		})
		return strings.Contains(all, text)
	})
	return all
}

func (r *rig) requests() []client.Request {
	r.t.Helper()
	return must(r.owner.List(r.t.Context(), "", ""))(r.t).Items
}

// card waits for a pending request about the call.
func (r *rig) card(callID string) (found client.Request) {
	r.t.Helper()
	r.until("a card for "+callID, func() bool {
		for _, listed := range r.requests() {
			if found = r.Get(listed.ID); found.State == client.Pending && found.Tool.CallID == callID {
				return true
			}
		}
		return false
	})
	return found
}

func (r *rig) decide(card client.Request, d client.NewDecision) {
	r.t.Helper()
	must(r.owner.Decide(r.t.Context(), card.ID, d))(r.t)
}

func (r *rig) wantRun(card client.Request, want client.RunState) client.Run {
	r.t.Helper()
	return *r.Until(card.ID, func(got client.Request) bool { return got.Run != nil && got.Run.State == want }).Run
}

func (r *rig) wantTurn(prompt string) *turn {
	r.t.Helper()
	next := receive(r.t, r.turns)
	if next.prompt != prompt {
		r.t.Fatalf("the agent was prompted with %q, want %q", next.prompt, prompt)
	}
	return next
}

type agent struct {
	sdk.Agent // the bridge may call nothing else
	rig       *rig
	socket    net.Conn
	conn      *sdk.AgentSideConnection
	ready     chan struct{}
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	<-a.ready
	a.rig.mu.Lock()
	defer a.rig.mu.Unlock()
	return sdk.InitializeResponse{ProtocolVersion: sdk.ProtocolVersionNumber, AgentCapabilities: sdk.AgentCapabilities{LoadSession: a.rig.canLoad}}, nil
}

func (a *agent) NewSession(context.Context, sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	a.rig.mu.Lock()
	defer a.rig.mu.Unlock()
	a.rig.sessions++
	return sdk.NewSessionResponse{SessionId: sdk.SessionId("s" + strconv.Itoa(a.rig.sessions))}, nil
}

func (a *agent) LoadSession(ctx context.Context, p sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	a.rig.loads <- &turn{agent: a, session: p.SessionId}
	return sdk.LoadSessionResponse{}, a.conn.SessionUpdate(ctx, sdk.SessionNotification{SessionId: p.SessionId, Update: sdk.UpdateAgentMessageText("replayed")})
}

func (a *agent) Cancel(_ context.Context, p sdk.CancelNotification) error {
	a.rig.cancels <- p.SessionId
	return nil
}

func (a *agent) Prompt(_ context.Context, p sdk.PromptRequest) (sdk.PromptResponse, error) {
	t := &turn{agent: a, session: p.SessionId, prompt: p.Prompt[0].Text.Text, ended: make(chan error, 1)}
	a.rig.turns <- t
	select {
	case err := <-t.ended:
		return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, err
	case <-a.conn.Done():
		return sdk.PromptResponse{}, io.EOF
	}
}

type turn struct {
	*agent
	session sdk.SessionId
	prompt  string
	ended   chan error
}

func (t *turn) end() { t.ended <- nil }

func (t *turn) update(u sdk.SessionUpdate) {
	t.rig.t.Helper()
	if err := t.conn.SessionUpdate(t.rig.t.Context(), sdk.SessionNotification{SessionId: t.session, Update: u}); err != nil {
		t.rig.t.Fatal(err)
	}
}

func (t *turn) say(text string) { t.update(sdk.UpdateAgentMessageText(text)) }

func offer(kinds ...sdk.PermissionOptionKind) (options []sdk.PermissionOption) {
	for _, kind := range kinds {
		options = append(options, sdk.PermissionOption{Kind: kind, Name: string(kind), OptionId: sdk.PermissionOptionId(kind)})
	}
	return options
}

// ask asks about a call by its id alone, by default with every kind of option. The answer is a kind, or "cancelled".
func (t *turn) ask(id sdk.ToolCallId, options ...sdk.PermissionOption) <-chan string {
	return t.askAbout(sdk.ToolCallUpdate{ToolCallId: id}, options...)
}

func (t *turn) askAbout(call sdk.ToolCallUpdate, options ...sdk.PermissionOption) <-chan string {
	if options == nil {
		options = offer("allow_always", "allow_once", "reject_always", "reject_once")
	}
	answer := make(chan string, 1)
	go func() {
		p := sdk.RequestPermissionRequest{SessionId: t.session, ToolCall: call, Options: options}
		switch got, err := t.conn.RequestPermission(t.rig.t.Context(), p); {
		case err != nil:
			answer <- err.Error()
		case got.Outcome.Selected != nil:
			answer <- string(got.Outcome.Selected.OptionId)
		default:
			answer <- "cancelled"
		}
	}()
	return answer
}

// shell announces a command as codex-acp does, and asks about it.
func (t *turn) shell(id sdk.ToolCallId, command string, options ...sdk.PermissionOption) <-chan string {
	t.update(sdk.StartToolCall(id, "Run "+command, sdk.WithStartKind(sdk.ToolKindExecute),
		sdk.WithStartRawInput(map[string]string{"command": command, "cwd": t.rig.options.Dir})))
	return t.ask(id, options...)
}

func wantAnswer(t *testing.T, answer <-chan string, want string) {
	t.Helper()
	if got := receive(t, answer); got != want {
		t.Fatalf("the agent was answered %s, want %s", got, want)
	}
}
