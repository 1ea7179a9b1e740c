package hook

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

func (g *rig) wantFailure(stdin, cause string) {
	g.t.Helper()
	ctx, cancel := context.WithTimeout(g.t.Context(), patience)
	defer cancel()
	if out, err := g.run(ctx, strings.NewReader(stdin)); out != "{}" || err == nil || !strings.Contains(err.Error(), cause) || ctx.Err() != nil {
		g.t.Errorf("%.200s\ngot %s and %v, want no decision and %q", stdin, out, err, cause)
	}
}

func TestBadInputDecidesNothingEvenUnderAGrant(t *testing.T) {
	each(t, func(_ *testing.T, g *rig) {
		g.setAway(true)
		g.approved(shell, "task")
		good := g.event(asks, shell)
		change := func(old, text string) string { return strings.Replace(good, old, text, 1) }
		for stdin, cause := range map[string]string{
			"":                                         "cannot read",
			"null":                                     "lacks hook_event_name",
			"[" + good + "]":                           "cannot read",
			good[:len(good)-1]:                         "cannot read",
			good + good:                                "cannot read",
			good + strings.Repeat(" ", maxInput):       "16 MiB",
			change(`"s1"`, "7"):                        "cannot read",
			change(g.dir, "here"):                      "cwd",
			change("tool_name", "Tool_Name"):           "lacks tool_name",
			change(`"description"`, `"command"`):       "cannot read",
			change("Ship", "\xff"):                     "UTF-8",
			change("Ship", `\ud800`):                   "surrogate",
			change("Bash", strings.Repeat("n", 300)):   "tool.name",
			change("Ship", strings.Repeat("x", 2<<20)): "",
			g.event(asks, `"tool_name":"Bash","tool_input":null`): "tool_input",
		} {
			g.wantFailure(stdin, cause)
		}
		g.want(must(g.run(g.t.Context(), strings.NewReader("\ufeff"+good+"\r\n")))(g.t), allowed)
	}, coding.ClaudeCode, coding.Codex)
}

func TestNoFailureDecidesAnything(t *testing.T) {
	each(t, func(t *testing.T, g *rig) {
		g.setAway(true)
		everyEvent := func(cause string) {
			t.Helper()
			for _, event := range g.options.Agent.Hooks.Events {
				if event.Name != "SubagentStop" { // with no card open, it needs no gateway
					g.wantFailure(g.event(event.Name, shell), cause)
				}
			}
		}
		g.link.Client = &client.Client{URL: g.URL, Token: "wrong"}
		everyEvent("token")
		g.link.Client = g.Agent
		g.Stop()
		everyEvent("refused")

		hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}))
		defer hung.Close()
		g.link.Client, g.options.Timeout = &client.Client{URL: hung.URL}, 50*time.Millisecond
		everyEvent("")
		open, _ := io.Pipe()
		defer open.Close()
		if out, err := g.run(t.Context(), open); out != "{}" || err == nil {
			t.Errorf("with no input it gave %s and %v", out, err)
		}

		g.options.Timeout = patience
		g.options.Link = func() (agents.Link, error) { return agents.Link{}, errors.New("bad settings") }
		everyEvent("bad settings")
		g.options.Link = func() (agents.Link, error) { panic("a bug") }
		everyEvent("a bug")
	}, all...)
}

