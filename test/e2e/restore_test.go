package e2e

import (
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/ops/backup"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/discord"
)

// restoreFrom kills the server, and serves a backup from a new home with the same bots.
func (e *everywhere) restoreFrom(file string) backup.Revived {
	e.server.kill()
	e.home = newMachine(e.t).home
	e.env = append(e.env, "GATEWAY_HOME="+e.home)
	revived := runJSON[backup.Revived](e.machine, "restore", file)
	e.open()
	return revived
}

func TestRestoreRepeatsNoMessageSilently(t *testing.T) {
	t.Parallel()
	ctx, e := t.Context(), newEverywhere(t)
	e.open(e.slack, e.discord)
	agent, _ := homeClients(e.machine)
	id := valueOf(agent.StartTask(ctx, client.NewTask{Title: "Billing"}, ""))(t).ID
	say := func(a *chatApp, text string) {
		a.Say(a.owner, a.owner.DM, text)
		emulator.Wait(t, a, text, func() bool { return strings.Contains(e.run("task", "inbox", id, "--peek"), text) })
	}
	say(e.slack, "refund order 7")
	file := filepath.Join(t.TempDir(), "gateway.zip")
	e.run("backup", file)
	say(e.slack, "refund order 8")
	say(e.discord, "refund order 9")
	e.run("task", "inbox", id)

	if revived := e.restoreFrom(file); revived.Messages != 1 {
		t.Errorf("restore reports %+v", revived)
	}
	dc := e.discord.Platform.(*discord.Server)
	emulator.Wait(t, dc, "the socket", func() bool { return dc.Stats().Identifies > 1 })
	for _, a := range []*chatApp{e.slack, e.discord} {
		say(a, "hello from "+a.title) // it comes after all that is read from the chat's history
		showing(t, a, a.owner, "restored from a backup of", "messages may not have arrived")
	}
	agent, owner := homeClients(e.machine)
	mail := valueOf(agent.Mailbox(ctx, id, 0))(t).Items
	if len(mail) != 3 || !mail[0].PossiblyRead || mail[1].PossiblyRead || mail[2].PossiblyRead {
		t.Fatalf("the mailbox holds %+v", mail)
	}
	if receipt := valueOf(owner.GetReceipt(ctx, id, mail[0].ID))(t); !receipt.PossiblyRead {
		t.Errorf("the receipt is %+v", receipt)
	}
	showing(t, e.slack, e.slack.owner, "Queued", "may have been read before")
	said := e.run("task", "inbox", id, "--peek")
	if !strings.HasPrefix(said, "[possible repeat]") || strings.Count(said, "[possible repeat]") != 1 {
		t.Errorf("the agent is told:\n%s", said)
	}
}

func TestRestoreBringsBackNoGrantLinkSessionOrCode(t *testing.T) {
	t.Parallel()
	ctx, e := t.Context(), newEverywhere(t)
	e.open(e.telegram)
	tg := e.telegram
	agent, _ := homeClients(e.machine)
	call := fixtureCommand("Look?", "git status")
	valueOf(agent.Create(ctx, call, ""))(t)
	pressOn(t, tg, tg.owner, "Allow for an hour", "Look?")
	showing(t, tg, tg.owner, "Look?", "Approved")
	if r := valueOf(agent.Create(ctx, call, ""))(t); r.State != client.Approved {
		t.Fatalf("the grant left %+v", r)
	}
	e.inbox()
	link := valueOf(url.Parse(strings.TrimSpace(e.start("login").wantExit(0).stdout.await(t, `(http://\S+/login/\S+)`))))(t)
	code := runJSON[struct{ Code string }](e.machine, "pair").Code
	file := filepath.Join(t.TempDir(), "gateway.zip")
	e.run("backup", file)

	if revived := e.restoreFrom(file); revived.Grants != 1 {
		t.Errorf("restore reports %+v", revived)
	}
	agent, _ = homeClients(e.machine)
	if r := valueOf(agent.Create(ctx, call, ""))(t); r.State != client.Pending {
		t.Errorf("a grant from the backup left %+v", r)
	}
	if tokens := e.run("token", "list"); strings.Contains(tokens, "session") {
		t.Errorf("a session is back:\n%s", tokens)
	}
	response, err := http.PostForm(e.url+link.Path, nil)
	if _, page := read(t, response, err); !strings.Contains(page, "already used") {
		t.Errorf("a login link from the backup gave:\n%s", page)
	}
	stranger := tg.NewUser("Stranger")
	tg.Say(stranger, stranger.DM, "pair "+code)
	if answer := showing(t, tg, stranger, "code"); strings.Contains(answer.Text, "Paired as") {
		t.Errorf("a code from the backup gave %q", answer.Text)
	}
}
