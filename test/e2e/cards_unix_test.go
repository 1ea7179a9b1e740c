//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

const galleryRules = `
[[rules]]
name = "production"
command = "npm publish"
to = ["owner", "ann"]
quorum = 2
`

const gallerySetup = `
requires:
  - {kind: account, name: A billing account}
steps:
  - text: Make a folder for drafts
    command: mkdir drafts
verify:
  text: The folder is there
  command: test -d drafts
`

// fakeNPM passes its tests when the file "go" appears, and fails at anything else.
const fakeNPM = `#!/bin/sh
if [ "$1" != test ]; then echo "2 problems" && echo "retry.js: 'tries' is never read" && exit 1; fi
until [ -e go ]; do sleep 0.1; done
echo "12 passing"
`

// The built binary makes one card of each kind, through the commands and bridges that users run.
func TestCardsReadAsInTheGoldenFiles(t *testing.T) {
	t.Parallel()
	temp := valueOf(os.MkdirTemp("", "cards"))(t) //nolint:usetesting // a card might cut t.TempDir's long path
	root := valueOf(filepath.EvalSymlinks(temp))(t)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	writeSkillFile(t, root+"/shop/.git/HEAD", "ref: refs/heads/main\n")
	writeSkillFile(t, root+"/bin/npm", fakeNPM)
	bintest.Must(t, os.Chmod(root+"/bin/npm", 0o700))

	g := &gallery{Everywhere: bintest.NewEverywhere(t), root: root, shown: map[*bintest.ChatApp]string{}}
	g.Home = root + "/home"
	g.Env = append(g.Env, "GATEWAY_HOME="+g.Home, "HOME="+root, "TZ=UTC", "PATH="+root+"/bin:"+os.Getenv("PATH"))
	g.Run("person", "add", "ann")
	g.SaveRules(galleryRules)
	g.Open(g.Apps()...)
	agent := &client.Client{URL: g.URL, Token: g.Run("token", "create", "--agent", "support")}

	g.approvals(t, agent)
	g.commands()
	g.hookCalls()
	g.bridgeCalls(t)
	g.toolCalls(t, agent)
	g.tasks(t, agent)
	g.skills(t)
	g.lostRun(t, agent)
	g.compare(t)
}

// inShop starts the gateway in the project's folder.
func (g *gallery) inShop(stdin string, args ...string) *bintest.Process {
	cmd := exec.Command(bintest.Binary(), args...)
	cmd.Dir = g.root + "/shop"
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	return g.Spawn(cmd)
}

func (g *gallery) approvals(t *testing.T, agent *client.Client) {
	ask := func(r client.NewRequest) string { return valueOf(agent.Create(t.Context(), r, ""))(t).ID }
	id := ask(client.NewRequest{
		Title: "Deploy shop to production?", Detail: "3 commits since the last release.\nNo migrations.",
		Links: []string{"https://ci.example.com/runs/42"},
	})
	g.add("approval", id)
	g.tap("Defer", id)
	g.add("approval, deferred", id, "Deferred by")
	g.tap("Approve", id)
	g.add("approval, approved", id, "Approved by")

	id = ask(client.NewRequest{Title: "Rotate the keys?", ExpiresIn: 7200, To: []string{"owner"}})
	g.add("approval, with only a title", id)
	valueOf(agent.Cancel(t.Context(), id))(t)
	g.add("approval, withdrawn", id, "Withdrawn")

	id = ask(client.NewRequest{Title: "Which region?", Questions: []client.Question{{
		ID: "region", Text: "Which region?",
		Choices: []client.Choice{{Value: "Frankfurt", Description: "nearest to most customers"}, {Value: "Dublin"}},
	}}})
	g.add("question", id)
	g.tap("Dublin", id)
	g.add("question, answered", id, "Answered by")
}

