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
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/internal/testkit/emulator/slack"
)

// awaitReadiness asks /readyz until its answer has the status and the text.
func awaitReadiness(e *bintest.Everywhere, status int, text string) (body string) {
	e.T.Helper()
	var got int
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		response, err := http.Get(e.URL + "/readyz")
		if got, body = read(e.T, response, err); got == status && strings.Contains(body, text) {
			return body
		}
	}
	e.T.Fatalf("/readyz answers %d %s, want %d with %q", got, body, status, text)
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

// openInbox logs in by the link that serve printed, and returns a reader of pages.
func openInbox(e *bintest.Everywhere) func(path string) string {
	e.T.Helper()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	link := e.Server.Stdout.Await(e.T, `(http://\S+/login/\S+)\n`)
	response, err := browser.PostForm(link, url.Values{})
	read(e.T, response, err)
	base, _, _ := strings.Cut(link, "/login/")
	return func(path string) string {
		response, err := browser.Get(base + path)
		_, page := read(e.T, response, err)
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
	e := bintest.NewEverywhere(t)
	e.Open(e.Apps()...)
	awaitReadiness(e, http.StatusOK, "")
	page := openInbox(e)
	for _, decider := range e.Apps() {
		title, verdict := "Deploy from "+decider.Title+"?", "Approved by owner in "+decider.Title
		ask := e.Start("ask", title)
		cards := map[*bintest.ChatApp]emulator.Message{}
		for _, a := range e.Apps() {
			cards[a] = bintest.Showing(t, a, a.Owner, title)
		}
		id := bintest.RunJSON[client.Page[client.Request]](e.Machine, "pending").Items[0].ID
		if list := page("/"); !strings.Contains(list, title) || !strings.Contains(list, ":approve:"+id) {
			t.Errorf("the inbox does not offer %q: %s", title, list)
		}

		decider.Press(decider.Owner, cards[decider], "Approve")
		if out := ask.WantExit(0).Stdout.String(); out != verdict+".\n" {
			t.Errorf("ask printed %q", out)
		}
		for a, card := range cards {
			if settled := bintest.Showing(t, a, a.Owner, title, verdict); settled.ID != card.ID || len(settled.Buttons) > 0 {
				t.Errorf("in %s the card is now %+v, want message %s without buttons", a.Title, settled, card.ID)
			}
			if toast := emulator.WaitToast(t, a, a.Press(a.Owner, card, "Deny")); !strings.Contains(toast.Text, verdict) {
				t.Errorf("a late Deny in %s was told %q", a.Title, toast.Text)
			}
		}
		if shown := page("/requests/" + id); !strings.Contains(shown, "in "+decider.Title) || strings.Contains(shown, ":approve:") {
			t.Errorf("the inbox does not show %q: %s", verdict, shown)
		}
	}
	for _, a := range e.Apps() {
		announcement := func(m emulator.Message) bool { return strings.Contains(m.Text, "in your name") }
		if n := len(slices.DeleteFunc(a.Messages(a.Owner.DM.Chat), announcement)); n != 4 {
			t.Errorf("%s has %d messages, want the greeting and three cards", a.Title, n)
		}
	}
	e.Server.Signal(os.Interrupt)
	e.Server.WantExit(0)
	wantNoSecret(t, e.Secrets, e.Server.Stdout.String(), e.Server.Stderr.String())
}

func TestWrongTokenIsNamedAndTheOtherPlatformsWork(t *testing.T) {
	for _, c := range []struct {
		name, variable, cause string
		broken                func(*bintest.Everywhere) *bintest.ChatApp
		spoil                 func(token string) string
	}{
		{"Telegram", "TELEGRAM_BOT_TOKEN", "token was refused", func(e *bintest.Everywhere) *bintest.ChatApp { return e.Telegram }, mistype},
		{"Slack bot", "SLACK_BOT_TOKEN", "the bot token was refused", func(e *bintest.Everywhere) *bintest.ChatApp { return e.Slack }, mistype},
		{"Slack app", "SLACK_APP_TOKEN", "the app token was refused", func(e *bintest.Everywhere) *bintest.ChatApp { return e.Slack }, mistype},
		{"Discord", "DISCORD_BOT_TOKEN", "the bot token was refused", func(e *bintest.Everywhere) *bintest.ChatApp { return e.Discord }, mistype},
		{"Discord, cut short", "DISCORD_BOT_TOKEN", "three parts", func(e *bintest.Everywhere) *bintest.ChatApp { return e.Discord }, func(s string) string { return s[:20] }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			e := bintest.NewEverywhere(t)
			i := slices.IndexFunc(e.Env, func(s string) bool { return strings.HasPrefix(s, c.variable+"=") })
			wrong := c.spoil(strings.TrimPrefix(e.Env[i], c.variable+"="))
			e.Env[i] = c.variable + "=" + wrong
			working := e.Others(c.broken(e))
			e.Open(working...)

			ask := e.Start("ask", "Still there?")
			bintest.Showing(t, working[1], working[1].Owner, "Still there?") // a card that is settled first is never sent
			bintest.PressOn(t, working[0], working[0].Owner, "Approve", "Still there?")
			ask.WantExit(0)
			bintest.Showing(t, working[1], working[1].Owner, "Approved by owner in "+working[0].Title)

			body := awaitReadiness(e, http.StatusServiceUnavailable, c.cause)
			if !strings.Contains(strings.ToLower(body), strings.ToLower(c.broken(e).Title)) {
				t.Errorf("/readyz does not name the platform: %s", body)
			}
			wantNoSecret(t, append(e.Secrets, wrong), body, e.Server.Stdout.String(), e.Server.Stderr.String())
		})
	}
}

