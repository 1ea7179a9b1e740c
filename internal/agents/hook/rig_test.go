package hook

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	chat "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
)

// patience only ends a test that would otherwise hang.
const patience = 45 * time.Second

const shell = `"tool_name":"Bash","tool_input":{"command":"make deploy","description":"Ship it"}`

// names are a host's names for the events that all hosts have.
type names struct{ prompt, before, after, stop, lastMessage string }

var hosts = map[*coding.Agent]names{
	coding.ClaudeCode: {"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "last_assistant_message"},
	coding.Codex:      {"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "last_assistant_message"},
	coding.Gemini:     {"BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "prompt_response"},
}

// rig is one conversation of a host, a real gateway, and its owner in a chat.
type rig struct {
	*gatewaytest.Gateway
	names
	t       testing.TB
	options Options
	link    agents.Link
	// settings hold from the gateway's next start.
	settings *server.Options
	env      map[string]string
	dir      string
	owner    *client.Client
	chat     *chat.Server
	user     emulator.User
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newRig(t testing.TB, host *coding.Agent, rules ...rule.Rule) *rig {
	t.Helper()
	g := &rig{t: t, names: hosts[host], dir: t.TempDir(), env: map[string]string{}, chat: chat.New(t)}
	bot := must(telegram.New(telegram.Config{Token: g.chat.Token(), APIURL: g.chat.URL()}))(t)
	g.Gateway = gatewaytest.Start(t, []mediation.Adapter{bot}, func(o *server.Options) {
		for _, r := range rules {
			r.Workspace = "default"
			o.Config.Rules = append(o.Config.Rules, r)
		}
		g.settings = o
	})
	places := protect.Places{Home: g.Home, Program: "/usr/bin/gateway", Environ: []string{"HOME=" + t.TempDir()}}
	g.owner, g.link, g.user = g.As(g.Owner), agents.Link{Client: g.Agent, Folder: t.TempDir()}, g.chat.NewUser("Owner")
	g.chat.Say(g.user, g.user.DM, "/start "+g.PairingCode(g.Owner))
	g.showing("Paired as")
	g.options = Options{
		Agent: host, Grace: time.Hour, Deadline: DefaultDeadline, Timeout: patience,
		Link: func() (agents.Link, error) { return g.link, nil }, Getenv: func(name string) string { return g.env[name] },
		Places: func() (protect.Places, error) { return places, nil },
	}
	return g
}

// begin returns a conversation that has had its first prompt.
func begin(t *testing.T, host *coding.Agent, rules ...rule.Rule) *rig {
	t.Helper()
	t.Parallel()
	g := newRig(t, host, rules...)
	g.want(g.fire(g.prompt, `"prompt":"Fix the build"`), "{}")
	return g
}

func each(t *testing.T, test func(*testing.T, *rig), which ...*coding.Agent) {
	t.Parallel()
	for _, host := range which {
		t.Run(host.Name, func(t *testing.T) { test(t, begin(t, host)) })
	}
}

// eachUnder runs a test for every host, with the rules in force.
func eachUnder(t *testing.T, rules rule.List, test func(*testing.T, *rig)) {
	t.Parallel()
	for _, host := range all {
		t.Run(host.Name, func(t *testing.T) { test(t, begin(t, host, rules...)) })
	}
}

func (g *rig) event(name, fields string) string {
	return fmt.Sprintf(`{"session_id":"s1","transcript_path":null,"cwd":%q,"hook_event_name":%q,%s}`, g.dir, name, fields)
}

func (g *rig) run(ctx context.Context, stdin io.Reader) (string, error) {
	var stdout bytes.Buffer
	err := Run(ctx, g.options, stdin, &stdout)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// start runs a hook, and returns a function that waits for its answer.
func (g *rig) start(name, fields string) (answer func() string) {
	ctx, cancel := context.WithTimeout(g.t.Context(), patience)
	var out string
	done := make(chan struct{})
	go func() {
		defer close(done)
		var err error
		if out, err = g.run(ctx, strings.NewReader(g.event(name, fields))); err != nil {
			g.t.Logf("%s: %v", name, err)
		}
	}()
	g.t.Cleanup(func() { cancel(); <-done })
	return func() string {
		g.t.Helper()
		if <-done; ctx.Err() != nil {
			g.t.Fatalf("%s did not end by itself", name)
		}
		return out
	}
}

func (g *rig) fire(name, fields string) string {
	g.t.Helper()
	return g.start(name, fields)()
}

func (g *rig) said(text string) string { return fmt.Sprintf("%q:%q", g.lastMessage, text) }

func (g *rig) want(got, want string) {
	g.t.Helper()
	if got != want {
		g.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func (g *rig) task() client.Task {
	g.t.Helper()
	return must(g.Agent.GetTask(g.t.Context(), g.link.TaskOf("s1")))(g.t)
}

func (g *rig) setAway(away bool) { must(g.owner.SetAway(g.t.Context(), away))(g.t) }

func (g *rig) send(text string) {
	must(g.owner.Send(g.t.Context(), g.task().ID, client.NewMessage{Text: text}, ""))(g.t)
}

func (g *rig) unread() int {
	return len(must(g.Agent.Mailbox(g.t.Context(), g.task().ID, 0))(g.t).Items)
}

func (g *rig) requests(state client.State) []client.Request {
	return must(g.Agent.List(g.t.Context(), state, ""))(g.t).Items
}

// pending waits until hooks have asked n times and noted that, and returns the newest request.
func (g *rig) pending(n int) client.Request {
	g.t.Helper()
	c := call{folder: g.link.Conversation("s1")}
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		open, noted := g.requests(client.Pending), 0
		for _, a := range c.allNotes() {
			if g.Get(a.Request).State == client.Pending {
				noted++
			}
		}
		if len(open) == n && (noted == n || open[0].Kind == "questions") {
			return open[0]
		}
	}
	g.t.Fatalf("there are not %d pending requests", n)
	return client.Request{}
}

func (g *rig) decide(r client.Request, d client.NewDecision) {
	g.t.Helper()
	must(g.owner.Decide(g.t.Context(), r.ID, d))(g.t)
}

func (g *rig) showing(texts ...string) emulator.Message {
	g.t.Helper()
	return emulator.WaitMessage(g.t, g.chat, g.user.DM.Chat, func(m emulator.Message) bool {
		for _, text := range texts {
			if !strings.Contains(m.Text, text) {
				return false
			}
		}
		return true
	})
}

// wantNoBuzz checks all that was sent before a marker, but for the greeting.
func (g *rig) wantNoBuzz() {
	g.t.Helper()
	must(g.Agent.Notify(g.t.Context(), client.NewNotification{Text: "marker"}, ""))(g.t)
	marker := g.showing("marker")
	for _, m := range g.chat.Messages(g.user.DM.Chat)[1:] {
		if !m.Silent && m.ID != marker.ID {
			g.t.Errorf("the person was notified of %q", m.Text)
		}
	}
}
