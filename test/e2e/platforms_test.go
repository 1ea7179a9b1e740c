package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/internal/testkit/emulator/slack"
)

// chatApp is an emulated platform, and the owner's account on it.
type chatApp struct {
	emulator.Platform
	title string
	owner emulator.User
}

// everywhere is a machine that is set up for all three platforms.
type everywhere struct {
	*machine
	telegram, slack, discord *chatApp
	secrets                  []string
	server                   *process
	url                      string
}

func newEverywhere(t testing.TB) *everywhere {
	m, sl, dc := newMachine(t), slack.New(t), discord.New(t)
	tg := m.withTelegram()
	m.env = append(m.env, "GATEWAY_DELIVERY_PACE=false",
		"SLACK_BOT_TOKEN="+sl.Token(), "SLACK_APP_TOKEN="+sl.AppToken(), "SLACK_API_URL="+sl.URL(),
		"DISCORD_BOT_TOKEN="+dc.Token(), "DISCORD_API_URL="+dc.URL())
	app := func(p emulator.Platform, title string) *chatApp { return &chatApp{p, title, p.NewUser("Owner")} }
	return &everywhere{
		machine: m, telegram: app(tg, "Telegram"), slack: app(sl, "Slack"), discord: app(dc, "Discord"),
		secrets: []string{tg.Token(), sl.Token(), sl.AppToken(), dc.Token()},
	}
}

func (e *everywhere) apps() []*chatApp { return []*chatApp{e.telegram, e.slack, e.discord} }

func (e *everywhere) others(but *chatApp) []*chatApp {
	return slices.DeleteFunc(e.apps(), func(a *chatApp) bool { return a == but })
}

// open starts the server, and pairs the owner on the platforms given.
func (e *everywhere) open(apps ...*chatApp) {
	e.t.Helper()
	e.server = e.serve()
	e.url = e.server.stdout.await(e.t, `listening on (http://[\d.:]+)`)
	for _, a := range apps {
		if dc, ok := a.Platform.(*discord.Server); ok { // which keeps no message for a bot that is away
			emulator.Wait(e.t, dc, "the socket", func() bool { return dc.Stats().Identifies > 0 })
		}
		a.Say(a.owner, a.owner.DM, "pair "+runJSON[struct{ Code string }](e.machine, "pair").Code)
		showing(e.t, a, a.owner, "Paired as")
	}
}

// readiness asks /readyz until its answer has the status and the text.
func (e *everywhere) readiness(status int, text string) (body string) {
	e.t.Helper()
	var got int
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		response, err := http.Get(e.url + "/readyz")
		if got, body = read(e.t, response, err); got == status && strings.Contains(body, text) {
			return body
		}
	}
	e.t.Fatalf("/readyz answers %d %s, want %d with %q", got, body, status, text)
	return ""
}

func read(t testing.TB, response *http.Response, err error) (status int, body string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(data)
}

// inbox logs in by the link that serve printed, and returns a reader of pages.
func (e *everywhere) inbox() func(path string) string {
	e.t.Helper()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	link := e.server.stdout.await(e.t, `(http://\S+/login/\S+)\n`)
	response, err := browser.PostForm(link, url.Values{})
	read(e.t, response, err)
	base, _, _ := strings.Cut(link, "/login/")
	return func(path string) string {
		response, err := browser.Get(base + path)
		_, page := read(e.t, response, err)
		return page
	}
}

func wantNoSecret(t testing.TB, secrets []string, outputs ...string) {
	t.Helper()
	for _, text := range outputs {
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
			t.Errorf("a token is in: %s", text)
		}
	}
}

func TestTapOnAnyPlatformSettlesEveryCopy(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t)
	e.open(e.apps()...)
	e.readiness(http.StatusOK, "")
	page := e.inbox()
	for _, decider := range e.apps() {
		title, verdict := "Deploy from "+decider.title+"?", "Approved by owner in "+decider.title
		ask := e.start("ask", title)
		cards := map[*chatApp]emulator.Message{}
		for _, a := range e.apps() {
			cards[a] = showing(t, a, a.owner, title)
		}
		id := runJSON[client.Page[client.Request]](e.machine, "pending").Items[0].ID
		if list := page("/"); !strings.Contains(list, title) || !strings.Contains(list, ":approve:"+id) {
			t.Errorf("the inbox does not offer %q: %s", title, list)
		}

		decider.Press(decider.owner, cards[decider], "Approve")
		if out := ask.wantExit(0).stdout.String(); out != verdict+".\n" {
			t.Errorf("ask printed %q", out)
		}
		for a, card := range cards {
			if settled := showing(t, a, a.owner, title, verdict); settled.ID != card.ID || len(settled.Buttons) > 0 {
				t.Errorf("in %s the card is now %+v, want message %s without buttons", a.title, settled, card.ID)
			}
			if toast := emulator.WaitToast(t, a, a.Press(a.owner, card, "Deny")); !strings.Contains(toast.Text, verdict) {
				t.Errorf("a late Deny in %s was told %q", a.title, toast.Text)
			}
		}
		if shown := page("/requests/" + id); !strings.Contains(shown, "in "+decider.title) || strings.Contains(shown, ":approve:") {
			t.Errorf("the inbox does not show %q: %s", verdict, shown)
		}
	}
	for _, a := range e.apps() {
		announcement := func(m emulator.Message) bool { return strings.Contains(m.Text, "in your name") }
		if n := len(slices.DeleteFunc(a.Messages(a.owner.DM.Chat), announcement)); n != 4 {
			t.Errorf("%s has %d messages, want the greeting and three cards", a.title, n)
		}
	}
	e.server.signal(os.Interrupt)
	e.server.wantExit(0)
	wantNoSecret(t, e.secrets, e.server.stdout.String(), e.server.stderr.String())
}

