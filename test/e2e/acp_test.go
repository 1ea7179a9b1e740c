package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/agenttest"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

// beside returns a shell that has the agent's environment, and this machine's gateway.
func beside(m *bintest.Machine, a *agenttest.Agent) *bintest.Machine {
	return &bintest.Machine{T: m.T, Home: m.Home, Env: append(slices.Clone(a.Env), "GATEWAY_HOME="+m.Home)}
}

func startBridge(m *bintest.Machine, a *agenttest.Agent, flags ...string) *bintest.Process {
	cmd := exec.Command(bintest.Binary(), slices.Concat([]string{"run"}, flags, []string{"--"}, a.Argv)...)
	cmd.Dir = a.Dir
	p := beside(m, a).Spawn(cmd)
	m.T.Cleanup(func() { // so that it ends its agent
		_ = cmd.Process.Signal(os.Interrupt)
		<-p.Exited
	})
	return p
}

func TestRealGeminiIsDrivenFromTelegram(t *testing.T) {
	m, server, tg, user := bintest.Paired(t)
	gemini := agenttest.Gemini(t)
	gemini.Argv = append(gemini.Argv, "--acp")
	beside(m, gemini).Run("connect", "gemini")
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(gemini.Dir, name))
		return err == nil
	}
	gemini.Model.On("tidy the repo", agenttest.Shell("touch denied"), agenttest.Say("I left it alone."))
	gemini.Model.On("make the other file", agenttest.Shell("touch approved"), agenttest.Say("It is made."))
	gemini.Model.On("are you back", agenttest.MCP("gateway", "notify", `{"text": "Still here"}`), agenttest.Say("I am back."))
	flags := []string{"--agent", "gemini", "--prompt", "tidy the repo"}
	bridge := startBridge(m, gemini, flags...)

	gemini.Model.Await("tidy the repo")
	bintest.PressOn(t, tg, user, "Deny", "touch denied")
	tg.Reply(user, bintest.Showing(t, tg, user, "I left it alone."), "make the other file")
	if !gemini.Model.Await("make the other file").Contains("I left it alone.") {
		t.Error("the reply did not continue the conversation")
	}
	card := bintest.Offering(t, tg, user, "Approve", "touch approved")
	server.Kill()
	if exists("denied") || exists("approved") {
		t.Fatal("a command ran with no approval")
	}
	m.Serve()
	tg.Press(user, card, "Approve")
	bintest.Showing(t, tg, user, "It is made.")
	bintest.Showing(t, tg, user, "touch approved", "Ended", "may have failed")
	if exists("denied") || !exists("approved") {
		t.Errorf("the denied command ran: %t; the approved one: %t", exists("denied"), exists("approved"))
	}

	bridge.Signal(os.Kill)
	bridge.WantExit(-1) // which waits for Gemini too, since that shares its stderr
	bridge = startBridge(m, gemini, flags...)
	tg.Say(user, user.DM, "are you back")
	if resumed := gemini.Model.Await("are you back"); !resumed.Contains("It is made.") || strings.Contains(resumed.Latest, "tidy the repo") {
		t.Errorf("after a restart of the bridge, the model was sent %s", resumed.Latest)
	}
	if reply := bintest.Showing(t, tg, user, "I am back."); strings.Contains(reply.Text, "It is made.") {
		t.Errorf("the history was replayed: %s", reply.Text)
	}

	bintest.Showing(t, tg, user, "Still here")

	// The hooks and the MCP server that connect installed have started no tasks of their own, and no card came twice.
	// They are counted by their ids, since a server that is killed may post a card again.
	refs := map[string]bool{}
	for _, message := range tg.Messages(user.DM.Chat) {
		if _, ref, ok := strings.Cut(message.Text, "Ref "); ok {
			refs[ref] = true
		}
	}
	if len(refs) != 3 {
		t.Errorf("want two requests and a task, got %v", refs)
	}
	bridge.Signal(os.Interrupt)
	bridge.WantExit(130)
	bintest.Showing(t, tg, user, "Ended from its terminal")
}

