package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

func TestOldCardApprovesAfterTheServerIsKilled(t *testing.T) {
	m, server, tg, user := paired(t)
	server.stdout.await(t, `▀|▄`) // the QR code
	ask := m.start("ask", "Deploy api to production?")
	card := showing(t, tg, user, "Deploy api to production?")
	ask.stderr.await(t, "Sent to owner in Telegram")

	server.kill()
	ask.stderr.await(t, "Lost the gateway")
	restarted := m.serve() // on another port
	tg.Press(user, card, "Approve")

	if out := ask.wantExit(0).stdout.String(); out != "Approved by owner in Telegram.\n" {
		t.Errorf("ask printed %q", out)
	}
	if settled := showing(t, tg, user, "Approved by owner in Telegram"); settled.ID != card.ID || len(settled.Buttons) > 0 {
		t.Errorf("the card is now %+v, want message %s without buttons", settled, card.ID)
	}
	if n := len(tg.Messages(user.DM.Chat)); n != 2 {
		t.Errorf("the chat has %d messages, want the greeting and one card", n)
	}
	restarted.signal(syscall.SIGTERM)
	restarted.wantExit(0)
	for _, p := range []*process{server, restarted, ask} {
		if _, secret, _ := strings.Cut(tg.Token(), ":"); strings.Contains(p.stdout.String()+p.stderr.String(), secret) {
			t.Errorf("%s printed the bot's token", p.cmd)
		}
	}
}

func TestTapWhileTheServerIsDeadCountsWhenItIsBack(t *testing.T) {
	m, server, tg, user := paired(t)
	ask := m.start("ask", "Drop the table?")
	card := showing(t, tg, user, "Drop the table?")
	ask.stderr.await(t, "Sent to")
	server.kill()
	tg.Press(user, card, "Deny")
	m.serve()
	ask.wantExit(1)
	showing(t, tg, user, "Denied by owner")
}

func TestDenialBringsItsNote(t *testing.T) {
	m, _, tg, user := paired(t)
	ask := m.start("ask", "Restart the database?")
	pressOn(t, tg, user, "Add a note", "Restart the database?")
	tg.Reply(user, showing(t, tg, user, "Deny with a note"), "Not during \u200bthe sale")
	if out := ask.wantExit(1).stdout.String(); out != "Denied by owner in Telegram: Not during ⟦U+200B⟧the sale\n" {
		t.Errorf("ask printed %q", out)
	}
}

func TestInterruptWithdrawsTheRequest(t *testing.T) {
	m, _, tg, user := paired(t)
	ask := m.start("ask", "Rotate the keys?")
	card := showing(t, tg, user, "Rotate the keys?")
	ask.signal(os.Interrupt)
	ask.wantExit(3)
	showing(t, tg, user, "Withdrawn by the asker")
	if toast := emulator.WaitToast(t, tg, tg.Press(user, card, "Approve")); !strings.Contains(toast.Text, "Withdrawn") {
		t.Errorf("Approve was told %q", toast.Text)
	}
}

func TestKeyedRequestOutlivesItsAskerAndIsContinued(t *testing.T) {
	m, _, tg, user := paired(t)
	args := []string{"ask", "Publish the release?", "--key", "release-7"}
	first := m.start(args...)
	first.stderr.await(t, "Sent to")
	first.signal(os.Interrupt)
	first.wantExit(130)
	card := showing(t, tg, user, "has stopped waiting")

	second := m.start(args...)
	emulator.WaitMessage(t, tg, user.DM.Chat, func(now emulator.Message) bool {
		return now.ID == card.ID && !strings.Contains(now.Text, "has stopped waiting")
	})
	tg.Press(user, card, "Approve")
	second.wantExit(0)
	if n := len(tg.Messages(user.DM.Chat)); n != 2 {
		t.Errorf("the chat has %d messages, want the greeting and one card", n)
	}
	m.start("ask", "Publish something else?", "--key", "release-7").wantExit(2).stderr.await(t, "already used with other content")
}

