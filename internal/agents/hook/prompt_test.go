package hook

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

var (
	machinePrompts = []string{
		`"prompt":"Go on","source":"system"`,
		`"prompt":"Check the build","source":"loop_wakeup"`,
		`"prompt":"Check the build","source":"schedule_wakeup"`,
		`"prompt":"An event","source":"poll_event"`,
		`"prompt":"Hello","source":"a_later_kind"`,
		`"prompt":"\n<task-notification>\n<task-id>b1</task-id>\n</task-notification>"`,
		`"prompt":"<task-notification>done</task-notification>","source":"sdk"`,
		`"prompt":"<system-reminder><task-notification>done</task-notification></system-reminder>"`,
		`"prompt":"<teammate-message teammate_id=\"a\">Hello</teammate-message>"`,
		`"prompt":"Search the logs","agent_id":"a1"`,
	}
	personsPrompts = []string{
		`"prompt":"Try again"`,
		`"prompt":"Try again","source":"sdk"`,
		`"prompt":"<task-notification> is what I saw","source":"user"`,
		`"prompt":"What does <task-notification> mean?"`,
		`"prompt":"<system-reminder>A file is open.</system-reminder> Fix it"`,
	}
)

func (g *rig) pressStop() { must(g.owner.CancelTask(g.t.Context(), g.task().ID))(g.t) }

func (g *rig) wantHalt(event, fields string) {
	g.t.Helper()
	if got := g.fire(event, fields); !strings.Contains(got, haltText) {
		g.t.Errorf("%s with %s got %s, want a halt", event, fields, got)
	}
}

func TestOnlyAPersonsPromptEndsAStop(t *testing.T) {
	each(t, func(_ *testing.T, g *rig) {
		stopped := g.task().ID
		g.pressStop()
		for _, prompt := range machinePrompts {
			g.wantHalt(g.prompt, prompt)
			g.wantHalt(g.before, shell)
		}
		g.want(g.task().ID, stopped)
		for _, prompt := range personsPrompts {
			g.want(g.fire(g.prompt, prompt)+g.fire(g.before, shell), "{}{}")
			g.pressStop()
			g.wantHalt(g.before, shell)
		}
	}, coding.ClaudeCode, coding.Codex)
}

func TestStopThatWasHeardHoldsWithTheGatewayDown(t *testing.T) {
	each(t, func(_ *testing.T, g *rig) {
		working := g.options.Link
		for _, heardAt := range []string{g.before, g.stop} {
			g.pressStop()
			g.fire(heardAt, shell)
			g.options.Link = func() (agents.Link, error) { return agents.Link{Folder: g.link.Folder}, errors.New("not running") }
			g.wantHalt(g.before, shell)
			g.wantHalt(g.prompt, machinePrompts[0])
			g.wantHalt(g.before, shell)

			g.want(g.fire(g.prompt, personsPrompts[0])+g.fire(g.before, shell), "{}{}")
			g.options.Link = working
			g.want(g.fire(g.before, shell), "{}")
			g.want(string(g.task().State), "active")
		}
	}, all...)
}

func TestStopEndsTheWaitOfARoutedCall(t *testing.T) {
	g := begin(t, coding.Gemini, deploys)
	answer := g.start(g.before, g.command("make deploy"))
	g.pending(1)
	g.pressStop()
	if got := answer(); !strings.HasPrefix(got, `{"continue":false`) {
		t.Errorf("got %s", got)
	}
}

func TestOnlyAPersonsPromptWithdrawsACardAndNeverASubagents(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	g.start(asks, shell)
	main := g.pending(1)
	g.start(asks, shell+`,"agent_id":"a1"`)
	sub := g.pending(2)
	states := func() string { return string(g.Get(main.ID).State + " " + g.Get(sub.ID).State) }
	for _, prompt := range machinePrompts {
		g.fire(g.prompt, prompt)
	}
	g.want(states(), "pending pending")
	g.fire(g.prompt, personsPrompts[0])
	g.fire("SubagentStop", `"agent_id":"a2"`)
	g.want(states(), "cancelled pending")
	g.fire("SubagentStop", `"agent_id":"a1"`)
	g.want(states(), "cancelled cancelled")
}

func TestDenialOfACallThatTheDeskAllowedIsSaidToBeTooLate(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	deny := func() {
		answer := g.start(asks, shell)
		g.decide(g.pending(1), client.NewDecision{Action: client.Deny})
		answer()
	}
	deny()
	g.fire(g.before, shell) // the denial held, and this is a new call
	g.fire(g.after, shell)
	g.want(g.task().Latest, "")

	deny()
	g.fire(g.after, shell)
	g.showing("Run make deploy?", "came too late", "it ran")
}

// withoutRules stands for a gateway that does not know the parameter which asks for rules.
type withoutRules struct{}

func (withoutRules) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "known_rules", "unknown", 1)
	return http.DefaultTransport.RoundTrip(r)
}

func TestStopHoldsWithAGatewayThatSendsNoRules(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	g.link.Client = &client.Client{URL: g.URL, Token: g.Agent.Token, HTTP: &http.Client{Transport: withoutRules{}}}
	g.pressStop()
	g.wantHalt(g.before, shell)
}