// opencode's permission request and its update of the same call come in either order, so one command shows little.
func TestRealOpenCodeRunsEachApprovedCommandInTheFolderOnItsCard(t *testing.T) {
	const commands = 20
	m, _, tg, user := bintest.Paired(t)
	opencode := agenttest.OpenCode(t)
	folders := []string{"", "sub", filepath.Join(opencode.Dir, "sub", "deep")}
	bintest.Must(t, os.MkdirAll(folders[2], 0o700))
	script := []agenttest.Reply{agenttest.Tool("write", `{"filePath": "notes.txt", "content": "first draft"}`)}
	for i := range commands {
		command := fmt.Sprintf("touch made-%02d; exit %d", i, i%2*3)
		if folder := folders[i%len(folders)]; folder == "" {
			script = append(script, agenttest.Shell(command))
		} else {
			input := fmt.Sprintf(`{"command": %q, "workdir": %q}`, command, folder)
			script = append(script, agenttest.Tool("bash", input))
		}
	}
	opencode.Model.On("make the files", append(script, agenttest.Shell("gateway login"))...)
	startBridge(m, opencode, "--prompt", "make the files")

	opencode.Model.Await("make the files")
	bintest.PressOn(t, tg, user, "Approve", "first draft")
	bintest.Showing(t, tg, user, "first draft", "Done")
	for i := range commands {
		file := fmt.Sprintf("made-%02d", i)
		card := bintest.Offering(t, tg, user, "Approve", file)
		tg.Press(user, card, "Approve")
		bintest.Showing(t, tg, user, file, "Ref ", []string{"Passed", "Failed"}[i%2])
		folder := regexp.MustCompile(regexp.QuoteMeta(opencode.Dir) + `\S*`).FindString(card.Text)
		if _, err := os.Stat(filepath.Join(folder, file)); err != nil {
			t.Errorf("%v, after the card:\n%s", err, card.Text)
		}
	}
	opencode.Model.Await("ask the person to do it in their own terminal")
	bintest.Showing(t, tg, user, "gateway login", "was refused")
}

func TestOfficialExampleAgentIsApprovedStoppedAndRenewed(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	startBridge(m, agenttest.ExampleACP(t), "--agent", "example")
	bintest.Showing(t, tg, user, "Reply to give it work")
	tg.Say(user, user.DM, "improve the project")
	card := bintest.Offering(t, tg, user, "Approve", "Modifying critical configuration file")
	bintest.Showing(t, tg, user, "Let me start by reading", "Now I understand")
	tg.Press(user, card, "Approve")
	bintest.Showing(t, tg, user, "successfully updated the configuration")
	bintest.Showing(t, tg, user, "Modifying critical configuration file", "Done")

	tg.Command(user, user.DM, "new once more")
	bintest.Offering(t, tg, user, "Approve", "once more")
	tg.Command(user, user.DM, "stop")
	bintest.Showing(t, tg, user, "once more", "Stopped by owner. It ended")
	bintest.Showing(t, tg, user, "Reply to go on with the conversation")
	if live := bintest.RunJSON[client.Page[client.Task]](m, "task", "list").Items; len(live) != 1 {
		t.Errorf("the live tasks are %+v", live)
	}
}

func TestRunSaysWhyAnAgentDidNotStartAndKeepsTokensFromIt(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	m.Start("run").WantExit(125).Stderr.Await(t, "the agent's command is missing")
	m.Serve()
	m.Start("run", "--", "no-such-agent").WantExit(125).Stderr.Await(t, `"no-such-agent": executable file not found`)
	script := `echo "token=$TELEGRAM_BOT_TOKEN bridged=$GATEWAY_BRIDGED" >&2; exit 9`
	p := m.With("TELEGRAM_BOT_TOKEN=123456:not-a-real-token").Start("run", "sh", "-c", script).WantExit(9)
	p.Stderr.Await(t, `(?s)token= bridged=run-\w+\n.*did not answer in the Agent Client Protocol`)
}
