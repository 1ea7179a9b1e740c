package telegram

import (
	"log/slog"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/testkit/adaptertest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/mediation"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	adaptertest.Run(t, adaptertest.Setup{
		SplitsPastes:   true,
		Connect:        connect,
		LeavesTwins:    true,
		HidesDeletions: true,
		Remove: func(p emulator.Platform, by emulator.User, chat string) func() {
			tg := p.(*tgemu.Server)
			tg.Kick(by, chat)
			return func() { tg.Invite(by, chat) }
		},
		Threads: adaptertest.Threads{
			Allow:  func(p emulator.Platform, chat string) { p.(*tgemu.Server).AllowTopics(chat) },
			Title:  func(p emulator.Platform, at emulator.Place) string { return p.(*tgemu.Server).TopicName(at) },
			Lock:   func(p emulator.Platform, at emulator.Place) { p.(*tgemu.Server).CloseTopic(at) },
			Delete: func(p emulator.Platform, at emulator.Place) { p.(*tgemu.Server).DeleteTopic(at) },
		},
		Outages: []adaptertest.Outage{{
			Name: "a second poller", Cause: "another program is polling",
			Prepare: func(a mediation.Adapter) { a.(*Bot).timing.calm = 200 * time.Millisecond },
			Begin:   func(p emulator.Platform) func() { return p.(*tgemu.Server).SecondPoller(time.Millisecond) },
		}, {
			Name: "a webhook left set", Cause: "a webhook sends this bot's updates to hooks.example.com",
			Begin: func(p emulator.Platform) func() {
				tg := p.(*tgemu.Server)
				tg.SetWebhook("https://hooks.example.com/updates")
				return func() { tg.SetWebhook("") }
			},
		}, {
			Name: "silent polls", Cause: "gone silent",
			Prepare: func(a mediation.Adapter) { a.(*Bot).timing.longPoll, a.(*Bot).timing.reply = time.Second, time.Second },
			Begin:   func(p emulator.Platform) func() { return p.(*tgemu.Server).SilencePolls() },
		}},
	})
}

func connect(t *testing.T, log *slog.Logger) (emulator.Platform, mediation.Adapter) {
	t.Helper()
	tg := tgemu.New(t)
	// An earlier program has turned presses off, so every tap shows that they are asked for.
	tg.Subscribe("message")
	b, err := New(Config{Token: tg.Token(), APIURL: tg.URL(), Logger: log})
	if err != nil {
		t.Fatal(err)
	}
	quick := backoff.Curve{First: 10 * time.Millisecond, Max: 100 * time.Millisecond}
	b.timing.reconnect, b.timing.recommit = quick, quick
	return tg, b
}