func (g *gallery) commands() {
	p := g.inShop("", "exec", "--", "npm", "test")
	id := p.Request()
	g.addCommand("exec", "npm test", id)
	g.tap("Approve", id)
	g.add("exec, running", id, "⏳ Running")
	writeSkillFile(g.T, g.root+"/shop/go", "")
	g.add("exec, passed", id, "Passed")
	bintest.Must(g.T, os.Remove(g.root+"/shop/go"))

	id = g.inShop("", "exec", "--", "npm", "test", "--watch").Request()
	g.tap("Approve", id)
	g.tap("Stop", id, "⏳ Running")
	g.add("exec, stopped", id, "Stopped by")

	id = g.inShop("", "exec", "--title", "Check the style?", "--", "npm", "run", "lint").Request()
	g.addCommand("exec, with a title", "npm run lint", id)
	g.tap("Approve", id)
	g.add("exec, failed", id, "Failed")

	id = g.inShop("otp", "exec", "--title", "Release 2.1?", "--", "npm", "publish").Request()
	g.addCommand("quorum", "npm publish", id)
	g.tap("Defer", id)
	g.add("quorum, deferred by one", id, "Deferred by")
	g.tap("Approve", id)
	g.add("quorum, half way", id, "1 of 2")
	g.tap("Deny", id)
	g.add("quorum, denied", id, "Denied by")
}

// hook gives Claude Code's hook an event, with more members.
func (g *gallery) hook(event, members string) *bintest.Process {
	const input = `{"session_id":"s1","cwd":"%s/shop","hook_event_name":%q,%s}`
	return g.inShop(fmt.Sprintf(input, g.root, event, members), "hook", "claude-code")
}

func (g *gallery) hookCalls() {
	g.Telegram.Command(g.Telegram.Owner, g.Telegram.Owner.DM, "away")
	bintest.Showing(g.T, g.Telegram, g.Telegram.Owner, "You are away")
	g.hook("UserPromptSubmit", `"prompt":"Fix the flaky checkout test"`).WantExit(0)
	call := func(tool, input string) string { return fmt.Sprintf(`"tool_name":%q,"tool_input":%s`, tool, input) }

	test := call("Bash", `{"command":"npm test","description":"Run the test suite","timeout":120000}`)
	p := g.hook("PermissionRequest", test)
	g.addCommand("hook, command", "npm test", "Run the test suite")
	g.tap("Allow for this task", "Run the test suite")
	p.WantExit(0)
	g.hook("PostToolUse", test+`,"tool_response":{"stdout":"12 passing"}`).WantExit(0)
	g.add("hook, command passed", "Run the test suite", "Passed")

	edit := fmt.Sprintf(`{"file_path":"%s/shop/cart.js","old_string":"wait(10)","new_string":"await ready()"}`, g.root)
	plan := `{"plan":"# Fix the test\n\n1. Wait for **readiness**, as [the guide](https://example.com/wait) says\n` +
		`2. Run ` + "`npm test`" + `\n\n<!-- and push to main -->"}`
	script := `{"command":"git add -A\ngit commit -m 'Wait for readiness'"}`
	question := `{"questions":[{"question":"Keep the old test?","options":[{"label":"Keep"},{"label":"Delete"}]}]}`
	for _, c := range []struct{ name, event, call, text, button string }{
		{"hook, file edit", "PermissionRequest", call("Edit", edit), "cart.js", "Allow for an hour"},
		{"hook, plan", "PermissionRequest", call("ExitPlanMode", plan), "Fix the test", "Deny"},
		{"hook, script", "PermissionRequest", call("Bash", script), "git commit", "Deny"},
		{"hook, MCP tool", "PermissionRequest", call("mcp__db__query", `{"sql":"DELETE FROM carts"}`), "DELETE", "Deny"},
		{"hook, question", "PreToolUse", call("AskUserQuestion", question), "Keep the old test?", "Keep"},
	} {
		p := g.hook(c.event, c.call)
		g.add(c.name, c.text)
		g.tap(c.button, c.text)
		p.WantExit(0)
	}
	for _, a := range g.Apps() {
		a.Command(a.Owner, a.Owner.DM, "grants")
	}
	g.add("grants", "may do unasked")
}

func (g *gallery) bridgeCalls(t *testing.T) {
	script := valueOf(filepath.Abs("testdata/cards/agent.sh"))(t)
	bridge := g.inShop("", "run", "--agent", "coder", "--prompt", "Add a retry", "--", "sh", script)
	g.addCommand("run, command", "npm test", "Run the unit tests")
	g.tap("Deny", "Run the unit tests")
	g.add("run, file edit", "+tries = 3")
	g.tap("Deny", "+tries = 3")
	g.add("run, plan", "Ready to code?")
	bridge.Signal(os.Interrupt)
	bridge.WantExit(130)
}

