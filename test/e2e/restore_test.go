package e2e

import (
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/ops/backup"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/discord"
)

// restoreFrom kills the server, and serves a backup from a new home with the same bots.
func restoreFrom(e *bintest.Everywhere, file string) backup.Revived {
	e.Server.Kill()
	e.Home = bintest.NewMachine(e.T).Home
	e.Env = append(e.Env, "GATEWAY_HOME="+e.Home)
	revived := bintest.RunJSON[backup.Revived](e.Machine, "restore", file)
	e.Open()
	return revived
}

func TestRestoreRepeatsNoMessageSilently(t *testing.T) {
	t.Parallel()
	ctx, e := t.Context(), bintest.NewEverywhere(t)
	e.Open(e.Slack, e.Discord)
	agent, _ := homeClients(e.Machine)
	id := valueOf(agent.StartTask(ctx, client.NewTask{Title: "Billing"}, ""))(t).ID
	say := func(a *bintest.ChatApp, text string) {
		a.Say(a.Owner, a.Owner.DM, text)
		emulator.Wait(t, a, text, func() bool { return strings.Contains(e.Run("task", "inbox", id, "--peek"), text) })
	}
	say(e.Slack, "refund order 7")
	file := filepath.Join(t.TempDir(), "gateway.zip")
	e.Run("backup", file)
	say(e.Slack, "refund order 8")
	say(e.Discord, "refund order 9")
	e.Run("task", "inbox", id)

	if revived := restoreFrom(e, file); revived.Messages != 1 {
		t.Errorf("restore reports %+v", revived)
	}
	dc := e.Discord.Platform.(*discord.Server)
	emulator.Wait(t, dc, "the socket", func() bool { return dc.Stats().Identifies > 1 })
	for _, a := range []*bintest.ChatApp{e.Slack, e.Discord} {
		say(a, "hello from "+a.Title) // it comes after all that is read from the chat's history
		bintest.Showing(t, a, a.Owner, "restored from a backup of", "messages may not have arrived")
	}
	agent, owner := homeClients(e.Machine)
	mail := valueOf(agent.Mailbox(ctx, id, 0))(t).Items
	if len(mail) != 3 || !mail[0].PossiblyRead || mail[1].PossiblyRead || mail[2].PossiblyRead {
		t.Fatalf("the mailbox holds %+v", mail)
	}
	if receipt := valueOf(owner.GetReceipt(ctx, id, mail[0].ID))(t); !receipt.PossiblyRead {
		t.Errorf("the receipt is %+v", receipt)
	}
	bintest.Showing(t, e.Slack, e.Slack.Owner, "Queued", "may have been read before")
	said := e.Run("task", "inbox", id, "--peek")
	if !strings.HasPrefix(said, "[possible repeat]") || strings.Count(said, "[possible repeat]") != 1 {
		t.Errorf("the agent is told:\n%s", said)
	}
}

func TestRestoreBringsBackNoGrantLinkSessionOrCode(t *testing.T) {
	t.Parallel()
	ctx, e := t.Context(), bintest.NewEverywhere(t)
	e.Open(e.Telegram)
	tg := e.Telegram
	agent, _ := homeClients(e.Machine)
	call := fixtureCommand("Look?", "git status")
	valueOf(agent.Create(ctx, call, ""))(t)
	bintest.PressOn(t, tg, tg.Owner, "Allow for an hour", "Look?")
	bintest.Showing(t, tg, tg.Owner, "Look?", "Approved")
	if r := valueOf(agent.Create(ctx, call, ""))(t); r.State != client.Approved {
		t.Fatalf("the grant left %+v", r)
	}
	openInbox(e)
	link := valueOf(url.Parse(strings.TrimSpace(e.Start("login").WantExit(0).Stdout.Await(t, `(http://\S+/login/\S+)`))))(t)
	code := bintest.RunJSON[struct{ Code string }](e.Machine, "pair").Code
	file := filepath.Join(t.TempDir(), "gateway.zip")
	e.Run("backup", file)

	if revived := restoreFrom(e, file); revived.Grants != 1 {
		t.Errorf("restore reports %+v", revived)
	}
	agent, _ = homeClients(e.Machine)
	if r := valueOf(agent.Create(ctx, call, ""))(t); r.State != client.Pending {
		t.Errorf("a grant from the backup left %+v", r)
	}
	if tokens := e.Run("token", "list"); strings.Contains(tokens, "session") {
		t.Errorf("a session is back:\n%s", tokens)
	}
	response, err := http.PostForm(e.URL+link.Path, nil)
	if _, page := read(t, response, err); !strings.Contains(page, "already used") {
		t.Errorf("a login link from the backup gave:\n%s", page)
	}
	stranger := tg.NewUser("Stranger")
	tg.Say(stranger, stranger.DM, "pair "+code)
	if answer := bintest.Showing(t, tg, stranger, "code"); strings.Contains(answer.Text, "Paired as") {
		t.Errorf("a code from the backup gave %q", answer.Text)
	}
}