func TestWaitEndsWithNoDecision(t *testing.T) {
	t.Parallel()
	t.Run("deadline", func(t *testing.T) {
		g := begin(t, coding.ClaudeCode)
		g.options.Deadline = time.Second
		g.want(g.fire(asks, shell), "{}")
		if made := g.requests(""); len(made) != 1 || made[0].State == client.Pending {
			t.Errorf("it left %+v", made)
		}
	})
	t.Run("signal", func(t *testing.T) {
		g := begin(t, coding.ClaudeCode)
		ctx, interrupt := context.WithCancel(t.Context())
		answer := make(chan string)
		go func() {
			out, _ := g.run(ctx, strings.NewReader(g.event(asks, shell)))
			answer <- out
		}()
		r := g.pending(1)
		interrupt()
		g.want(<-answer, "{}")
		g.want(string(g.Get(r.ID).State), "cancelled")
	})
	t.Run("outage", func(t *testing.T) {
		g := begin(t, coding.Codex)
		g.setAway(true)
		g.options.Outage = 100 * time.Millisecond
		asking, ending := g.start(asks, shell+`,"agent_id":"a1"`), g.start(g.stop, g.said("Done."))
		g.pending(1)
		g.showing("Waiting for your reply")
		g.Stop()
		g.want(asking()+ending(), "{}{}")
	})
}

func TestWaitOutlastsARestart(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	answer := g.start(asks, shell)
	r := g.pending(1)
	g.Restart()
	g.decide(r, approve)
	g.want(answer(), allowed)
}

// beforeClaim runs a function just before a claim is sent.
type beforeClaim func()

func (fn beforeClaim) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Path, "/claim") {
		fn()
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestApprovalThatCannotBeClaimedAllowsNothing(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*rig, client.Request){
		"voided": func(g *rig, r client.Request) { _, _ = g.Agent.Cancel(g.t.Context(), r.ID) },
		"lapsed": func(g *rig, _ client.Request) { g.Advance(2 * time.Hour) },
		"taken": func(g *rig, r client.Request) {
			_, _ = g.Agent.Claim(g.t.Context(), r.ID, client.Claim{ClaimID: "another", Tool: r.Tool})
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := begin(t, coding.ClaudeCode)
			made := make(chan client.Request, 1)
			g.link.Client = &client.Client{URL: g.URL, Token: g.Agent.Token, HTTP: &http.Client{Transport: beforeClaim(func() { spoil(g, <-made) })}}
			answer := g.start(asks, shell)
			r := g.pending(1)
			made <- r
			g.decide(r, approve)
			g.want(answer(), "{}")
		})
	}
}

func TestHookStandsAsideForTheBridge(t *testing.T) {
	t.Parallel()
	g := newRig(t, coding.Codex)
	g.setAway(true)
	g.env[agents.BridgedVariable] = "1"
	g.want(g.fire(g.prompt, `"prompt":"Hello"`)+g.fire(asks, shell), "{}{}")
	if files := must(os.ReadDir(g.link.Folder))(t); len(files)+len(g.requests("")) > 0 {
		t.Errorf("it wrote %v, and asked %+v", files, g.requests(""))
	}
}

// FuzzInput has a gateway at which nobody approves, so no input may lead to allow.
func FuzzInput(f *testing.F) {
	g := newRig(f, coding.ClaudeCode)
	g.options.Deadline = time.Millisecond
	for i, host := range all {
		for _, event := range host.Hooks.Events {
			f.Add(uint8(i), g.event(event.Name, shell+`,"prompt":"p","tool_response":{"llmContent":"\nExit Code: 1"},"prompt_response":"r"`))
		}
	}
	f.Add(uint8(1), g.event(asks, `"tool_name":"apply_patch","tool_input":{"command":"*** Add File: ../a\n*** Move to: "}`))
	f.Add(uint8(0), g.event(asks, `"tool_name":"Edit","tool_input":{"file_path":"/"}`))
	f.Fuzz(func(t *testing.T, host uint8, stdin string) {
		g.options.Agent = all[int(host)%len(all)]
		if in, err := parse([]byte(stdin)); err == nil && in.Tool != "Bash" {
			g.options.Agent.Hooks.Outcome(in)
		}
		out, err := g.run(t.Context(), strings.NewReader(stdin))
		if !json.Valid([]byte(out)) || strings.Contains(out, `"allow"`) || err != nil && strings.HasPrefix(err.Error(), "internal error") {
			t.Errorf("got %s and %v", out, err)
		}
	})
}