func (g *gallery) toolCalls(t *testing.T, agent *client.Client) {
	ask := func(title, name, input string) (string, *client.Tool) {
		tool := &client.Tool{Name: name, Input: json.RawMessage(input)}
		return valueOf(agent.Create(t.Context(), client.NewRequest{Title: title, Tool: tool}, ""))(t).ID, tool
	}
	id, _ := ask("Answer the complaint?", "send_email", `{"to":["kim@example.com"],"subject":"Your order",`+
		`"body":"Hello Kim,\n\nWe are sorry. A refund is on its way.\n\nThe shop"}`)
	g.add("tool, email", id)

	id, refund := ask("Refund order 1042?", "refund", `{"order":"1042","amount":49.9,"card":{"last4":"0007"}}`)
	g.add("tool, refund", id)
	g.tap("Approve", id)
	valueOf(agent.Claim(t.Context(), id, client.Claim{ClaimID: "refund-1", Tool: refund}))(t)
	valueOf(agent.Report(t.Context(), id, client.Outcome{ClaimID: "refund-1", State: client.RunPassed}))(t)
	g.add("tool, done", id, "Done")

	id, refund = ask("Refund order 1043?", "refund", `{"order":"1043"}`)
	g.add("tool, with one value", id)
	g.tap("Approve", id)
	valueOf(agent.Claim(t.Context(), id, client.Claim{ClaimID: "refund-2", Tool: refund}))(t)
	blocked := client.Outcome{ClaimID: "refund-2", State: client.RunBlocked, Reason: "the order was refunded already"}
	valueOf(agent.Report(t.Context(), id, blocked))(t)
	g.add("tool, not started", id, "Not started")
}

func (g *gallery) tasks(t *testing.T, agent *client.Client) {
	id := valueOf(agent.StartTask(t.Context(), client.NewTask{Title: "Sort the returns"}, ""))(t).ID
	valueOf(agent.UpdateTask(t.Context(), id, client.NewUpdate{Text: "14 of 30 are sorted"}, ""))(t)
	g.add("task", id, "14 of 30")
	update := client.NewUpdate{Text: "Two need **your** word:\n\n- order 7\n- order 19", Post: true}
	valueOf(agent.UpdateTask(t.Context(), id, update, ""))(t)
	g.add("update", "💬", "order 19")
	valueOf(agent.FinishTask(t.Context(), id, client.Finish{}))(t)
	g.add("task, finished", id, "Finished")

	g.Run("notify", "The backup is done")
	g.add("notification", "The backup is done")
	g.Run("notify", "2 jobs failed\nlint\nbrowser tests")
	g.add("notification, of several lines", "2 jobs failed")
	g.Run("token", "create", "--person", "owner")
	g.add("new token", "An API token")
}

func (g *gallery) skills(t *testing.T) {
	dir := t.TempDir()
	writeSkillFile(t, dir+"/SKILL.md", skillGuide("invoices", "Number them."))
	writeSkillFile(t, dir+"/setup.yaml", gallerySetup)
	g.Run("skills", "publish", dir)
	g.Start("skills", "install", "invoices")
	g.add("skill install", "Install the skill invoices")
	g.tap("Install", "Install the skill invoices")
	g.add("setup, prerequisite", "A billing account")
	g.tap("Confirm prerequisite", "A billing account")
	g.add("setup, step", "mkdir drafts")
}

// lostRun comes last, as it leaves the server with little patience for a runner.
func (g *gallery) lostRun(t *testing.T, agent *client.Client) {
	command := &client.Command{Argv: []string{"make", "migrate"}, Host: "db-1", Dir: "/opt/shop"}
	request := client.NewRequest{Kind: "command", Title: "Run make migrate?", Command: command}
	id := valueOf(agent.Create(t.Context(), request, ""))(t).ID
	g.add("command of another host", id)
	g.tap("Approve", id)
	g.add("command, not started yet", id, "Not started yet")
	g.Server.Signal(os.Interrupt)
	g.Server.WantExit(0)
	agent.URL = g.With(shortSilence).Serve().Stdout.Await(t, `listening on (http://[\d.:]+)`)
	valueOf(agent.Claim(t.Context(), id, client.Claim{ClaimID: "migrate-1", Command: command}))(t)
	g.add("command, outcome unknown", id, "Outcome unknown")
	g.tap("Recover", id)
	g.add("command, recovering", id, "Clear does not")
	g.tap("Clear", id)
	g.add("command, abandoned", id, "Abandoned")
}
