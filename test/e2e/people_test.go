package e2e

import (
	"os"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

func TestANewTokenIsAnnouncedEverywhereAndRevokedAfterARestart(t *testing.T) {
	t.Parallel()
	e := bintest.NewEverywhere(t)
	e.Open(e.Apps()...)
	bintest.Showing(t, e.Telegram, e.Telegram.Owner, "in Slack was paired as")
	token := bintest.RunJSON[struct{ ID, Token string }](e.Machine, "token", "create", "--person", "owner")
	for _, a := range e.Apps() {
		bintest.Offering(t, a, a.Owner, "Revoke", "An API token was made", token.ID)
	}
	e.Server.Signal(os.Interrupt)
	e.Server.WantExit(0)
	e.Open()

	bintest.PressOn(t, e.Telegram, e.Telegram.Owner, "Revoke", token.ID)
	for _, a := range e.Apps() {
		bintest.Showing(t, a, a.Owner, "Token ended", token.ID)
	}
	e.Start("token", "revoke", token.ID).Stderr.Await(t, "no token with that id")

	e.Run("unpair", "--platform", "slack")
	bintest.Showing(t, e.Telegram, e.Telegram.Owner, "Chat account ended", "in Slack")
}

func TestTheRemoveCommandsStrandNothing(t *testing.T) {
	m, _, tg, owner := bintest.Paired(t)
	m.Run("person", "add", "ann")
	laptop := m.With("GATEWAY_TOKEN=" + m.Run("token", "create", "--agent", "laptop", "--owner", "ann"))
	task := laptop.Run("task", "start", "Migrate")
	ask := laptop.Start("ask", "Deploy?", "--to", "ann,owner", "--quorum", "2")
	bintest.Showing(t, tg, owner, "Deploy?")

	m.Run("person", "remove", "ann")
	ask.Stdout.Await(t, "ann was removed, so it can get only 1 of the 2 approvals")
	bintest.Showing(t, tg, owner, "Migrate", task)
	ask = laptop.Start("ask", "Drop the old table?", "--task", task)
	emulator.WaitToast(t, tg, bintest.PressOn(t, tg, owner, "Approve", "Drop the old table?"))
	ask.WantExit(0)

	m.Run("agent", "remove", "laptop")
	bintest.Showing(t, tg, owner, "Migrate", "its agent was removed")
}
