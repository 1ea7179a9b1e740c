package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/store"
)

var (
	noForce = rule.Rule{Name: "no force", Action: rule.Deny, Commands: []string{"git push --force*"}, Reason: "Open a pull request."}
	deploys = rule.Rule{Name: "deploys", Action: rule.Route, Commands: []string{"make deploy"}, To: []string{"owner"}}
)

// command returns the fields of a call of the host's shell.
func (g *rig) command(script string) string {
	tool := "Bash"
	if g.options.Agent == coding.Gemini {
		tool = "run_shell_command"
	}
	return fmt.Sprintf(`"tool_name":%q,"tool_input":{"command":%q}`, tool, script)
}

// wantRefusal checks an answer from before the tool, in the one form that its host obeys.
func (g *rig) wantRefusal(got string, texts ...string) {
	g.t.Helper()
	start := `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"`
	if g.options.Agent == coding.Gemini {
		start = `{"decision":"deny","reason":"`
	}
	if !strings.HasPrefix(got, start) || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got, text) }) {
		g.t.Errorf("got %s, want a refusal with %q", got, texts)
	}
}

// passed is the answer from before the tool once a held call is approved. Only Claude Code takes an allow.
func (g *rig) passed() string {
	if g.options.Agent == coding.ClaudeCode {
		return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}`
	}
	return "{}"
}

func (g *rig) approvedBeforeTool(call string) client.Request {
	g.t.Helper()
	answer := g.start(g.before, call)
	r := g.pending(1)
	g.decide(r, approve)
	g.want(answer(), g.passed())
	return g.Get(r.ID)
}

func TestDenyRuleHoldsBeforeEveryCallAndIsAudited(t *testing.T) {
	eachUnder(t, rule.List{noForce, {Name: "no drops", Action: rule.Deny, Tools: []string{"mcp*drop"}}}, func(t *testing.T, g *rig) {
		g.want(g.fire(g.before, g.command("git push origin feature")), "{}")
		g.wantRefusal(g.fire(g.before, g.command("cd app && git push --force-with-lease")), "no force", "Open a pull request.")
		g.wantRefusal(g.fire(g.before, `"tool_name":"mcp__db__drop","tool_input":{},"agent_id":"a1"`), "no drops")
		var deniedBy []string
		for _, e := range must(g.owner.Audit(t.Context(), ""))(t).Items {
			if e.Type == "request.denied" {
				deniedBy = append(deniedBy, e.Actor.Name)
			}
		}
		slices.Sort(deniedBy)
		if !slices.Equal(deniedBy, []string{"no drops", "no force"}) || len(g.requests("")) != 2 {
			t.Errorf("the log has denials by %q, of %d requests", deniedBy, len(g.requests("")))
		}
		g.wantNoBuzz()
	})
}

func TestOnlyTheFirstRuleThatNamesACallHoldsIt(t *testing.T) {
	push := []string{"git push"}
	rules := rule.List{
		{Name: "scratch", Action: rule.Allow, Commands: []string{"git push --force scratch *"}},
		{Name: "another agent", Action: rule.Deny, Agents: []string{"ci"}, Commands: push},
		{Name: "labelled", Action: rule.Deny, Labels: map[string]string{"env": "*"}, Commands: push},
		noForce,
		{Name: "late", Action: rule.Allow, Commands: []string{"git *"}},
		{Name: "any tool", Action: rule.Deny, Tools: []string{"*"}},
		{Name: "the rest", Action: rule.Deny},
	}
	eachUnder(t, rules, func(t *testing.T, g *rig) {
		check := func() {
			t.Helper()
			for _, script := range []string{"git push --force scratch", "git push origin", "ls"} {
				g.want(g.fire(g.before, g.command(script)), "{}")
			}
			secret := "ghp_" + strings.Repeat("a1B2c3", 6) // no command with a credential meets an allow pattern
			for _, script := range []string{"git push --force origin", "git push --force scratch; ls", "git push --force scratch " + secret} {
				g.wantRefusal(g.fire(g.before, g.command(script)), "no force")
			}
		}
		check()
		if made := g.requests(""); len(made) != 3 {
			t.Errorf("%d requests were made, want one for each denial", len(made))
		}
		g.Stop()
		check()
	})
}

func TestCatchAllRuleDecidesACallThatALaterRuleNames(t *testing.T) {
	g := begin(t, coding.ClaudeCode, rule.Rule{Name: "all", Action: rule.Route}, noForce)
	g.want(g.fire(g.before, g.command("ls")), "{}")
	g.want(g.approvedBeforeTool(g.command("git push --force")).Rule, "all")
}

func TestRoutedCallGetsOneCardAtOnce(t *testing.T) {
	eachUnder(t, rule.List{deploys}, func(t *testing.T, g *rig) {
		call := g.command("make deploy")
		answer := g.start(g.before, call)
		g.chat.Press(g.user, g.showing("Run make deploy?"), "Approve") // at the desk, with an hour's grace
		g.want(answer(), g.passed())
		if g.options.Agent != coding.Gemini {
			asked := call
			if g.options.Agent == coding.Codex {
				asked = shell // it adds a description
			}
			g.want(g.fire(asks, asked), allowed)
		}
		response := map[*coding.Agent]string{coding.ClaudeCode: `{"interrupted":true}`, coding.Codex: `"shipped"`, coding.Gemini: `{"llmContent":"x\nExit Code: 2"}`}
		g.fire(g.after, call+`,"tool_response":`+response[g.options.Agent])
		made := g.requests("")
		if len(made) != 1 || made[0].Rule != "deploys" || made[0].Run == nil || made[0].Run.State == client.RunRunning {
			t.Fatalf("the requests are %+v, want one with an outcome", made)
		}

		again := g.start(g.before, call)
		g.decide(g.pending(1), client.NewDecision{Action: client.Deny, Reason: "once is enough"})
		g.wantRefusal(again(), "once is enough")
	})
}

func TestApprovalFromBeforeTheToolAnswersOnePromptForThatCall(t *testing.T) {
	t.Parallel()
	const network = `"tool_name":"Bash","tool_input":{"command":"make deploy","description":"network-access https://a.example:443"}`
	for name, prepare := range map[string]func(*rig) string{
		"a second prompt":   func(g *rig) string { g.want(g.fire(asks, shell), allowed); return shell },
		"after the call":    func(g *rig) string { g.fire(g.after, shell); return shell },
		"after the turn":    func(g *rig) string { g.fire(g.stop, g.said("Done.")); return shell },
		"another folder":    func(g *rig) string { g.dir = g.t.TempDir(); return shell },
		"a subagent":        func(*rig) string { return shell + `,"agent_id":"a1"` },
		"a host on the way": func(*rig) string { return network },
	} {
		t.Run(name, func(t *testing.T) {
			g := begin(t, coding.Codex, deploys)
			g.approvedBeforeTool(shell)
			answer := g.start(asks, prepare(g))
			// Even at the desk it is not left to the host's prompt.
			g.decide(g.pending(1), client.NewDecision{Action: client.Deny})
			if got := answer(); !strings.Contains(got, `"behavior":"deny"`) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestOutcomesOfLikeRoutedCallsLandOnTheirOwnCards(t *testing.T) {
	g := begin(t, coding.ClaudeCode, deploys)
	first := g.approvedBeforeTool(shell + `,"tool_use_id":"c1"`)
	second := g.approvedBeforeTool(shell + `,"tool_use_id":"c2"`)
	g.fire("PostToolUseFailure", shell+`,"tool_use_id":"c1","error":"no"`)
	g.want(string(g.Get(first.ID).Run.State+" "+g.Get(second.ID).Run.State), "failed running")
}

func TestRoutedCallWaitsForItsQuorumAndBarsTheAgentsOwner(t *testing.T) {
	g := begin(t, coding.ClaudeCode, rule.Rule{
		Name: "two", Action: rule.Route, Tools: []string{"Bash"}, To: []string{"owner", "ann", "bob"}, Quorum: 2, NoSelfApproval: true,
	})
	g.wantRefusal(g.fire(g.before, shell), "two", "cannot be followed")

	ann, bob := g.As(g.Person("default", "ann")), g.As(g.Person("default", "bob"))
	g.wantRefusal(g.fire(g.before, shell), "two", "gateway agent set cli --owner NAME")
	g.Write(func(tx *store.Tx) error {
		agent, err := directory.FindAgent(tx, g.Owner.Workspace, "cli")
		if err != nil {
			return err
		}
		return directory.SetOwner(tx, agent, g.Owner)
	})
	answer := g.start(g.before, shell)
	r := g.pending(1)
	if _, err := g.owner.Decide(t.Context(), r.ID, approve); err == nil {
		t.Error("the agent's owner approved")
	}
	g.want(string(must(ann.Decide(t.Context(), r.ID, approve))(t).State), "pending")
	must(bob.Decide(t.Context(), r.ID, approve))(t)
	g.want(answer(), g.passed())
}

func TestRoutedCallIsRefusedOnAnythingButAClaimedApproval(t *testing.T) {
	eachUnder(t, rule.List{deploys}, func(t *testing.T, g *rig) {
		call := g.command("make deploy")
		answer := g.start(g.before, call)
		must(g.Agent.Cancel(t.Context(), g.pending(1).ID))(t)
		g.wantRefusal(answer(), "deploys", "cancelled")

		ctx, interrupt := context.WithCancel(t.Context())
		interrupted := make(chan string)
		go func() {
			out, _ := g.run(ctx, strings.NewReader(g.event(g.before, call)))
			interrupted <- out
		}()
		g.pending(1)
		interrupt()
		g.wantRefusal(<-interrupted, "deploys")

		g.wantRefusal(g.fire(g.before, g.command("make deploy "+strings.Repeat("x", 2<<20))), "deploys")

		for _, spoil := range []func(client.Request){
			func(r client.Request) { _, _ = g.Agent.Cancel(t.Context(), r.ID) },
			func(client.Request) { panic("a bug") },
		} {
			made := make(chan client.Request, 1)
			g.link.Client = &client.Client{URL: g.URL, Token: g.Agent.Token, HTTP: &http.Client{Transport: beforeClaim(func() { spoil(<-made) })}}
			answer = g.start(g.before, call)
			r := g.pending(1)
			made <- r
			g.decide(r, approve)
			g.wantRefusal(answer(), "deploys")
		}
		g.link.Client = g.Agent

		g.options.Deadline = time.Second
		g.wantRefusal(g.fire(g.before, call), "deploys")

		g.options.Deadline, g.options.Outage = DefaultDeadline, time.Nanosecond
		answer = g.start(g.before, call)
		g.pending(1)
		g.Stop()
		g.wantRefusal(answer(), "deploys")
	})
}

func TestHostWaitsLongerThanTheHookDoes(t *testing.T) {
	for _, host := range all {
		i := slices.IndexFunc(host.Hooks.Events, func(e coding.Event) bool { return e.Name == hosts[host].before })
		timeout := host.Hooks.Events[i].Timeout
		unit := time.Second
		if host == coding.Gemini {
			unit = time.Millisecond
		}
		least := 14 * 24 * time.Hour // a laptop may sleep through a holiday
		if host == coding.Codex {
			least = 24 * time.Hour
		}
		if timeout < least || timeout.Milliseconds() > math.MaxInt32 || host.Hooks.TimeoutUnit != unit {
			t.Errorf("%s has a timeout of %s", host.Name, timeout)
		}
	}
	if DefaultDeadline > 24*time.Hour-10*time.Minute {
		t.Error("the hook outwaits the timeout of a day, which settings from earlier releases have")
	}
}

func TestWithTheGatewayDownOnlyWhatWasLastHeardRefuses(t *testing.T) {
	eachUnder(t, rule.List{noForce, deploys}, func(t *testing.T, g *rig) {
		check := func() {
			t.Helper()
			g.want(g.fire(g.before, g.command("go test ./...")), "{}")
			g.wantRefusal(g.fire(g.before, g.command("git push --force")), "no force", "Open a pull request.")
			g.wantRefusal(g.fire(g.before, g.command("make deploy")), "deploys", "no approval")
			another := strings.Replace(g.event(g.before, g.command("git push --force")), `"s1"`, `"s2"`, 1)
			out, _ := g.run(t.Context(), strings.NewReader(another))
			g.wantRefusal(out, "no force")
			if g.options.Agent != coding.Gemini && !strings.Contains(g.fire(asks, shell), `"behavior":"deny"`) {
				t.Error("a routed call was left to the prompt at the desk")
			}
		}
		g.link.Client = &client.Client{URL: g.URL, Token: "revoked"}
		check()
		g.link.Client = g.Agent
		g.Stop()
		check()
		working := g.options.Link
		g.options.Link = func() (agents.Link, error) { return agents.Link{Folder: g.link.Folder}, errors.New("not running") }
		check()

		g.options.Link, g.settings.Config.Rules = working, nil
		g.Restart()
		g.want(g.fire(g.before, g.command("git push --force")), "{}")
		g.Stop()
		g.want(g.fire(g.before, g.command("git push --force")), "{}")
	})
}

// countCalls counts the calls to the gateway.
type countCalls struct{ n int }

func (c *countCalls) RoundTrip(r *http.Request) (*http.Response, error) {
	c.n++
	return http.DefaultTransport.RoundTrip(r)
}

func TestRulesComeOnceWithNoCallOfTheirOwnAndNoNames(t *testing.T) {
	g := begin(t, coding.ClaudeCode, noForce, deploys, rule.Rule{Name: "theirs", Action: rule.Deny, Agents: []string{"ci"}, Tools: []string{"Bash"}})
	g.want(string(must(json.Marshal(loadRules(g.link.Folder).Items))(t)),
		`[{"action":"deny","name":"no force","reason":"Open a pull request.","commands":["git push --force*"]},`+
			`{"action":"route","name":"deploys","commands":["make deploy"]}]`)

	path := filepath.Join(g.link.Folder, rulesFile)
	before, calls := must(os.Stat(path))(t), &countCalls{}
	g.link.Client = &client.Client{URL: g.URL, Token: g.Agent.Token, HTTP: &http.Client{Transport: calls}}
	g.want(g.fire(g.before, g.command("ls")), "{}")
	if same := os.SameFile(before, must(os.Stat(path))(t)); calls.n != 1 || !same {
		t.Errorf("it made %d calls, and kept the file: %t", calls.n, same)
	}

	if err := os.WriteFile(path, []byte(`{"version":`), 0o600); err != nil {
		t.Fatal(err)
	}
	g.wantRefusal(g.fire(g.before, g.command("git push --force")), "no force")
}

func TestAgentCannotActAsTheAdministrator(t *testing.T) {
	each(t, func(t *testing.T, g *rig) {
		check := func() {
			t.Helper()
			g.wantRefusal(g.fire(g.before, g.command("gateway token create --person owner")), "gateway token")
			g.wantRefusal(g.fire(g.before, g.command("cd /tmp && gateway login")), "gateway login")
			read := fmt.Sprintf(`"tool_name":"Read","tool_input":{"file_path":%q}`, filepath.Join(g.Home, "gateway.db"))
			g.wantRefusal(g.fire(g.before, read), "gateway.db")
			g.want(g.fire(g.before, g.command("gateway notify done")), "{}")
		}
		check()
		g.Stop()
		check()
	}, all...)
}

func TestChangeToTheHooksSettingsIsAlwaysAsked(t *testing.T) {
	eachUnder(t, rule.List{{Name: "anything", Action: rule.Allow, Agents: []string{"*"}}}, func(t *testing.T, g *rig) {
		call := g.command("rm .claude/settings.json")
		answer := g.start(g.before, call)
		card := g.showing("settings.json", "controls whether the agent asks")
		if _, offered := card.Button("Allow for this task"); offered {
			t.Error("the card offers a grant")
		}
		g.chat.Press(g.user, card, "Approve")
		g.want(answer(), g.passed())

		g.Stop()
		g.wantRefusal(g.fire(g.before, call), "settings.json", "no approval")
	})
}

func TestPlanModeIsKnownToTheOtherBridgesUntilItIsLeft(t *testing.T) {
	each(t, func(t *testing.T, g *rig) {
		const update = `"tool_name":"mcp__gateway__update_skill","tool_input":{}`
		wantPlanning := func(want bool) {
			t.Helper()
			if got := g.link.Planning("s1"); got != want {
				t.Errorf("planning is %t", got)
			}
		}
		g.wantRefusal(g.fire(g.before, update+`,"permission_mode":"plan","agent_id":"a1"`), "plan mode")
		wantPlanning(false)
		g.fire(g.prompt, `"prompt":"Plan it","permission_mode":"plan"`)
		g.fire(g.before, shell+`,"permission_mode":"default","agent_id":"a1"`)
		wantPlanning(true)
		g.wantRefusal(g.fire(g.before, `"tool_name":"mcp__gateway__propose_setup_command","tool_input":{},"permission_mode":"plan"`))
		g.want(g.fire(g.before, `"tool_name":"mcp__gateway__read_skill","tool_input":{},"permission_mode":"plan"`), "{}")
		g.want(g.fire(g.before, update+`,"permission_mode":"acceptEdits"`), "{}")
		wantPlanning(false)
		g.fire(g.before, shell+`,"permission_mode":"plan"`)
		g.fire("SessionEnd", `"reason":"clear"`)
		wantPlanning(false)
	}, coding.ClaudeCode, coding.Codex)
}

func TestCommandRuleDoesNotHoldAPatchThatMentionsTheCommand(t *testing.T) {
	g := begin(t, coding.Codex, noForce)
	const patch = "*** Begin Patch\n*** Add File: notes.md\n+Never git push --force\n*** End Patch"
	g.want(g.fire(g.before, fmt.Sprintf(`"tool_name":"apply_patch","tool_input":{"command":%q}`, patch)), "{}")
	g.wantRefusal(g.fire(g.before, g.command(patch+"\ngit push --force")), "no force")
}

func TestGrantForEditsDoesNotCoverTheHooksSettings(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	g.options.Grace = 0
	write := func(name string) string {
		return fmt.Sprintf(`"tool_name":"Write","tool_input":{"file_path":%q,"content":"{}"}`, filepath.Join(g.dir, name))
	}
	answer := g.start(asks, write("first.json"))
	g.chat.Press(g.user, g.showing("Change ", "first.json?"), "Allow for this task")
	g.want(answer()+g.fire(asks, write("second.json")), allowed+allowed)

	answer = g.start(g.before, write(".claude/settings.local.json"))
	g.decide(g.pending(1), client.NewDecision{Action: client.Deny})
	g.wantRefusal(answer(), "denied")
}

func TestRuleThatMeetsOnlyTheCredentialInACallStillHolds(t *testing.T) {
	g := begin(t, coding.ClaudeCode,
		rule.Rule{Name: "no tokens", Action: rule.Deny, Commands: []string{"echo ghp_*"}},
		rule.Rule{Name: "logins", Action: rule.Route, Commands: []string{"login ghp_*"}},
		rule.Rule{Name: "the shell", Action: rule.Allow, Tools: []string{"Bash"}})
	secret := "ghp_" + strings.Repeat("a1B2c3", 6)
	g.wantRefusal(g.fire(g.before, g.command("echo "+secret)), "no tokens")
	g.wantRefusal(g.fire(g.before, g.command("login "+secret)), "logins", "credential")
}

func TestBridgedHookStillRefuses(t *testing.T) {
	t.Parallel()
	for _, host := range all {
		g := newRig(t, host, noForce)
		g.env[agents.BridgedVariable] = "run-1"
		check := func() {
			t.Helper()
			g.wantRefusal(g.fire(g.before, g.command("git push --force")), "no force")
			g.wantRefusal(g.fire(g.before, g.command("gateway login")), "gateway login")
			g.want(g.fire(g.before, g.command("git push")), "{}")
		}
		check()
		g.want(string(g.requests("")[0].State), "denied")
		if tasks := must(g.Agent.ListTasks(t.Context(), "", ""))(t).Items; len(tasks) > 0 {
			t.Errorf("the hook started %+v", tasks)
		}
		g.Stop()
		check()
	}
}

func TestBridgedHookAsksOnceAboutARoutedCall(t *testing.T) {
	eachUnder(t, rule.List{deploys}, func(t *testing.T, g *rig) {
		g.env[agents.BridgedVariable] = "s1"
		g.send("for the bridge")
		call := g.command("make deploy")
		r := g.approvedBeforeTool(call)
		if g.options.Agent != coding.Gemini {
			g.want(g.fire(asks, call), allowed) // so the agent does not ask the bridge
			g.want(g.fire(asks, g.command("ls")), "{}")
		}
		g.want(g.fire(g.before, g.command("ls"))+g.fire(g.after, call)+g.fire(g.stop, g.said("Done.")), "{}{}{}")
		made := g.requests("")
		if len(made) != 1 || r.TaskID != g.task().ID || made[0].Run.State == client.RunRunning || g.unread() != 1 {
			t.Errorf("the requests are %+v, and %d messages are left", made, g.unread())
		}

		answer := g.start(g.before, call)
		g.decide(g.pending(1), client.NewDecision{Action: client.Deny})
		g.wantRefusal(answer(), "denied")
	})
}

// spoiled returns what a hook answers to each of several ways in which its event cannot be read.
func (g *rig) spoiled(event string) (answers []string) {
	good := g.event(event, g.command("git push --force"))
	for _, stdin := range []string{
		strings.Replace(good, "--force", "--force #"+strings.Repeat("x", maxInput), 1),
		strings.Replace(good, `{"command"`, `{"command":"ls","command"`, 1),
		strings.Replace(good, g.dir, "here", 1),
		good[:len(good)-1],
	} {
		answer, _ := g.run(g.t.Context(), strings.NewReader(stdin))
		answers = append(answers, answer)
	}
	return answers
}

func TestEventThatCannotBeReadPassesNoRule(t *testing.T) {
	eachUnder(t, rule.List{noForce}, func(t *testing.T, g *rig) {
		g.want(strings.Join(g.spoiled(g.after), ""), "{}{}{}{}")
		g.Stop()
		nameless, _ := g.run(t.Context(), strings.NewReader("git push --force"))
		for _, answer := range append(g.spoiled(g.before), nameless) {
			g.wantRefusal(answer, "could not be checked")
		}
	})
}

func TestEventThatCannotBeReadPassesNoStop(t *testing.T) {
	each(t, func(t *testing.T, g *rig) {
		answers := g.spoiled(g.before)
		g.wantRefusal(answers[0], "16 MiB")
		g.want(strings.Join(answers[1:], ""), "{}{}{}")
		g.pressStop()
		for _, answer := range slices.Concat(g.spoiled(g.before), g.spoiled(g.prompt), g.spoiled(g.before)) {
			if !strings.Contains(answer, haltText) {
				t.Errorf("got %s", answer)
			}
		}
	}, all...)
}
