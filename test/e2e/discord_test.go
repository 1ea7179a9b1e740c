package e2e

import (
	"slices"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/discord"
)

func TestADiscordChannelWorksOnceTheBotsRoleMayPost(t *testing.T) {
	t.Parallel()
	e := bintest.NewEverywhere(t)
	e.Open(e.Discord)
	dc, owner := e.Discord.Platform.(*discord.Server), e.Discord.Owner
	room := emulator.Place{Chat: dc.NewGroup("ops")}
	showing := func(texts ...string) emulator.Message {
		t.Helper()
		return emulator.WaitMessage(t, dc, room.Chat, func(m emulator.Message) bool { return bintest.HoldsAll(m, texts) })
	}
	allow := dc.DenyByRole(discord.SendMessages)
	dc.Deny(room.Chat, discord.AddReactions|discord.ReadMessageHistory)
	wantParts(t, emulator.WaitToast(t, dc, dc.Command(owner, room, "bind ops")).Text, "Send Messages", "Read Message History")
	emulator.Wait(t, dc, "a refused post", func() bool {
		return slices.ContainsFunc(dc.Calls(), func(c emulator.Call) bool { return c.Op == emulator.OpSend && c.Status == 403 })
	})

	asking := e.Start("ask", "--to", "room:ops", "--choice", "staging", "--choice", "production", "Where to?")
	allow()
	question := showing("Where to?")
	if !slices.Equal(question.Notified, []string{owner.ID}) {
		t.Errorf("the card notified %q", question.Notified)
	}
	dc.Say(owner, room, discord.BotRoleMention+" hello")
	showing("not passed on", "not its role")
	dc.Reply(owner, question, "２。")
	asking.WantExit(0).Stdout.Await(t, "production")
}
