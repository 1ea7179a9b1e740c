package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/need"
)

func (m *machine) shell(script string, args ...string) *process {
	m.t.Helper()
	script = `gateway() { "$0" "$@"; }` + "\n" + script
	return m.spawn(exec.Command(need.Program(m.t, "sh"), append([]string{"-c", script, binary}, args...)...))
}

func TestShellScriptIsSteeredAndStopped(t *testing.T) {
	m, _, tg, user := paired(t)
	script := m.shell(`
id=$(gateway task start "Migrate the database")
while said=$(gateway task inbox "$id" --wait 1h); do
	echo "heard: $said"
	gateway task update "$id" "Now doing: $said" >/dev/null
done
gateway ask "Drop the table?" --task "$id"; echo "ask: $?"
gateway task finish "$id"`)
	card := showing(t, tg, user, "Working", "Migrate the database")
	tg.Reply(user, card, "use staging instead")
	showing(t, tg, user, "Read by cli")
	showing(t, tg, user, "Now doing: use staging instead")
	tg.Say(user, user.DM, "skip orders")
	showing(t, tg, user, "Now doing: skip orders")
	tg.Press(user, card, "Stop")
	script.wantOutput(0, "heard: use staging instead\nheard: skip orders\nask: 3\nThe task was stopped.\n")
	showing(t, tg, user, "Stopped by owner. It ended")
}

func TestScriptInTheGuideFinishesAfterALateMessage(t *testing.T) {
	guide, err := os.ReadFile("../../docs/tasks.md")
	if err != nil {
		t.Fatal(err)
	}
	m, _, tg, user := paired(t)
	// The last copy lasts until a message is there, which it leaves unread.
	const copying = `[ "$table" != invoices ] || gateway task inbox "$id" --peek --wait 1h >/dev/null #`
	source := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(string(guide))[1]
	script := m.shell(strings.Replace(source, "./copy", copying, 1))
	tg.Reply(user, showing(t, tg, user, "Copying invoices"), "one more thing")
	if out := script.wantExit(0).stdout.String(); !strings.HasSuffix(out, "one more thing\nThe task has finished.\n") {
		t.Errorf("the script printed:\n%s", out)
	}
}

func TestWaitForAMessageOutlastsARestart(t *testing.T) {
	m, server, tg, user := paired(t)
	id := m.run("task", "start", "Migrate")
	card := showing(t, tg, user, "Working")
	inbox := m.start("task", "inbox", id, "--wait", "1h")
	inbox.stderr.await(t, "Waiting for a message")
	server.kill()
	inbox.stderr.await(t, "Lost the gateway")
	tg.Reply(user, card, "carry on")
	m.serve() // on another port
	inbox.wantOutput(0, "carry on\n")
	showing(t, tg, user, "Read by cli")
}

func TestMessageThatCannotBeWrittenStaysUnread(t *testing.T) {
	m, _, tg, user := paired(t)
	id := m.run("task", "start", "Migrate")
	tg.Reply(user, showing(t, tg, user, "Working"), "use staging")
	showing(t, tg, user, "Queued for")
	// Its stdout is open for reading only.
	m.shell(`gateway task inbox "$1" 1</dev/null`, id).wantExit(2)
	if box := runJSON[client.Mailbox](m, "task", "inbox", id); len(box.Items) != 1 {
		t.Errorf("the mailbox is %+v", box)
	}
}
