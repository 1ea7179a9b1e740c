package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

func TestOldCardApprovesAfterTheServerIsKilled(t *testing.T) {
	m, server, tg, user := bintest.Paired(t)
	server.Stdout.Await(t, `▀|▄`) // the QR code
	ask := m.Start("ask", "Deploy api to production?")
	card := bintest.Showing(t, tg, user, "Deploy api to production?")
	ask.Stderr.Await(t, "Sent to owner in Telegram")

	server.Kill()
	ask.Stderr.Await(t, "Lost the gateway")
	restarted := m.Serve() // on another port
	tg.Press(user, card, "Approve")

	if out := ask.WantExit(0).Stdout.String(); out != "Approved by owner in Telegram.\n" {
		t.Errorf("ask printed %q", out)
	}
	if settled := bintest.Showing(t, tg, user, "Approved by owner in Telegram"); settled.ID != card.ID || len(settled.Buttons) > 0 {
		t.Errorf("the card is now %+v, want message %s without buttons", settled, card.ID)
	}
	if n := len(tg.Messages(user.DM.Chat)); n != 2 {
		t.Errorf("the chat has %d messages, want the greeting and one card", n)
	}
	restarted.Signal(syscall.SIGTERM)
	restarted.WantExit(0)
	for _, p := range []*bintest.Process{server, restarted, ask} {
		if _, secret, _ := strings.Cut(tg.Token(), ":"); strings.Contains(p.Stdout.String()+p.Stderr.String(), secret) {
			t.Errorf("%s printed the bot's token", p.Cmd)
		}
	}
}

func TestTapWhileTheServerIsDeadCountsWhenItIsBack(t *testing.T) {
	m, server, tg, user := bintest.Paired(t)
	ask := m.Start("ask", "Drop the table?")
	card := bintest.Showing(t, tg, user, "Drop the table?")
	ask.Stderr.Await(t, "Sent to")
	server.Kill()
	tg.Press(user, card, "Deny")
	m.Serve()
	ask.WantExit(1)
	bintest.Showing(t, tg, user, "Denied by owner")
}

func TestDenialBringsItsNote(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	ask := m.Start("ask", "Restart the database?")
	bintest.PressOn(t, tg, user, "Add a note", "Restart the database?")
	tg.Reply(user, bintest.Showing(t, tg, user, "with your note"), "Not during \u200bthe sale")
	bintest.PressOn(t, tg, user, "Deny", "Note from owner")
	if out := ask.WantExit(1).Stdout.String(); out != "Denied by owner in Telegram: Not during ⟦U+200B⟧the sale\n" {
		t.Errorf("ask printed %q", out)
	}
}

func TestInterruptWithdrawsTheRequest(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	ask := m.Start("ask", "Rotate the keys?")
	card := bintest.Showing(t, tg, user, "Rotate the keys?")
	ask.Signal(os.Interrupt)
	ask.WantExit(3)
	bintest.Showing(t, tg, user, "Withdrawn by the asker")
	if toast := emulator.WaitToast(t, tg, tg.Press(user, card, "Approve")); !strings.Contains(toast.Text, "Withdrawn") {
		t.Errorf("Approve was told %q", toast.Text)
	}
}

func TestKeyedRequestOutlivesItsAskerAndIsContinued(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	args := []string{"ask", "Publish the release?", "--key", "release-7"}
	first := m.Start(args...)
	first.Stderr.Await(t, "Sent to")
	first.Signal(os.Interrupt)
	first.WantExit(130)
	card := bintest.Showing(t, tg, user, "has stopped waiting")

	second := m.Start(args...)
	emulator.WaitMessage(t, tg, user.DM.Chat, func(now emulator.Message) bool {
		return now.ID == card.ID && !strings.Contains(now.Text, "has stopped waiting")
	})
	tg.Press(user, card, "Approve")
	second.WantExit(0)
	if n := len(tg.Messages(user.DM.Chat)); n != 2 {
		t.Errorf("the chat has %d messages, want the greeting and one card", n)
	}
	m.Start("ask", "Publish something else?", "--key", "release-7").WantExit(2).Stderr.Await(t, "already used with other content")
}

