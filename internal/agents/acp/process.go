package acp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

const (
	// startTimeout is for an agent that npx must first download, or that has many MCP servers to start.
	startTimeout = 3 * time.Minute
	exitTimeout  = 2 * time.Second
	authRequired = -32000
)

// noServers is not nil, since the protocol wants a list.
var noServers = []sdk.McpServer{}

var errGone = errors.New("the agent has gone")

// ExitError says that the agent ended by itself.
type ExitError struct {
	// Code is its exit status, or -1 if a signal ended it.
	Code int
	how  string
}

func (e *ExitError) Error() string { return "the agent ended (" + e.how + ")" }

// process is a running agent, and the connection to it.
type process struct {
	conn   *sdk.ClientSideConnection
	can    sdk.AgentCapabilities
	cmd    *exec.Cmd
	stdin  *stdinWriter
	exited chan struct{}
}

func environment(o Options) []string {
	env := append(slices.Clone(o.Env), agents.BridgedVariable+"="+o.slot)
	for _, agent := range coding.All {
		name, _, _ := strings.Cut(agent.ACP.Variable, "=")
		isSet := slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if name != "" && !isSet && strings.Contains(strings.Join(o.Argv, " "), agent.ACP.Program) {
			env = append(env, agent.ACP.Variable)
		}
	}
	return env
}

// launch starts the agent and greets it.
func launch(ctx context.Context, o Options, handler sdk.Client) (*process, error) {
	p, err := start(o, handler)
	if err != nil {
		return nil, fmt.Errorf("start the agent: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	hello, err := p.conn.Initialize(ctx, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		ClientInfo:      &sdk.Implementation{Name: "gateway", Version: o.Version},
	})
	if err = p.explain(err); err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		err = fmt.Errorf("it speaks version %d, and the gateway version %d",
			hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	if err != nil {
		exit := p.stop()
		if errors.Is(err, errGone) {
			err = exit
		}
		return nil, fmt.Errorf("%s did not answer in the Agent Client Protocol, "+
			"for which it may need a flag such as --acp: %w", o.Argv[0], err)
	}
	p.can = hello.AgentCapabilities
	return p, nil
}

func start(o Options, handler sdk.Client) (*process, error) {
	// StdoutPipe would be closed when the agent exits, before the end of its output is read.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := exec.Command(o.Argv[0], o.Argv[1:]...) //nolint:gosec // the user's own command line
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = o.Dir, environment(o), theirs, o.Stderr, exitTimeout
	ownGroup(cmd)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	release := guard(cmd.Process)
	p := &process{cmd: cmd, exited: make(chan struct{})}
	p.stdin = &stdinWriter{WriteCloser: stdin, prompted: make(chan struct{}, 1)}
	last := &updateDrainer{Client: handler, handled: make(chan struct{})}
	p.conn = sdk.NewClientSideConnection(last, p.stdin, last.after(stdout))
	p.conn.SetLogger(slog.New(slog.NewTextHandler(o.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	go func() {
		_ = cmd.Wait() // ProcessState tells
		signalGroup(cmd.Process, syscall.SIGKILL)
		release()
		close(p.exited)
		within(exitTimeout, p.gone()) // something that it started may hold the pipe open
		_ = stdout.Close()
	}()
	return p, nil
}

func within(timeout time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(timeout):
		return false
	}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func (p *process) gone() <-chan struct{} { return p.conn.Done() }

// stop ends the agent, gently at first, and returns how it ended.
func (p *process) stop() *ExitError {
	_ = p.stdin.Close() // it may have gone
	if !within(exitTimeout, p.exited) {
		signalGroup(p.cmd.Process, syscall.SIGTERM)
		if !within(exitTimeout, p.exited) {
			signalGroup(p.cmd.Process, syscall.SIGKILL)
		}
	}
	<-p.exited
	<-p.gone()
	return &ExitError{Code: p.cmd.ProcessState.ExitCode(), how: p.cmd.ProcessState.String()}
}

// explain words an error from a call to the agent.
func (p *process) explain(err error) error {
	if err == nil {
		return nil
	}
	// A write to an agent that has died can fail before its end is read.
	if p.stdin.broken.Load() || closed(p.gone()) {
		return errGone
	}
	switch refusal, ok := errors.AsType[*sdk.RequestError](err); {
	case !ok:
		return err
	case refusal.Code == authRequired:
		return fmt.Errorf("%s (run the agent by itself once, to sign in)", refusal.Message)
	default:
		return errors.New(strings.TrimSpace(refusal.Message + " " + string(refusal.Data)))
	}
}

func (p *process) newSession(ctx context.Context, dir string) (sdk.SessionId, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	made, err := p.conn.NewSession(ctx, sdk.NewSessionRequest{Cwd: dir, McpServers: noServers})
	if err = p.explain(err); err == nil && made.SessionId == "" {
		err = errors.New("it has no id")
	}
	if err != nil {
		return "", fmt.Errorf("the agent did not open a session: %w", err)
	}
	return made.SessionId, nil
}

func (p *process) resume(ctx context.Context, id sdk.SessionId, dir string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	switch {
	case p.can.SessionCapabilities.Resume != nil:
		_, err = p.conn.ResumeSession(ctx, sdk.ResumeSessionRequest{SessionId: id, Cwd: dir, McpServers: noServers})
	case p.can.LoadSession:
		_, err = p.conn.LoadSession(ctx, sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: noServers})
	default:
		return errors.New("the agent cannot load one")
	}
	return p.explain(err)
}

// closeSession lets an agent free what it holds for a session. Nothing depends on that.
func (p *process) closeSession(ctx context.Context, id sdk.SessionId) {
	if p.can.SessionCapabilities.Close != nil {
		ctx, cancel := context.WithTimeout(ctx, exitTimeout)
		defer cancel()
		_, _ = p.conn.CloseSession(ctx, sdk.CloseSessionRequest{SessionId: id})
	}
}

type turnEnd struct {
	reason sdk.StopReason
	err    error
}

// prompt returns once the agent has been given the text.
func (p *process) prompt(ctx context.Context, id sdk.SessionId, text string) (<-chan turnEnd, error) {
	ended, returned := make(chan turnEnd, 1), make(chan struct{})
	go func() {
		defer close(returned)
		// Cancelling this call would lose the end of the turn.
		answer, err := p.conn.Prompt(context.WithoutCancel(ctx), sdk.PromptRequest{
			SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)},
		})
		ended <- turnEnd{answer.StopReason, p.explain(err)}
	}()
	// After an interruption a write that is under way may still end, and the prompt must not then be given again.
	writing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(exitTimeout, giveUp) })()
	select {
	case <-p.stdin.prompted:
		return ended, nil
	case <-returned:
	case <-writing.Done():
	}
	select {
	case <-p.stdin.prompted:
		return ended, nil
	default:
		return nil, errGone
	}
}

// cancel asks the agent to end its turn. One that has stopped reading cannot hold us up.
func (p *process) cancel(id sdk.SessionId) {
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		// If the agent has gone, so has the turn.
		_ = p.conn.Cancel(context.Background(), sdk.CancelNotification{SessionId: id})
	}()
	within(exitTimeout, sent)
}
