//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

// guardRig has a guard between a client and a tool that appends a line to a marker. All that the guard
// says to the gateway passes a proxy, so that either can be killed just before or after any step.
type guardRig struct {
	t       *testing.T
	m       *bintest.Machine
	tg      *telegram.Server
	user    emulator.User
	server  *bintest.Process
	markers string
	tool    string

	mu    sync.Mutex
	traps map[string]func()
}

func newGuardRig(t *testing.T, rules string) *guardRig {
	t.Parallel()
	r := &guardRig{t: t, markers: t.TempDir(), traps: map[string]func(){}}
	r.m = bintest.NewMachine(t).With("GATEWAY_DELIVERY_PACE=false", "GATEWAY_RUNS_SILENCE=2s")
	r.tg = r.m.WithTelegram()
	r.m.SaveRules(rules)
	r.server = r.m.Serve()
	r.user = bintest.PairOwner(t, r.server, r.tg)

	shop := sdk.NewServer(&sdk.Implementation{Name: "shop", Version: "1"}, nil)
	shop.AddTool(&sdk.Tool{Name: "mark", InputSchema: json.RawMessage(`{"type":"object"}`)}, r.mark)
	tool := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return shop }, nil))
	t.Cleanup(tool.Close)
	r.tool = tool.URL
	return r
}

func (r *guardRig) mark(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	var input struct{ Name string }
	if err := json.Unmarshal(req.Params.Arguments, &input); err != nil {
		return nil, err
	}
	r.pass("before tool")
	file, err := os.OpenFile(filepath.Join(r.markers, input.Name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, err = file.WriteString("ran\n")
	r.pass("after tool")
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "marked"}}}, err
}

func (r *guardRig) lines(name string) int {
	marker, _ := os.ReadFile(filepath.Join(r.markers, name))
	return strings.Count(string(marker), "\n")
}

// pass springs the step's trap, and reports whether there was one.
func (r *guardRig) pass(step string) bool {
	r.mu.Lock()
	trap := r.traps[step]
	delete(r.traps, step)
	r.mu.Unlock()
	if trap != nil {
		trap()
	}
	return trap != nil
}

func (r *guardRig) proxy() string {
	direct := &httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			info, _ := config.Running(r.m.Home)
			target, _ := url.Parse(info.URL)
			p.SetURL(target)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		step := filepath.Base(req.URL.Path)
		switch {
		case req.Method == http.MethodGet:
			step = "wait"
		case req.URL.RawQuery != "":
			step = "heartbeat"
		}
		if r.pass("before " + step) {
			panic(http.ErrAbortHandler)
		}
		answer := httptest.NewRecorder()
		direct.ServeHTTP(answer, req)
		if r.pass("after " + step) {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(answer.Code)
		_, _ = io.Copy(w, answer.Body)
	}))
	r.t.Cleanup(proxy.Close)
	return proxy.URL
}

// guarded is a client of a guard's process.
type guarded struct {
	*sdk.ClientSession
	process *os.Process
}

func (r *guardRig) startGuard(m *bintest.Machine, wait string) guarded {
	cmd := exec.Command(bintest.Binary(), "guard", "--name", "shop", "--wait", wait, "--url", r.tool)
	cmd.Env = m.Env
	c := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	session := valueOf(c.Connect(r.t.Context(), &sdk.CommandTransport{Command: cmd}, nil))(r.t)
	r.t.Cleanup(func() { _ = session.Close() })
	return guarded{session, cmd.Process}
}

