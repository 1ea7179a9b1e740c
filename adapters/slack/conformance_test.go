package slack

import (
	"log/slog"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/testkit/adaptertest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	slackemu "github.com/gateway/gateway/internal/testkit/emulator/slack"
	"github.com/gateway/gateway/mediation"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	adaptertest.Run(t, adaptertest.Setup{
		SplitsPastes: true,
		Connect:      func(t *testing.T, log *slog.Logger) (emulator.Platform, mediation.Adapter) { return connect(t, log) },
		Remove: func(p emulator.Platform, _ emulator.User, chat string) func() {
			workspace := p.(*slackemu.Server)
			workspace.Kick(chat)
			return func() { workspace.Invite(chat) }
		},
		DropsPresses: true,
		KeepsAnswers: true,
		Threads: adaptertest.Threads{
			Lock: func(p emulator.Platform, at emulator.Place) { p.(*slackemu.Server).LockThread(at) },
		},
		Outages: []adaptertest.Outage{{
			Name: "a silent socket", Cause: "gone silent",
			Prepare: func(a mediation.Adapter) {
				a.(*Bot).timing.ping, a.(*Bot).timing.reply = 50*time.Millisecond, 2*time.Second
			},
			Begin: func(p emulator.Platform) func() { return p.(*slackemu.Server).Silence() },
		}, {
			Name: "a scope taken away", Cause: "lacks the scope files:write",
			Begin: func(p emulator.Platform) func() {
				workspace := p.(*slackemu.Server)
				workspace.Grant(allScopesBut("files:write")...)
				workspace.Disconnect("refresh_requested")
				return func() { workspace.Grant(allScopesBut("")...) }
			},
		}},
	})
}

func FuzzCard(f *testing.F) { adaptertest.FuzzCard(f, connect) }

// connect lifts the three seconds that a press has, which a busy machine can miss.
func connect(t testing.TB, log *slog.Logger) (*slackemu.Server, *Bot) {
	t.Helper()
	workspace := slackemu.New(t)
	b := newBot(t, Config{BotToken: workspace.Token(), AppToken: workspace.AppToken(), APIURL: workspace.URL(), Logger: log})
	b.timing.ack = time.Minute
	workspace.SetDeadline(time.Minute)
	return workspace, b
}

// newBot never leaves the API URL to its default.
func newBot(t testing.TB, cfg Config) *Bot {
	t.Helper()
	b, err := New(cfg)
	if err != nil || cfg.APIURL == "" {
		t.Fatalf("no bot for %q: %v", cfg.APIURL, err)
	}
	quick := backoff.Curve{First: 10 * time.Millisecond, Max: 100 * time.Millisecond}
	b.timing.reconnect, b.timing.recommit = quick, quick
	return b
}

func allScopesBut(missing string) (granted []string) {
	for _, scope := range append(scopes(), "connections:write") {
		if scope != missing {
			granted = append(granted, scope)
		}
	}
	return granted
}
