package discord

import (
	"log/slog"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/testkit/adaptertest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	dcemu "github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/mediation"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	adaptertest.Run(t, adaptertest.Setup{
		Connect: func(t *testing.T, log *slog.Logger) (emulator.Platform, mediation.Adapter) { return connect(t, log) },
		Remove:  func(p emulator.Platform, _ emulator.User, _ string) func() { return p.(*dcemu.Server).Kick() },

		DropsPresses:       true,
		KeepsAnswers:       true,
		LacksDirectThreads: true,
		Threads: adaptertest.Threads{
			Allow:  func(p emulator.Platform, chat string) { p.(*dcemu.Server).AllowThreads(chat) },
			Reveal: func(p emulator.Platform) { p.(*dcemu.Server).EnableMessageContent() },
			Title:  func(p emulator.Platform, at emulator.Place) string { return p.(*dcemu.Server).ThreadName(at) },
			Lock:   func(p emulator.Platform, at emulator.Place) { p.(*dcemu.Server).Archive(at, true) },
			Delete: func(p emulator.Platform, at emulator.Place) { p.(*dcemu.Server).DeleteChannel(at) },
		},
		Outages: []adaptertest.Outage{{
			Name: "an endpoint left set", Cause: "an Interactions Endpoint URL sends this bot's taps to hooks.example.com",
			Prepare: func(a mediation.Adapter) { a.(*Bot).timing.recheck = 50 * time.Millisecond },
			Begin: func(p emulator.Platform) func() {
				dc := p.(*dcemu.Server)
				dc.SetInteractionsEndpoint("https://hooks.example.com/interactions")
				return func() { dc.SetInteractionsEndpoint("") }
			},
		}, {
			Name: "a silent socket", Cause: "gone silent",
			Prepare: func(a mediation.Adapter) { a.(*Bot).timing.reply = time.Second },
			Begin:   func(p emulator.Platform) func() { return p.(*dcemu.Server).Silence() },
		}},
	})
}

func FuzzCard(f *testing.F) { adaptertest.FuzzCard(f, connect) }

// connect lifts the three seconds that an interaction has, which a busy machine can miss.
func connect(t testing.TB, log *slog.Logger) (*dcemu.Server, *Bot) {
	t.Helper()
	dc := dcemu.New(t)
	dc.SetHeartbeat(time.Second)
	dc.SetDeadline(time.Minute)
	b, err := New(Config{Token: dc.Token(), APIURL: dc.URL(), Logger: log})
	if err != nil {
		t.Fatal(err)
	}
	quick := backoff.Curve{First: 10 * time.Millisecond, Max: 100 * time.Millisecond}
	b.timing.reconnect, b.timing.recommit = quick, quick
	b.timing.commit = time.Minute
	return dc, b
}