func TestAskSendsItsFlagsAndFiles(t *testing.T) {
	m, _, tg, user := paired(t)
	plan := filepath.Join(t.TempDir(), "plan.txt")
	if err := os.WriteFile(plan, []byte("+ one bucket\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "ask", "Apply?", "--no-wait", "--detail", "-", "--attach", plan, "--label", "env=a,b=c",
		"--link", "https://ci.example.com/7", "--requested-by", "release-bot", "--expires", "2d")
	cmd.Stdin = strings.NewReader("\xff\xfeG\x00r\x00\xfc\x00n\x00\r\x00\n\x00") // UTF-16, as PowerShell pipes it
	id := strings.TrimSpace(m.spawn(cmd).wantExit(0).stdout.String())

	here, _ := os.Getwd()
	card := showing(t, tg, user, "Apply?", "Grün", "env=a,b=c", "release-bot", "plan.txt", here, id)
	if _, ok := card.Button("ci.example.com"); !ok {
		t.Errorf("no button shows the link's host: %+v", card.Buttons)
	}
	if file := tg.Messages(user.DM.Chat)[1].File; file == nil || string(file.Data) != "+ one bucket\n" {
		t.Errorf("before the card came %+v", file)
	}
	wait := m.start("wait", id, "--json")
	tg.Press(user, card, "Defer")
	wait.stderr.await(t, "Deferred until")
	tg.Press(user, card, "Approve")
	wait.wantExit(0).stdout.await(t, `"state":"approved"`)
}

func TestUnpairTakesTheButtonsOffOpenCards(t *testing.T) {
	m, _, tg, user := paired(t)
	m.run("ask", "Open the firewall?", "--no-wait")
	card := showing(t, tg, user, "Open the firewall?")
	m.run("unpair")
	if now := showing(t, tg, user, "no longer"); len(now.Buttons) > 0 {
		t.Errorf("the card still has %+v", now.Buttons)
	}
	emulator.WaitAcked(t, tg, tg.Press(user, card, "Approve"))
	if open := runJSON[client.Page[client.Request]](m, "pending").Items; len(open) != 1 {
		t.Fatalf("pending lists %+v, want the request", open)
	}

	tg.Say(user, user.DM, "pair "+runJSON[struct{ Code string }](m, "pair").Code)
	pressOn(t, tg, user, "Approve", "Open the firewall?")
	showing(t, tg, user, "Approved by owner")
}

func TestBlockedBotShowsInAskAndPending(t *testing.T) {
	m, _, tg, user := paired(t)
	emulator.WaitAcked(t, tg, tg.Block(user))
	m.start("ask", "Anyone there?").stderr.await(t, "Cannot be sent to owner in Telegram: .*blocked")
	if out := m.run("pending"); !strings.Contains(out, "telegram (failed)") || !strings.Contains(out, "blocked") {
		t.Errorf("pending printed:\n%s", out)
	}
}

func TestPlatformAddChecksTheTokenAndServeUsesIt(t *testing.T) {
	t.Parallel()
	m, tg := newMachine(t), telegram.New(t)
	m.env = append(m.env, "TELEGRAM_API_URL="+tg.URL())
	add := func(input string) *process {
		cmd := exec.Command(binary, "platform", "add", "telegram")
		cmd.Stdin = strings.NewReader(input)
		return m.spawn(cmd)
	}
	credentials := filepath.Join(m.home, "credentials.toml")
	add(tg.Token()+"x\n").wantExit(2).stderr.await(t, "nothing was saved: .*token was refused")
	if _, err := os.Stat(credentials); err == nil {
		t.Error("a wrong token was saved")
	}
	add("\ufeff \""+tg.Token()+"\" \r\n").wantExit(0).stdout.await(t, tg.BotName())
	if info, err := os.Stat(credentials); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the saved token: %v, %v", info, err)
	}
	pairOwner(t, m.serve(), tg)
}

func TestMalformedBotTokenLeavesTheInboxWorking(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.withTelegram()
	m.env = append(m.env, "TELEGRAM_BOT_TOKEN=half-a-token")
	m.serve().stderr.await(t, "platform cannot start.*BotFather")
	if id := m.run("ask", "Still there?", "--no-wait"); !strings.Contains(m.run("pending"), id) {
		t.Errorf("%s is not pending", id)
	}
}

func TestRemoteAgentAsksWithItsOwnToken(t *testing.T) {
	t.Parallel()
	host, remote := newMachine(t), newMachine(t)
	url := host.serve().stdout.await(t, `listening on (http://[\d.:]+)`)
	host.run("ask", "From the host", "--no-wait")
	remote.env = append(remote.env, "GATEWAY_URL="+url, "GATEWAY_TOKEN="+host.run("token", "create", "--agent", "ci"))

	ask := remote.start("ask", "From CI")
	ask.stderr.await(t, "Waiting")
	if open := runJSON[client.Page[client.Request]](remote, "pending").Items; len(open) != 1 || open[0].Agent != "ci" {
		t.Fatalf("the agent sees %+v, want only its own request", open)
	}
	for _, token := range runJSON[client.Page[struct{ ID, Holder string }]](host, "token", "list").Items {
		if token.Holder == "ci" {
			host.run("token", "revoke", token.ID)
		}
	}
	ask.wantExit(2).stderr.await(t, "revoked")
}
