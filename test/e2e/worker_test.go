package e2e

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/slack"
)

var workerBinary = sync.OnceValue(func() string { return bintest.Build("examples/worker") })

// startWorker builds and runs the example. Each of its deployments lasts until endStep.
func startWorker(m *bintest.Machine) (p *bintest.Process, endStep func()) {
	m.T.Helper()
	info, err := config.Running(m.Home)
	if err != nil {
		m.T.Fatal(err)
	}
	cmd := exec.Command(workerBinary(), "-step", "0")
	var enter io.Writer
	if enter, err = cmd.StdinPipe(); err != nil {
		m.T.Fatal(err)
	}
	agent := m.With("GATEWAY_URL="+info.URL, "GATEWAY_TOKEN="+m.Run("token", "create", "--agent", "worker"))
	return agent.Spawn(cmd), func() { fmt.Fprintln(enter) }
}

func TestWorkerIsAnsweredFromTwoChatsAndCannotFinishPastAReply(t *testing.T) {
	t.Parallel()
	m, sl := bintest.NewMachine(t), slack.New(t)
	tg := m.WithTelegram()
	m = m.With("GATEWAY_DELIVERY_PACE=false", "SLACK_BOT_TOKEN="+sl.Token(), "SLACK_APP_TOKEN="+sl.AppToken(), "SLACK_API_URL="+sl.URL())
	inTelegram, inSlack := bintest.PairOwner(t, m.Serve(), tg), sl.NewUser("Owner")
	sl.Say(inSlack, inSlack.DM, "pair "+bintest.RunJSON[struct{ Code string }](m, "pair").Code)
	bintest.Showing(t, sl, inSlack, "Paired as")

	worker, endStep := startWorker(m)
	bintest.PressOn(t, tg, inTelegram, "production", "Question 1 of 2", "Where to?")
	bintest.PressOn(t, sl, inSlack, "nightly", "Question 2 of 2", "Which release?")
	bintest.Showing(t, tg, inTelegram, "Answered by owner in Slack")

	status := bintest.Showing(t, tg, inTelegram, "Working", "Deploying nightly to production")
	sent := tg.Reply(inTelegram, status, "use staging instead")
	emulator.WaitReaction(t, tg, sent, emulator.Queued)
	endStep()
	emulator.WaitReaction(t, tg, sent, emulator.Read)
	endStep()

	want := `Deploying nightly to production.
Cannot finish: a message is unread.
owner says: "use staging instead"
Deploying nightly to staging.
Deployed nightly to staging.
`
	if out := worker.WantExit(0).Stdout.String(); out != want {
		t.Errorf("the worker printed:\n%s", out)
	}
	if done := bintest.Showing(t, tg, inTelegram, "Finished", "Deployed nightly to staging"); done.ID != status.ID || len(done.Buttons) > 0 {
		t.Errorf("the status card is now %+v, want message %s without buttons", done, status.ID)
	}
	bintest.Showing(t, sl, inSlack, "Finished", "Deployed nightly to staging")
}

func TestWorkerHonoursStop(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	worker, endStep := startWorker(m)
	bintest.PressOn(t, tg, user, "staging", "Where to?")
	bintest.PressOn(t, tg, user, "Skip", "Which release?")
	bintest.PressOn(t, tg, user, "Stop", "Deploying stable to staging")
	bintest.Showing(t, tg, user, "Stopping")
	endStep()
	if out := worker.WantExit(0).Stdout.String(); !strings.HasSuffix(out, "Stopped.\n") {
		t.Errorf("the worker printed:\n%s", out)
	}
	if card := bintest.Showing(t, tg, user, "Stopped by owner. It ended"); strings.Contains(card.Text, "Deployed") {
		t.Errorf("the card says %q", card.Text)
	}
}