func mistype(token string) string { return token + "x" }

// addPlatform runs platform add with the tokens on stdin.
func addPlatform(m *bintest.Machine, platform string, tokens ...string) *bintest.Process {
	cmd := exec.Command(bintest.Binary(), "platform", "add", platform)
	cmd.Stdin = strings.NewReader(strings.Join(tokens, "\n") + "\n")
	return m.Spawn(cmd)
}

// withoutTokens leaves only the API URLs set.
func withoutTokens(e *bintest.Everywhere) *bintest.Everywhere {
	e.Env = slices.DeleteFunc(e.Env, func(s string) bool {
		_, value, _ := strings.Cut(s, "=")
		return slices.Contains(e.Secrets, value)
	})
	return e
}

func wantNothingSaved(e *bintest.Everywhere) {
	e.T.Helper()
	if _, err := os.Stat(filepath.Join(e.Home, "credentials.toml")); err == nil {
		e.T.Error("a wrong token was saved")
	}
}

func TestPlatformAddSlackPrintsAManifestWhoseScopesAreEnough(t *testing.T) {
	t.Parallel()
	e := withoutTokens(bintest.NewEverywhere(t))
	sl := e.Slack.Platform.(*slack.Server)
	swapped := addPlatform(e.Machine, "slack", sl.AppToken(), sl.Token()).WantExit(2)
	swapped.Stderr.Await(t, "nothing was saved: the two tokens are swapped")
	swapped.Stderr.Await(t, `(?s)\ndisplay_information:\n.*command: /gateway\n.*socket_mode_enabled: true\n.*From a manifest`)
	scopes := strings.Fields(strings.ReplaceAll(swapped.Stderr.Await(t, `scopes:\n +bot:\n((?: +- \S+\n)+)`), "- ", ""))

	sl.Grant(slices.Concat(scopes[1:], []string{"connections:write"})...)
	addPlatform(e.Machine, "slack", sl.Token(), sl.AppToken()).WantExit(2).Stderr.Await(t, "lacks the scope "+scopes[0])
	wantNothingSaved(e)

	sl.Grant(append(scopes, "connections:write")...)
	added := addPlatform(e.Machine, "slack", sl.Token(), sl.AppToken()).WantExit(0)
	added.Stdout.Await(t, sl.BotName()+" is ready")
	wantNoSecret(t, e.Secrets, swapped.Stderr.String(), added.Stdout.String(), added.Stderr.String())
	e.Open(e.Slack)
}

func TestPlatformAddDiscordPrintsTheInviteLink(t *testing.T) {
	t.Parallel()
	e := withoutTokens(bintest.NewEverywhere(t))
	dc := e.Discord.Platform.(*discord.Server)
	refused := addPlatform(e.Machine, "discord", mistype(dc.Token())).WantExit(2)
	refused.Stderr.Await(t, "(?s)New Application.*nothing was saved: the bot token was refused")
	wantNothingSaved(e)

	added := addPlatform(e.Machine, "discord", dc.Token()).WantExit(0)
	// Add Reactions, View Channel, Send Messages, Attach Files, Read Message History, and the two for threads.
	want := "https://discord.com/oauth2/authorize?client_id=" + dc.ApplicationID() + "&scope=bot+applications.commands&permissions=309237746752"
	if link := added.Stdout.Await(t, `(?m)^https://\S+$`); link != want {
		t.Errorf("the invite link is %s, want %s", link, want)
	}
	wantNoSecret(t, e.Secrets, refused.Stderr.String(), added.Stdout.String(), added.Stderr.String())
	e.Open(e.Discord)
}
