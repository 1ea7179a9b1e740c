package bintest

import (
	"slices"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/internal/testkit/emulator/slack"
)

// ChatApp is an emulated platform, and the owner's account on it.
type ChatApp struct {
	emulator.Platform
	Title string
	Owner emulator.User
}

// Everywhere is a machine that is set up for all three platforms.
type Everywhere struct {
	*Machine
	Telegram, Slack, Discord *ChatApp
	Secrets                  []string
	Server                   *Process
	URL                      string
}

// NewEverywhere starts the three emulators, but not the server.
func NewEverywhere(t testing.TB) *Everywhere {
	m, sl, dc := NewMachine(t), slack.New(t), discord.New(t)
	tg := m.WithTelegram()
	m.Env = append(m.Env, "GATEWAY_DELIVERY_PACE=false",
		"SLACK_BOT_TOKEN="+sl.Token(), "SLACK_APP_TOKEN="+sl.AppToken(), "SLACK_API_URL="+sl.URL(),
		"DISCORD_BOT_TOKEN="+dc.Token(), "DISCORD_API_URL="+dc.URL())
	app := func(p emulator.Platform, title string) *ChatApp { return &ChatApp{p, title, p.NewUser("Owner")} }
	return &Everywhere{
		Machine: m, Telegram: app(tg, "Telegram"), Slack: app(sl, "Slack"), Discord: app(dc, "Discord"),
		Secrets: []string{tg.Token(), sl.Token(), sl.AppToken(), dc.Token()},
	}
}

// Apps returns the three platforms.
func (e *Everywhere) Apps() []*ChatApp { return []*ChatApp{e.Telegram, e.Slack, e.Discord} }

// Others returns the other two platforms.
func (e *Everywhere) Others(but *ChatApp) []*ChatApp {
	return slices.DeleteFunc(e.Apps(), func(a *ChatApp) bool { return a == but })
}

// Open starts the server, and pairs the owner on the platforms given.
func (e *Everywhere) Open(apps ...*ChatApp) {
	e.T.Helper()
	e.Server = e.Serve()
	e.URL = e.Server.Stdout.Await(e.T, `listening on (http://[\d.:]+)`)
	for _, a := range apps {
		if dc, ok := a.Platform.(*discord.Server); ok { // which keeps no message for a bot that is away
			emulator.Wait(e.T, dc, "the socket", func() bool { return dc.Stats().Identifies > 0 })
		}
		a.Say(a.Owner, a.Owner.DM, "pair "+RunJSON[struct{ Code string }](e.Machine, "pair").Code)
		Showing(e.T, a, a.Owner, "Paired as")
	}
}
