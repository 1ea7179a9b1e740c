//go:build unix

package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

func TestCommandIsEditedInSlackApprovedByTwoAndRunsOnceAsEdited(t *testing.T) {
	t.Parallel()
	e := bintest.NewEverywhere(t)
	e.Run("person", "add", "ann")
	e.Run("person", "add", "bob")
	e.SaveInHome("gateway.toml", "[[rules]]\nname = 'two people'\nto = ['owner', 'ann', 'bob']\nquorum = 2\n")
	e.Open(e.Discord)
	owner := signInToInbox(t, e.Server)
	pair := func(name string, a *bintest.ChatApp) emulator.User {
		user := a.NewUser(name)
		a.Say(user, user.DM, "pair "+bintest.RunJSON[struct{ Code string }](e.Machine, "pair", "--person", name).Code)
		bintest.Showing(t, a, user, "Paired as")
		return user
	}
	ann, bob := pair("ann", e.Slack), pair("bob", e.Telegram)

	dir := t.TempDir()
	scale, runs := filepath.Join(dir, "scale"), filepath.Join(dir, "runs")
	if err := os.WriteFile(scale+".txt", []byte(`echo "$1" >> "$2"`), 0o600); err != nil {
		t.Fatal(err)
	}
	command := []string{"exec", "--title", "Scale?", "--key", "scale", "--field", "replicas=10", "--", "sh", scale + ".txt", "{replicas}", runs}
	job := e.Start(command...)
	first := job.Stderr.Await(t, `decision on (\w+)`)
	stale := bintest.Offering(t, e.Telegram, bob, "Approve", first)

	slack := e.Slack.Platform.(emulator.FormPlatform)
	press := bintest.PressOn(t, slack, ann, "Edit", first)
	var form emulator.Form
	emulator.Wait(t, slack, "the dialog", func() (open bool) {
		form, open = slack.Form(press)
		return open
	})
	wantParts(t, emulator.WaitToast(t, slack, slack.Fill(ann, form, map[string]string{"replicas": "3"})).Text, "Edited")
	wantParts(t, emulator.WaitToast(t, e.Telegram, e.Telegram.Press(bob, stale, "Approve")).Text, "Nothing changed")

	bintest.PressOn(t, e.Telegram, bob, "Add a note", "10 → 3")
	e.Telegram.Reply(bob, bintest.Showing(t, e.Telegram, bob, "with your note"), "Watch the queue")
	press = bintest.PressOn(t, e.Telegram, bob, "Approve unchanged", "Watch the queue")
	wantParts(t, emulator.WaitToast(t, e.Telegram, press).Text, "1 of 2")
	second := owner.tap("/", "Approve unchanged")

	wantParts(t, job.WantExit(0).Stderr.String(), "bob in Telegram, owner in the inbox", "Note from bob: Watch the queue")
	e.Start(command...).WantExit(0)
	if ran := string(valueOf(os.ReadFile(runs))(t)); ran != "3\n" {
		t.Errorf("it ran with %q", ran)
	}
	wantParts(t, owner.send(http.MethodGet, "/requests/"+first, url.Values{}), "Edited by", second)

	keys, signed := e.SaveInHome("public.json", e.Run("proof", "--keys")), e.SaveInHome("proof.jws", e.Run("proof", second))
	verdict := e.Run("verify", signed, "--keys", keys, "--min-approvers", "2")
	wantParts(t, strings.Join(strings.Fields(verdict), " "), first, `ann in Slack changed replicas from "10" to "3"`, `bob in Telegram ("Watch the queue")`, "passed")
}
