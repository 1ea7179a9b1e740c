package e2e

import (
	"os"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

func TestANewTokenIsAnnouncedEverywhereAndRevokedAfterARestart(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t)
	e.open(e.apps()...)
	showing(t, e.telegram, e.telegram.owner, "in Slack was paired as")
	token := runJSON[struct{ ID, Token string }](e.machine, "token", "create", "--person", "owner")
	for _, a := range e.apps() {
		offering(t, a, a.owner, "Revoke", "An API token was made", token.ID)
	}
	e.server.signal(os.Interrupt)
	e.server.wantExit(0)
	e.open()

	pressOn(t, e.telegram, e.telegram.owner, "Revoke", token.ID)
	for _, a := range e.apps() {
		showing(t, a, a.owner, "Token ended", token.ID)
	}
	e.start("token", "revoke", token.ID).stderr.await(t, "no token with that id")

	e.run("unpair", "--platform", "slack")
	showing(t, e.telegram, e.telegram.owner, "Chat account ended", "in Slack")
}

func TestTheRemoveCommandsStrandNothing(t *testing.T) {
	m, _, tg, owner := paired(t)
	m.run("person", "add", "ann")
	laptop := m.with("GATEWAY_TOKEN=" + m.run("token", "create", "--agent", "laptop", "--owner", "ann"))
	task := laptop.run("task", "start", "Migrate")
	ask := laptop.start("ask", "Deploy?", "--to", "ann,owner", "--quorum", "2")
	showing(t, tg, owner, "Deploy?")

	m.run("person", "remove", "ann")
	ask.stdout.await(t, "ann was removed, so it can get only 1 of the 2 approvals")
	showing(t, tg, owner, "Migrate", task)
	ask = laptop.start("ask", "Drop the old table?", "--task", task)
	emulator.WaitToast(t, tg, pressOn(t, tg, owner, "Approve", "Drop the old table?"))
	ask.wantExit(0)

	m.run("agent", "remove", "laptop")
	showing(t, tg, owner, "Migrate", "its agent was removed")
}