func TestAskSendsItsFlagsAndFiles(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	plan := filepath.Join(t.TempDir(), "plan.txt")
	if err := os.WriteFile(plan, []byte("+ one bucket\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(bintest.Binary(), "ask", "Apply?", "--no-wait", "--detail", "-", "--attach", plan, "--label", "env=a,b=c",
		"--link", "https://ci.example.com/7", "--requested-by", "release-bot", "--expires", "2d")
	cmd.Stdin = strings.NewReader("\xff\xfeG\x00r\x00\xfc\x00n\x00\r\x00\n\x00") // UTF-16, as PowerShell pipes it
	id := strings.TrimSpace(m.Spawn(cmd).WantExit(0).Stdout.String())

	here, _ := os.Getwd()
	card := bintest.Showing(t, tg, user, "Apply?", "Grün", "env=a,b=c", "release-bot", "plan.txt", here, id)
	if _, ok := card.Button("ci.example.com"); !ok {
		t.Errorf("no button shows the link's host: %+v", card.Buttons)
	}
	if file := tg.Messages(user.DM.Chat)[1].File; file == nil || string(file.Data) != "+ one bucket\n" {
		t.Errorf("before the card came %+v", file)
	}
	wait := m.Start("wait", id, "--json")
	tg.Press(user, card, "Defer")
	wait.Stderr.Await(t, "Deferred until")
	tg.Press(user, card, "Approve")
	wait.WantExit(0).Stdout.Await(t, `"state":"approved"`)
}

func TestUnpairTakesTheButtonsOffOpenCards(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	m.Run("ask", "Open the firewall?", "--no-wait")
	card := bintest.Showing(t, tg, user, "Open the firewall?")
	m.Run("unpair")
	if now := bintest.Showing(t, tg, user, "no longer"); len(now.Buttons) > 0 {
		t.Errorf("the card still has %+v", now.Buttons)
	}
	emulator.WaitAcked(t, tg, tg.Press(user, card, "Approve"))
	if open := bintest.RunJSON[client.Page[client.Request]](m, "pending").Items; len(open) != 1 {
		t.Fatalf("pending lists %+v, want the request", open)
	}

	tg.Say(user, user.DM, "pair "+bintest.RunJSON[struct{ Code string }](m, "pair").Code)
	bintest.PressOn(t, tg, user, "Approve", "Open the firewall?")
	bintest.Showing(t, tg, user, "Approved by owner")
}

func TestBlockedBotShowsInAskAndPending(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	emulator.WaitAcked(t, tg, tg.Block(user))
	m.Start("ask", "Anyone there?").Stderr.Await(t, "Cannot be sent to owner in Telegram: .*blocked")
	if out := m.Run("pending"); !strings.Contains(out, "telegram (failed)") || !strings.Contains(out, "blocked") {
		t.Errorf("pending printed:\n%s", out)
	}
}

func TestPlatformAddChecksTheTokenAndServeUsesIt(t *testing.T) {
	t.Parallel()
	m, tg := bintest.NewMachine(t), telegram.New(t)
	m.Env = append(m.Env, "TELEGRAM_API_URL="+tg.URL())
	add := func(input string) *bintest.Process {
		cmd := exec.Command(bintest.Binary(), "platform", "add", "telegram")
		cmd.Stdin = strings.NewReader(input)
		return m.Spawn(cmd)
	}
	credentials := filepath.Join(m.Home, "credentials.toml")
	add(tg.Token()+"x\n").WantExit(2).Stderr.Await(t, "nothing was saved: .*token was refused")
	if _, err := os.Stat(credentials); err == nil {
		t.Error("a wrong token was saved")
	}
	add("\ufeff \""+tg.Token()+"\" \r\n").WantExit(0).Stdout.Await(t, tg.BotName())
	if info, err := os.Stat(credentials); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the saved token: %v, %v", info, err)
	}
	bintest.PairOwner(t, m.Serve(), tg)
}

func TestMalformedBotTokenLeavesTheInboxWorking(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	m.WithTelegram()
	m.Env = append(m.Env, "TELEGRAM_BOT_TOKEN=half-a-token")
	m.Serve().Stderr.Await(t, "platform cannot start.*BotFather")
	if id := m.Run("ask", "Still there?", "--no-wait"); !strings.Contains(m.Run("pending"), id) {
		t.Errorf("%s is not pending", id)
	}
}

func TestRemoteAgentAsksWithItsOwnToken(t *testing.T) {
	t.Parallel()
	host, remote := bintest.NewMachine(t), bintest.NewMachine(t)
	url := host.Serve().Stdout.Await(t, `listening on (http://[\d.:]+)`)
	host.Run("ask", "From the host", "--no-wait")
	remote.Env = append(remote.Env, "GATEWAY_URL="+url, "GATEWAY_TOKEN="+host.Run("token", "create", "--agent", "ci"))

	ask := remote.Start("ask", "From CI")
	ask.Stderr.Await(t, "Waiting")
	if open := bintest.RunJSON[client.Page[client.Request]](remote, "pending").Items; len(open) != 1 || open[0].Agent != "ci" {
		t.Fatalf("the agent sees %+v, want only its own request", open)
	}
	for _, token := range bintest.RunJSON[client.Page[struct{ ID, Holder string }]](host, "token", "list").Items {
		if token.Holder == "ci" {
			host.Run("token", "revoke", token.ID)
		}
	}
	ask.WantExit(2).Stderr.Await(t, "revoked")
}
