package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/need"
)

func startShell(m *bintest.Machine, script string, args ...string) *bintest.Process {
	m.T.Helper()
	script = `gateway() { "$0" "$@"; }` + "\n" + script
	return m.Spawn(exec.Command(need.Program(m.T, "sh"), append([]string{"-c", script, bintest.Binary()}, args...)...))
}

func TestShellScriptIsSteeredAndStopped(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	script := startShell(m, `
id=$(gateway task start "Migrate the database")
while said=$(gateway task inbox "$id" --wait 1h); do
	echo "heard: $said"
	gateway task update "$id" "Now doing: $said" >/dev/null
done
gateway ask "Drop the table?" --task "$id"; echo "ask: $?"
gateway task finish "$id"`)
	card := bintest.Showing(t, tg, user, "Working", "Migrate the database")
	emulator.WaitReaction(t, tg, tg.Reply(user, card, "use staging instead"), emulator.Read)
	bintest.Showing(t, tg, user, "Now doing: use staging instead")
	tg.Say(user, user.DM, "skip orders")
	bintest.Showing(t, tg, user, "Now doing: skip orders")
	tg.Press(user, card, "Stop")
	script.WantOutput(0, "heard: use staging instead\nheard: skip orders\nask: 3\nThe task was stopped.\n")
	bintest.Showing(t, tg, user, "Stopped by owner. It ended")
}

func TestScriptInTheGuideFinishesAfterALateMessage(t *testing.T) {
	guide, err := os.ReadFile("../../docs/tasks.md")
	if err != nil {
		t.Fatal(err)
	}
	m, _, tg, user := bintest.Paired(t)
	// The last copy lasts until a message is there, which it leaves unread.
	const copying = `[ "$table" != invoices ] || gateway task inbox "$id" --peek --wait 1h >/dev/null #`
	source := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(string(guide))[1]
	script := startShell(m, strings.Replace(source, "./copy", copying, 1))
	tg.Reply(user, bintest.Showing(t, tg, user, "Copying invoices"), "one more thing")
	if out := script.WantExit(0).Stdout.String(); !strings.HasSuffix(out, "one more thing\nThe task has finished.\n") {
		t.Errorf("the script printed:\n%s", out)
	}
}

func TestWaitForAMessageOutlastsARestart(t *testing.T) {
	m, server, tg, user := bintest.Paired(t)
	id := m.Run("task", "start", "Migrate")
	card := bintest.Showing(t, tg, user, "Working")
	inbox := m.Start("task", "inbox", id, "--wait", "1h")
	inbox.Stderr.Await(t, "Waiting for a message")
	server.Kill()
	inbox.Stderr.Await(t, "Lost the gateway")
	sent := tg.Reply(user, card, "carry on")
	m.Serve() // on another port
	inbox.WantOutput(0, "carry on\n")
	emulator.WaitReaction(t, tg, sent, emulator.Read)
}

func TestMessageThatCannotBeWrittenStaysUnread(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	id := m.Run("task", "start", "Migrate")
	sent := tg.Reply(user, bintest.Showing(t, tg, user, "Working"), "use staging")
	emulator.WaitReaction(t, tg, sent, emulator.Queued)
	// Its stdout is open for reading only.
	startShell(m, `gateway task inbox "$1" 1</dev/null`, id).WantExit(2)
	if box := bintest.RunJSON[client.Mailbox](m, "task", "inbox", id); len(box.Items) != 1 {
		t.Errorf("the mailbox is %+v", box)
	}
}