func TestWrongTokenIsNamedAndTheOtherPlatformsWork(t *testing.T) {
	for _, c := range []struct {
		name, variable, cause string
		broken                func(*everywhere) *chatApp
		spoil                 func(token string) string
	}{
		{"Telegram", "TELEGRAM_BOT_TOKEN", "token was refused", func(e *everywhere) *chatApp { return e.telegram }, mistype},
		{"Slack bot", "SLACK_BOT_TOKEN", "the bot token was refused", func(e *everywhere) *chatApp { return e.slack }, mistype},
		{"Slack app", "SLACK_APP_TOKEN", "the app token was refused", func(e *everywhere) *chatApp { return e.slack }, mistype},
		{"Discord", "DISCORD_BOT_TOKEN", "the bot token was refused", func(e *everywhere) *chatApp { return e.discord }, mistype},
		{"Discord, cut short", "DISCORD_BOT_TOKEN", "three parts", func(e *everywhere) *chatApp { return e.discord }, func(s string) string { return s[:20] }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			e := newEverywhere(t)
			i := slices.IndexFunc(e.env, func(s string) bool { return strings.HasPrefix(s, c.variable+"=") })
			wrong := c.spoil(strings.TrimPrefix(e.env[i], c.variable+"="))
			e.env[i] = c.variable + "=" + wrong
			working := e.others(c.broken(e))
			e.open(working...)

			ask := e.start("ask", "Still there?")
			showing(t, working[1], working[1].owner, "Still there?") // a card that is settled first is never sent
			pressOn(t, working[0], working[0].owner, "Approve", "Still there?")
			ask.wantExit(0)
			showing(t, working[1], working[1].owner, "Approved by owner in "+working[0].title)

			body := e.readiness(http.StatusServiceUnavailable, c.cause)
			if !strings.Contains(strings.ToLower(body), strings.ToLower(c.broken(e).title)) {
				t.Errorf("/readyz does not name the platform: %s", body)
			}
			wantNoSecret(t, append(e.secrets, wrong), body, e.server.stdout.String(), e.server.stderr.String())
		})
	}
}

func mistype(token string) string { return token + "x" }

// add runs platform add with the tokens on stdin.
func (m *machine) add(platform string, tokens ...string) *process {
	cmd := exec.Command(binary, "platform", "add", platform)
	cmd.Stdin = strings.NewReader(strings.Join(tokens, "\n") + "\n")
	return m.spawn(cmd)
}

// withoutTokens leaves only the API URLs set.
func (e *everywhere) withoutTokens() *everywhere {
	e.env = slices.DeleteFunc(e.env, func(s string) bool {
		_, value, _ := strings.Cut(s, "=")
		return slices.Contains(e.secrets, value)
	})
	return e
}

func (e *everywhere) wantNothingSaved() {
	e.t.Helper()
	if _, err := os.Stat(filepath.Join(e.home, "credentials.toml")); err == nil {
		e.t.Error("a wrong token was saved")
	}
}

