package e2e

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/emulator/slack"
)

var buildWorker = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Dir(binary), "../../examples/worker").CombinedOutput()
})

// startWorker builds and runs the example. Each of its deployments lasts until endStep.
func (m *machine) startWorker() (p *process, endStep func()) {
	m.t.Helper()
	if out, err := buildWorker(); err != nil {
		m.t.Fatalf("build: %v\n%s", err, out)
	}
	info, err := config.Running(m.home)
	if err != nil {
		m.t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(filepath.Dir(binary), "worker"), "-step", "0")
	var enter io.Writer
	if enter, err = cmd.StdinPipe(); err != nil {
		m.t.Fatal(err)
	}
	agent := m.with("GATEWAY_URL="+info.URL, "GATEWAY_TOKEN="+m.run("token", "create", "--agent", "worker"))
	return agent.spawn(cmd), func() { fmt.Fprintln(enter) }
}

func TestWorkerIsAnsweredFromTwoChatsAndCannotFinishPastAReply(t *testing.T) {
	t.Parallel()
	m, sl := newMachine(t), slack.New(t)
	tg := m.withTelegram()
	m = m.with("GATEWAY_DELIVERY_PACE=false", "SLACK_BOT_TOKEN="+sl.Token(), "SLACK_APP_TOKEN="+sl.AppToken(), "SLACK_API_URL="+sl.URL())
	inTelegram, inSlack := pairOwner(t, m.serve(), tg), sl.NewUser("Owner")
	sl.Say(inSlack, inSlack.DM, "pair "+runJSON[struct{ Code string }](m, "pair").Code)
	showing(t, sl, inSlack, "Paired as")

	worker, endStep := m.startWorker()
	pressOn(t, tg, inTelegram, "production", "Question 1 of 2", "Where to?")
	pressOn(t, sl, inSlack, "nightly", "Question 2 of 2", "Which release?")
	showing(t, tg, inTelegram, "Answered by owner in Slack")

	status := showing(t, tg, inTelegram, "Working", "Deploying nightly to production")
	tg.Reply(inTelegram, status, "use staging instead")
	queued := showing(t, tg, inTelegram, "Queued for")
	endStep()
	if read := showing(t, tg, inTelegram, "Read by worker"); read.ID != queued.ID {
		t.Errorf("the receipt is message %s, and was %s", read.ID, queued.ID)
	}
	endStep()

	want := `Deploying nightly to production.
Cannot finish: a message is unread.
owner says: "use staging instead"
Deploying nightly to staging.
Deployed nightly to staging.
`
	if out := worker.wantExit(0).stdout.String(); out != want {
		t.Errorf("the worker printed:\n%s", out)
	}
	if done := showing(t, tg, inTelegram, "Finished", "Deployed nightly to staging"); done.ID != status.ID || len(done.Buttons) > 0 {
		t.Errorf("the status card is now %+v, want message %s without buttons", done, status.ID)
	}
	showing(t, sl, inSlack, "Finished", "Deployed nightly to staging")
}

func TestWorkerHonoursStop(t *testing.T) {
	m, _, tg, user := paired(t)
	worker, endStep := m.startWorker()
	pressOn(t, tg, user, "staging", "Where to?")
	pressOn(t, tg, user, "Skip", "Which release?")
	pressOn(t, tg, user, "Stop", "Deploying stable to staging")
	showing(t, tg, user, "Stopping")
	endStep()
	if out := worker.wantExit(0).stdout.String(); !strings.HasSuffix(out, "Stopped.\n") {
		t.Errorf("the worker printed:\n%s", out)
	}
	if card := showing(t, tg, user, "Stopped by owner. It ended"); strings.Contains(card.Text, "Deployed") {
		t.Errorf("the card says %q", card.Text)
	}
}