// mark returns the text of the result, or "" if there was none.
func (g guarded) mark(ctx context.Context, name string) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	result, err := g.CallTool(ctx, &sdk.CallToolParams{Name: "mark", Arguments: map[string]string{"name": name}})
	if err != nil {
		return ""
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func TestGuardedCallRunsAtMostOnceWhoeverIsKilledWhen(t *testing.T) {
	// What the caller hears in the end, if it is the guard that is killed at the step.
	steps := []struct {
		name, heard string
		lines       int
	}{
		{"before requests", "marked", 1}, {"after requests", "marked", 1},
		{"before wait", "marked", 1}, {"after wait", "marked", 1},
		{"before claim", "marked", 1}, {"after claim", "unknown", 0},
		{"before tool", "unknown", 1}, {"after tool", "unknown", 1},
		{"before outcome", "unknown", 1}, {"after outcome", "already ran", 1},
		{"before key", "marked", 1}, {"after key", "marked", 1},
	}
	for _, victim := range []string{"guard", "gateway"} {
		t.Run(victim, func(t *testing.T) {
			// A rule allows it, so that nothing but the guard stands in the way of a second run.
			r := newGuardRig(t, allowGuarded+`when = '!(input.name contains "wait")'`+"\n")
			m := r.m.With("GATEWAY_URL="+r.proxy(), "GATEWAY_TOKEN="+r.m.Run("token", "create", "--agent", "shopper"))
			for _, step := range steps {
				g, shown, killed := r.startGuard(m, "1m"), make(chan struct{}), make(chan struct{})
				asks := strings.HasSuffix(step.name, "wait")
				r.mu.Lock()
				r.traps[step.name] = func() {
					defer close(killed)
					if asks {
						<-shown // a card that is cut off on its way takes long to be sent again
					}
					if victim == "guard" {
						_ = g.process.Kill()
					} else {
						r.server.Kill()
					}
				}
				r.mu.Unlock()
				answer := make(chan string, 1)
				go func() { answer <- g.mark(t.Context(), step.name) }()
				if asks {
					func() {
						defer close(shown)
						bintest.PressOn(t, r.tg, r.user, "Approve", step.name)
					}()
				}
				bintest.AwaitClosed(t, step.name, killed)
				if victim == "gateway" {
					r.server = r.m.Serve()
				}
				heard := <-answer
				if victim == "guard" {
					g = r.startGuard(m, "1m")
				}
				for attempt := 0; attempt < 3 && (heard == "" || strings.HasPrefix(heard, "Not run")); attempt++ {
					heard = g.mark(t.Context(), step.name)
					if strings.Contains(heard, "has not decided") {
						t.Fatalf("%s: the approval was lost", step.name)
					}
				}
				if victim == "gateway" {
					step.heard, step.lines = "marked", 1
				}
				if step.heard == "unknown" {
					bintest.Offering(t, r.tg, r.user, "Recover", "Outcome unknown", step.name)
					heard = g.mark(t.Context(), step.name)
				}
				if lines := r.lines(step.name); !strings.Contains(heard, step.heard) || lines != step.lines {
					t.Errorf("%s: the marker has %d lines, and the caller heard %q", step.name, lines, heard)
				}
				_ = g.Close()
			}
		})
	}
}

func TestTwoGuardsRaceForOneApproval(t *testing.T) {
	r := newGuardRig(t, "")
	first, second := r.startGuard(r.m, "1m"), r.startGuard(r.m, "1ms")
	answer := make(chan string, 1)
	go func() { answer <- first.mark(t.Context(), "race") }()
	card := bintest.Offering(t, r.tg, r.user, "Approve", "race")
	wantParts(t, second.mark(t.Context(), "race"), "has not decided")
	if cards := countCards(r.tg, r.user, "Approve"); cards != 1 {
		t.Errorf("there are %d cards", cards)
	}
	r.tg.Press(r.user, card, "Approve")
	heard := second.mark(t.Context(), "race") + <-answer
	if strings.Count(heard, "marked") != 1 || r.lines("race") != 1 {
		t.Errorf("the marker has %d lines, and the callers heard %q", r.lines("race"), heard)
	}
}

func TestHookedCallOfAGuardedToolRaisesOneCard(t *testing.T) {
	r := newGuardRig(t, "[[rules]]\nname = 'shop'\ntool = 'mcp__shop__*'\nto = ['owner']\n")
	g := r.startGuard(r.m, "1ms")
	hook := func(event, name string) *bintest.Process {
		const input = `{"session_id":"s1","cwd":%q,"hook_event_name":%q,"tool_name":"mcp__shop__mark","tool_input":{"name":%q}}`
		cmd := exec.Command(bintest.Binary(), "hook", "claude-code")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(input, r.markers, event, name))
		return r.m.Spawn(cmd)
	}
	allowed := func(name string) {
		before := hook("PreToolUse", name)
		bintest.PressOn(t, r.tg, r.user, "Approve", name)
		wantParts(t, before.WantExit(0).Stdout.String(), `"allow"`)
	}
	allowed("first")
	wantParts(t, g.mark(t.Context(), "first"), "marked")
	hook("PostToolUse", "first").WantExit(0)
	bintest.Showing(t, r.tg, r.user, "Done", "first")
	if requests := strings.Count(r.m.Run("audit", "export"), `"request.created"`); requests != 1 {
		t.Errorf("there are %d requests", requests)
	}

	// A running guard of that name excuses nothing: the call might go to another server.
	before := hook("PreToolUse", "second")
	bintest.PressOn(t, r.tg, r.user, "Deny", "second")
	wantParts(t, before.WantExit(0).Stdout.String(), `"deny"`)
	// Nor does the guard get an approval that such a server has used.
	allowed("third")
	hook("PostToolUse", "third").WantExit(0)
	wantParts(t, g.mark(t.Context(), "third"), "has not decided")
	// A repeat that the hook asks about takes the place of the guard's card.
	before = hook("PreToolUse", "third")
	bintest.PressOn(t, r.tg, r.user, "Approve", "third", "Folder")
	before.WantExit(0)
	wantParts(t, g.mark(t.Context(), "third"), "marked")
	if open := bintest.RunJSON[client.Page[client.Request]](r.m, "pending").Items; len(open) != 0 || r.lines("third") != 1 {
		t.Errorf("the marker has %d lines, and these are open: %+v", r.lines("third"), open)
	}
}

func TestGuardSaysWhatIsWrong(t *testing.T) {
	r := newGuardRig(t, allowGuarded)
	for pattern, args := range map[string]string{
		"--name is missing":              "-- true",
		"single underscores":             "--name a__b -- true",
		"either the server's command or": "--name a",
		"no credentials":                 "--name a --url http://me:pw@127.0.0.1",
		"named for Authorization is not": "--name a --url http://127.0.0.1 --header-env Authorization=NO_SUCH_VARIABLE",
		"cannot start the server":        "--name a -- ./no-such-server",
	} {
		r.m.WantSaid(2, pattern, append([]string{"guard"}, strings.Fields(args)...)...)
	}
	r.server.Kill()
	g := r.startGuard(r.m, "1m")
	wantParts(t, g.mark(t.Context(), "down"), "Not run", "no gateway is running")
	if r.lines("down") != 0 {
		t.Error("it ran with the gateway down")
	}
	r.m.Serve()
	wantParts(t, g.mark(t.Context(), "down"), "marked")
}
