package telegram

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	agent "github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

func TestOnlyNamingThisBotIsAMention(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	group := emulator.Place{Chat: r.tg.NewGroup("Team")}
	for text, want := range map[string]bool{
		"@gateway_test_bot": true, "ask @Gateway_Test_Bot now": true, "/status@gateway_test_bot": true,
		"/status": false, "ask @other_bot": false, "ask @gateway_test_bot2": false, "lunch?": false,
	} {
		if h, ok := r.hear(func() emulator.Event { return r.tg.Say(r.ann, group, text) }); !ok || h.message.Mention != want {
			t.Errorf("%q arrived as %+v", text, h.message)
		}
	}
	if h, _ := r.hear(func() emulator.Event { return r.forward(r.ann, group, "@gateway_test_bot hi") }); h.message.Mention {
		t.Errorf("forwarded words arrived as %+v", h.message)
	}
}

func TestPromptInAGroupTakesOverNobodysKeyboard(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.tg.SetPrivacy(true)
	r.run()
	prompt := card.Card{Heading: "Why not?", Ref: "rem_1", Input: &card.Input{Placeholder: "Reason"}}
	m := r.send(mediation.Destination{Chat: r.tg.NewGroup("Team")}, prompt)
	if m.AsksForText || !r.send(r.dm, prompt).AsksForText {
		t.Error("a reply should be forced in a private chat only")
	}
	if h, _ := r.hear(func() emulator.Event { return r.tg.Reply(r.ann, m, "No") }); h.message.ReplyRef != "rem_1" {
		t.Errorf("the reply arrived as %+v", h.message)
	}
}

func TestMenuIsFilledAndHoldsUpNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// The adapter has asked who it is by the time of its first poll.
	resume := r.tg.SilencePolls()
	start(t, r.bot, r.in)
	waitForCall := func(method string) {
		emulator.Wait(t, r.tg, method, func() bool {
			return slices.ContainsFunc(r.tg.Calls(), func(c emulator.Call) bool { return c.Method == method && c.Fault == emulator.Hang })
		})
	}
	waitForCall("getUpdates")
	r.tg.Inject(emulator.Fault{Op: emulator.OpOther, Kind: emulator.ServerError, Times: 1})
	release := r.tg.Inject(emulator.Fault{Op: emulator.OpOther, Kind: emulator.Hang})
	resume()
	waitForCall("setMyCommands")
	if _, ok := r.hear(func() emulator.Event { return r.tg.Say(r.ann, r.ann.DM, "hi") }); !ok {
		t.Error("a message was not taken while the menu hung")
	}
	release()
	want := []tgemu.Command{{Command: "help", Description: "Show the commands"}, {Command: "bind", Description: "/bind NAME: Make this chat a room"}}
	emulator.Wait(t, r.tg, "the menu", func() bool { return slices.Equal(r.tg.Commands(), want) })
}

func TestUpgradedGroupIsReportedBothWays(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	old := r.tg.NewBasicGroup("Team")
	m := r.send(mediation.Destination{Chat: old}, approval())
	upgraded, notice := r.tg.Upgrade(r.ann, old)
	emulator.WaitAcked(t, r.tg, notice)
	moved := heard{chat: old, movedTo: upgraded}
	if taken, _, _ := r.in.snapshot(); !reflect.DeepEqual(taken, []heard{moved, moved}) {
		t.Errorf("the Receiver heard %+v", taken)
	}
	_, err := r.bot.Send(t.Context(), mediation.Destination{Chat: old}, approval())
	for _, err := range []error{err, r.bot.Edit(t.Context(), old, m.ID, approval())} {
		if got := wantClass(t, err, mediation.Retry).MovedTo; got != upgraded {
			t.Errorf("the chat moved to %q, want %q", got, upgraded)
		}
	}
}

func TestRoomInPrivacyModeFollowsItsGroupToASupergroup(t *testing.T) {
	t.Parallel()
	for name, noticeIsLost := range map[string]bool{"told by an update": false, "told by a failed send": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.tg.SetPrivacy(true)
			g := gatewaytest.Start(t, []mediation.Adapter{r.bot})
			sees := func(chat, text string) emulator.Message {
				t.Helper()
				return emulator.WaitMessage(t, r.tg, chat, func(m emulator.Message) bool { return strings.Contains(m.Text, text) })
			}
			emulator.Wait(t, r.tg, "a poll", r.tg.Polling)
			r.tg.Command(r.ann, r.ann.DM, "pair "+g.PairingCode(g.Owner))
			sees(r.dm.Chat, "Paired as")
			old := r.tg.NewBasicGroup("Team")
			r.tg.Command(r.ann, emulator.Place{Chat: old}, "bind ops")
			sees(old, "This is now the room")
			pending := g.Ask(agent.NewRequest{Title: "Deploy?", To: []string{"room:ops"}})
			g.Until(pending.ID, func(got agent.Request) bool { return got.Deliveries[0].State == "sent" })

			if noticeIsLost {
				g.Stop()
				r.tg.Subscribe("callback_query")
			}
			upgraded, _ := r.tg.Upgrade(r.ann, old)
			if noticeIsLost {
				g.Restart()
				sees(upgraded, g.Ask(agent.NewRequest{Title: "Migrate?", To: []string{"room:ops"}}).ID)
			}
			r.tg.Press(r.ann, sees(upgraded, pending.ID), "Approve")
			sees(upgraded, "Approved by")
		})
	}
}