func TestPlatformAddSlackPrintsAManifestWhoseScopesAreEnough(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t).withoutTokens()
	sl := e.slack.Platform.(*slack.Server)
	swapped := e.add("slack", sl.AppToken(), sl.Token()).wantExit(2)
	swapped.stderr.await(t, "nothing was saved: the two tokens are swapped")
	swapped.stderr.await(t, `(?s)\ndisplay_information:\n.*command: /gateway\n.*socket_mode_enabled: true\n.*From a manifest`)
	scopes := strings.Fields(strings.ReplaceAll(swapped.stderr.await(t, `scopes:\n +bot:\n((?: +- \S+\n)+)`), "- ", ""))

	sl.Grant(slices.Concat(scopes[1:], []string{"connections:write"})...)
	e.add("slack", sl.Token(), sl.AppToken()).wantExit(2).stderr.await(t, "lacks the scope "+scopes[0])
	e.wantNothingSaved()

	sl.Grant(append(scopes, "connections:write")...)
	added := e.add("slack", sl.Token(), sl.AppToken()).wantExit(0)
	added.stdout.await(t, sl.BotName()+" is ready")
	wantNoSecret(t, e.secrets, swapped.stderr.String(), added.stdout.String(), added.stderr.String())
	e.open(e.slack)
}

func TestPlatformAddDiscordPrintsTheInviteLink(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t).withoutTokens()
	dc := e.discord.Platform.(*discord.Server)
	refused := e.add("discord", mistype(dc.Token())).wantExit(2)
	refused.stderr.await(t, "(?s)New Application.*nothing was saved: the bot token was refused")
	e.wantNothingSaved()

	added := e.add("discord", dc.Token()).wantExit(0)
	// View Channel, Send Messages, Attach Files, Read Message History, Send Messages in Threads.
	want := "https://discord.com/oauth2/authorize?client_id=" + dc.ApplicationID() + "&scope=bot+applications.commands&permissions=309237746688"
	if link := added.stdout.await(t, `(?m)^https://\S+$`); link != want {
		t.Errorf("the invite link is %s, want %s", link, want)
	}
	wantNoSecret(t, e.secrets, refused.stderr.String(), added.stdout.String(), added.stderr.String())
	e.open(e.discord)
}

// agent asks without the cost of starting a process.
func (e *everywhere) agent() func() (id string) {
	c := &client.Client{URL: e.url, Token: e.run("token", "create", "--agent", "bench")}
	return func() string {
		r, err := c.Create(e.t.Context(), client.NewRequest{Title: "Deploy api to production?"}, "")
		if err != nil {
			e.t.Fatal(err)
		}
		return r.ID
	}
}

// BenchmarkBurstOfPresses approves 200 cards at once. It times from the first press
// until all are acknowledged, which no single acknowledgement can have exceeded.
func BenchmarkBurstOfPresses(b *testing.B) {
	const presses, deadline = 200, 3 * time.Second
	for i, title := range []string{"Slack", "Discord"} {
		b.Run(title, func(b *testing.B) {
			e := newEverywhere(b)
			a := e.others(e.telegram)[i]
			e.open(a)
			ask := e.agent()
			var slowest time.Duration
			for b.Loop() {
				cards, events := make([]emulator.Message, presses), make([]emulator.Event, presses)
				for i := range cards {
					cards[i] = showing(b, a, a.owner, ask())
				}
				start := time.Now()
				for i, card := range cards {
					events[i] = a.Press(a.owner, card, "Approve")
				}
				for _, press := range events {
					emulator.WaitAcked(b, a, press)
				}
				slowest = max(slowest, time.Since(start))
				for _, press := range events {
					if toast := emulator.WaitToast(b, a, press); !strings.Contains(toast.Text, "Approved by") {
						b.Fatalf("a press was told %q", toast.Text)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ack-ms")
			b.ReportMetric(slowest.Seconds()/deadline.Seconds(), "slowest/deadline")
		})
	}
}

// BenchmarkOnePlatformHangs times a request until its card is on two platforms,
// while the third answers no send and while it does. The two alternate in rounds,
// so that cards pile up behind the hung call.
func BenchmarkOnePlatformHangs(b *testing.B) {
	const round = 10
	for i, title := range []string{"Telegram", "Slack", "Discord"} {
		b.Run(title, func(b *testing.B) {
			e := newEverywhere(b)
			third := e.apps()[i]
			e.open(e.apps()...)
			ask, others := e.agent(), e.others(third)
			deliver := func(times *samples) (last string) {
				for range round {
					times.time(func() {
						last = ask()
						for _, a := range others {
							showing(b, a, a.owner, last)
						}
					})
				}
				return last
			}
			var hanging, healthy samples
			for b.Loop() {
				release := third.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang})
				before := len(third.Messages(third.owner.DM.Chat))
				last := deliver(&hanging)
				if len(third.Messages(third.owner.DM.Chat)) != before {
					b.Fatalf("%s did not hang", title)
				}
				release()
				showing(b, third, third.owner, last)
				showing(b, third, third.owner, deliver(&healthy))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(hanging.medianMicros(), "hanging-µs")
			b.ReportMetric(healthy.medianMicros(), "healthy-µs")
			b.ReportMetric(hanging.medianMicros()/healthy.medianMicros(), "hanging/healthy")
		})
	}
}
