package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// playAgent, in its environment, makes the test binary an ACP agent.
const playAgent = "BENCH_PLAY_AGENT"

// BenchmarkCallsPerApproval counts the calls to Telegram, other than polls, for each command that an agent
// under "gateway run" has approved. Pacing is the default. The person reads each card for two seconds,
// and each command runs for as long, so that every change has time for an edit of its own.
func BenchmarkCallsPerApproval(b *testing.B) {
	const approvals = 10
	m := bintest.NewMachine(b)
	tg := m.WithTelegram()
	user := bintest.PairOwner(b, m.Serve(), tg)
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	m.Env = append(m.Env, playAgent+"=1")
	cmd := exec.Command(bintest.Binary(), "run", "--prompt", "begin", "--", self)
	cmd.Dir = b.TempDir()
	bridge := m.Spawn(cmd)
	b.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		<-bridge.Exited
	})
	// Each approval is counted from its card to the next one, which leaves out the start of the task.
	var first int
	for i := 0; ; i++ {
		card := bintest.Offering(b, tg, user, "Approve", command(i))
		time.Sleep(pause)
		if i == 0 {
			first = len(tg.Calls())
		}
		if i == approvals*b.N {
			break
		}
		tg.Press(user, card, "Approve")
	}
	calls := 0
	for _, c := range tg.Calls()[first:] {
		if c.Op != emulator.OpReceive {
			calls++
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(calls)/float64(approvals*b.N), "calls/approval")
}

const pause = 2 * time.Second

func command(i int) string { return fmt.Sprintf("make step-%03d", i) }

// scriptedAgent announces one command after another, asks for it, and says that it has run.
type scriptedAgent struct {
	sdk.Agent // the bridge calls nothing else
	conn      chan *sdk.AgentSideConnection
}

func serveAgent() {
	a := scriptedAgent{conn: make(chan *sdk.AgentSideConnection, 1)}
	conn := sdk.NewAgentSideConnection(a, os.Stdout, os.Stdin)
	a.conn <- conn
	<-conn.Done()
}

func (scriptedAgent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{ProtocolVersion: sdk.ProtocolVersionNumber}, nil
}

func (scriptedAgent) NewSession(context.Context, sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	return sdk.NewSessionResponse{SessionId: "only"}, nil
}

func (scriptedAgent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (a scriptedAgent) Prompt(ctx context.Context, p sdk.PromptRequest) (sdk.PromptResponse, error) {
	conn := <-a.conn
	dir, err := os.Getwd()
	for i := 0; err == nil; i++ {
		err = runCommand(ctx, conn, p.SessionId, command(i), dir)
	}
	return sdk.PromptResponse{}, err
}

func runCommand(ctx context.Context, conn *sdk.AgentSideConnection, session sdk.SessionId, line, dir string) error {
	id, input := sdk.ToolCallId(line), map[string]string{"command": line, "cwd": dir}
	start := sdk.StartToolCall(id, line, sdk.WithStartKind(sdk.ToolKindExecute), sdk.WithStartRawInput(input))
	if err := conn.SessionUpdate(ctx, sdk.SessionNotification{SessionId: session, Update: start}); err != nil {
		return err
	}
	answer, err := conn.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: session, ToolCall: sdk.ToolCallUpdate{ToolCallId: id},
		Options: []sdk.PermissionOption{{Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow", OptionId: "allow"}},
	})
	if err != nil || answer.Outcome.Selected == nil {
		return errors.Join(err, errors.New("it was not allowed"))
	}
	time.Sleep(pause)
	end := sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted))
	return conn.SessionUpdate(ctx, sdk.SessionNotification{SessionId: session, Update: end})
}
