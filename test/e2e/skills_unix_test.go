//go:build unix

package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/agenttest"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

// library is a running gateway whose user has a fresh home, and the owner's chat.
type library struct {
	*bintest.Machine
	userHome string
	server   *bintest.Process
	tg       *telegram.Server
	owner    emulator.User
	pressed  []string
}

func newLibrary(t *testing.T, userHome string, variables ...string) *library {
	t.Helper()
	l := &library{Machine: asUser(bintest.NewMachine(t), userHome).With(append(variables, "GATEWAY_DELIVERY_PACE=false")...), userHome: userHome}
	l.tg = l.WithTelegram()
	l.server = l.Serve()
	l.owner = bintest.PairOwner(t, l.server, l.tg)
	return l
}

// tap presses a button on a card with the text that it has not pressed before.
func (l *library) tap(label, text string) {
	l.T.Helper()
	card := emulator.WaitMessage(l.T, l.tg, l.owner.DM.Chat, func(m emulator.Message) bool {
		_, has := m.Button(label)
		return has && strings.Contains(m.Text, text) && !slices.Contains(l.pressed, m.ID)
	})
	l.pressed = append(l.pressed, card.ID)
	l.tg.Press(l.owner, card, label)
}

func (l *library) publish(name, body, setup string) {
	l.T.Helper()
	dir := l.T.TempDir()
	writeSkillFile(l.T, filepath.Join(dir, "SKILL.md"), skillGuide(name, body))
	if setup != "" {
		writeSkillFile(l.T, filepath.Join(dir, "setup.yaml"), setup)
	}
	l.Run("skills", "publish", dir)
}

func (l *library) install(name string) {
	l.T.Helper()
	p := l.Start("skills", "install", name)
	l.tap("Install", "Install the skill "+name)
	p.WantExit(0)
}

func skillGuide(name, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: All about %s.\n---\n%s\n", name, name, body)
}

func writeSkillFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// awaitLink polls, since the server links a skill just after it has recorded it.
func awaitLink(t testing.TB, path string, want bool) {
	t.Helper()
	for range 4500 {
		if _, err := os.Readlink(path); (err == nil) == want {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("%s being a link never became %t", path, want)
}

// The commands are the manual's own, so the two cannot drift apart.
func TestSkillsManualWorksWithTheExample(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/skills.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	l := newLibrary(t, t.TempDir(), "PATH="+filepath.Dir(bintest.Binary())+":"+os.Getenv("PATH"))
	terminal := func(dir, script string) *bintest.Process {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.WaitDelay = dir, time.Second
		return l.Spawn(cmd)
	}
	p := terminal("../..", blocks[0][1])
	p.Stderr.Await(t, "Sent to .*Telegram")
	l.tap("Install", "scripts/log.sh")
	l.tap("Run this step", "Make an empty log")
	l.tap("Run this step", "The log can be written")
	p.WantExit(0).Stdout.Await(t, `(?s)Installed version 1 of work-log.*: Ready\n.*Step 1 +passed.*Verification +passed`)

	folder := filepath.Join(l.Home, "skills", "work-log")
	terminal(folder, `scripts/log.sh "Tried a skill"; cat ~/.work-log/log.txt`).WantExit(0).Stdout.Await(t, `^\d{4}-\d\d-\d\d Tried a skill\n$`)
	terminal("../..", blocks[1][1]).WantExit(0)
	if _, err := os.Stat(folder); err == nil {
		t.Error("the skill is still there")
	}
	terminal(t.TempDir(), blocks[2][1]).WantExit(0).Stdout.Await(t, "Revision 2. The default is deny")
}

func TestSkillInstallExitsZeroOnlyWithItsFiles(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, t.TempDir())
	l.publish("notes", "One.", "")
	denied := l.Start("skills", "install", "notes")
	l.tap("Deny", "Install the skill notes")
	denied.WantExit(1)

	interrupted := l.Start("skills", "install", "notes")
	id := interrupted.Stderr.Await(t, `decision on (\w+)`)
	interrupted.Signal(os.Interrupt)
	interrupted.WantExit(130)
	if again := l.Run("skills", "install", "notes", "--no-wait"); again != id {
		t.Errorf("a repeat made %s beside %s", again, id)
	}

	// A file in the scratch folder's place makes the write fail after the approval.
	obstacle := filepath.Join(l.Home, "skills", ".scratch")
	writeSkillFile(t, obstacle, "")
	failed := l.Start("skills", "install", "notes")
	failed.Stderr.Await(t, "Waiting")
	l.tap("Install", "Install the skill notes")
	failed.WantExit(2).Stderr.Await(t, "approved, but not installed. The files could not be written")
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}

	// The wait outlasts the server, and the token that it began with.
	waiting := l.Start("skills", "install", "notes")
	waiting.Stderr.Await(t, "Sent to")
	l.server.Kill()
	db, err := sql.Open("sqlite", filepath.Join(l.Home, "gateway.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`UPDATE token SET expires_at = created_at WHERE expires_at IS NOT NULL`); err != nil {
		t.Fatal(err)
	}
	l.Serve()
	l.tap("Install", "Install the skill notes")
	waiting.WantExit(0)

	guide := filepath.Join(l.Home, "skills", "notes", "SKILL.md")
	l.Run("skills", "updates", "notes", "auto")
	l.publish("notes", "Two.", "")
	bintest.Showing(t, l.tg, l.owner, "Files updated")
	if got, _ := os.ReadFile(guide); string(got) != skillGuide("notes", "Two.") {
		t.Errorf("the installed guide is %q", got)
	}
	writeSkillFile(t, guide, "Mine.")
	l.WantSaid(2, "local edits.*--force", "skills", "remove", "notes")
	l.Run("skills", "remove", "notes", "--force")
	if _, err := os.Stat(guide); err == nil {
		t.Error("the skill is still there")
	}
}

func TestConnectLinksSkillsAsTheyComeAndGo(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, t.TempDir(), "GATEWAY_SKILLS_DIR="+t.TempDir())
	shell := l.With("GATEWAY_SKILLS_DIR=") // only the server knows where it installs
	claude, gemini := filepath.Join(l.userHome, ".claude", "skills"), filepath.Join(l.userHome, ".gemini", "skills")
	mine := filepath.Join(claude, "taken", "SKILL.md")
	writeSkillFile(t, mine, "Mine.")
	for _, name := range []string{"early", "taken", "late"} {
		l.publish(name, "Text.", "")
	}
	l.install("early")
	l.install("taken")
	shell.WantSaid(0, "skills: early\n.*taken is not linked", "connect", "claude-code")
	shell.WantSaid(0, "skills: early, taken", "connect", "gemini")
	shell.WantSaid(0, "Skills that you install will be linked", "connect", "codex", "--workspace", "other")

	l.install("late")
	awaitLink(t, filepath.Join(gemini, "late"), true)
	if got, _ := os.ReadFile(filepath.Join(claude, "late", "SKILL.md")); string(got) != skillGuide("late", "Text.") {
		t.Errorf("the agent reads %q", got)
	}
	l.Run("skills", "remove", "taken")
	awaitLink(t, filepath.Join(gemini, "taken"), false)

	l.server.Kill()
	if err := os.Remove(filepath.Join(claude, "late")); err != nil {
		t.Fatal(err)
	}
	url := l.Serve().Stdout.Await(t, `(http://[^/\s]+)/login/`)
	awaitLink(t, filepath.Join(claude, "late"), true)

	shell.WantSaid(0, "Removed the links.*early, late", "connect", "claude-code", "--undo")
	shell.WantSaid(0, "none is linked here", "connect", "gemini", "--url", url, "--token", l.Run("token", "create", "--agent", "laptop"))
	left, _ := filepath.Glob(filepath.Join(l.userHome, ".*", "skills", "*"))
	if got, _ := os.ReadFile(mine); string(got) != "Mine." || len(left) != 1 {
		t.Errorf("the user's own skill is %q, and the agents have %v", got, left)
	}
}

func TestRealCodexTellsItsModelOfALinkedSkill(t *testing.T) {
	t.Parallel()
	codex := agenttest.Codex(t)
	l := newLibrary(t, codex.Home)
	l.Run("connect", "codex")
	l.publish("tide-tables", "Text.", "")
	l.install("tide-tables")
	awaitLink(t, filepath.Join(codex.Home, ".codex", "skills", "tide-tables"), true)
	codex.Model.On("Say hello", agenttest.Say("Hello."))
	if out, err := codex.Command("exec", "--skip-git-repo-check", "Say hello").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !codex.Model.Await("Say hello").Contains("tide-tables/SKILL.md") {
		t.Error("the model was not told of the skill")
	}
}

type skillTools struct {
	t testing.TB
	*sdk.ClientSession
}

func (l *library) tools(task string) skillTools { return l.toolsWith("--task", task) }

func (l *library) toolsWith(flags ...string) skillTools {
	l.T.Helper()
	cmd := exec.Command(bintest.Binary(), append([]string{"mcp"}, flags...)...)
	cmd.Env = l.Env
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(l.T.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		l.T.Fatal(err)
	}
	l.T.Cleanup(func() { _ = session.Close() })
	return skillTools{l.T, session}
}

func (s skillTools) want(pattern, tool, arguments string) {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		s.t.Fatal(err)
	}
	if said := result.Content[0].(*sdk.TextContent).Text; !regexp.MustCompile(pattern).MatchString(said) {
		s.t.Fatalf("%s said %s, want %s", tool, said, pattern)
	}
}

func (s skillTools) listsEdit() bool {
	s.t.Helper()
	list, err := s.ListTools(s.t.Context(), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return slices.ContainsFunc(list.Tools, func(tool *sdk.Tool) bool { return tool.Name == "update_skill" })
}

func TestAgentEditsASkillOnceThroughMCP(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, t.TempDir())
	l.publish("notes", "One.", "")
	task := l.Run("task", "start", "Improve the notes")
	worker, planner := l.tools(task), l.tools(l.Run("task", "start", "Think", "--mode", "planning"))
	if !worker.listsEdit() || planner.listsEdit() {
		t.Errorf("the edit tool is listed for work: %t, for planning: %t", worker.listsEdit(), planner.listsEdit())
	}
	edit := func(body string) string {
		return fmt.Sprintf(`{"name": "notes", "text": %q, "expected_version": 1}`, skillGuide("notes", body))
	}
	planner.want(`All about notes`, "list_skills", `{}`)
	planner.want(`One\..*"version":1`, "read_skill", `{"name": "notes"}`)
	planner.want("planning task", "update_skill", edit("Two."))
	worker.want("no version was made", "update_skill", edit("One."))
	worker.want(`"version":2`, "update_skill", edit("Two."))
	l.tools(task).want(`"version":2`, "update_skill", edit("Two."))
	worker.want("is at version 2, not 1", "update_skill", edit("Three."))
	if all := bintest.RunJSON[client.Page[client.Skill]](l.Machine, "skills", "list", "notes").Items; len(all) != 2 || all[0].TaskID != task {
		t.Errorf("the versions are %+v", all)
	}
	l.Run("skills", "policy", "--default", "deny")
	worker.want("policy does not let", "update_skill", edit("Two."))
}

func TestAgentProposesASetupCommandAndAFailedOneIsRetried(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, t.TempDir())
	l.publish("notes", "One.", "steps:\n  - text: Make a file\nverify: {text: It is there, command: test -f ~/fixed}\n")
	l.install("notes")
	bintest.Showing(t, l.tg, l.owner, "waiting for model")
	agent := l.tools(l.Run("task", "start", "Help with the setup"))
	agent.want(`waiting_for_model.*Make a file`, "read_skill", `{"name": "notes"}`)
	agent.want("Do not run it yourself", "propose_setup_command", `{"name": "notes", "phase": "step", "command": "touch ~/made"}`)
	l.tap("Run this step", "touch ~/made")
	l.tap("Run this step", "It is there")
	l.WantSaid(1, "needs attention.*Step 1 +passed", "skills", "status", "notes", "--wait")

	if err := os.Rename(filepath.Join(l.userHome, "made"), filepath.Join(l.userHome, "fixed")); err != nil {
		t.Fatal(err)
	}
	retry := l.Start("skills", "status", "notes", "--retry", "--wait")
	l.tap("Run this step", "It is there")
	retry.WantExit(0).Stdout.Await(t, ": Ready")
}

func TestPublishFromAnAgentsShellOrAStepAlwaysAsks(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, t.TempDir())
	l.Run("connect", "codex")
	dir := t.TempDir()
	write := func(body string) { writeSkillFile(t, filepath.Join(dir, "SKILL.md"), skillGuide("notes", body)) }
	wantAsked := func(version int, author string) {
		t.Helper()
		emulator.WaitMessage(t, l.tg, l.owner.DM.Chat, func(m emulator.Message) bool {
			_, asks := m.Button("Update")
			return asks && strings.Contains(m.Text, fmt.Sprint("from version 1 to ", version)) && strings.Contains(m.Text, author+" (agent)")
		})
	}
	l.publish("notes", "One.", fmt.Sprintf("steps: [{text: Improve it, command: %q}]", fmt.Sprintf("'%s' skills publish '%s'", bintest.Binary(), dir)))
	l.install("notes")
	l.Run("skills", "updates", "notes", "auto")
	write("By a step.")
	l.tap("Run this step", "Improve it")
	wantAsked(2, "cli")
	for i, shell := range []struct{ variable, author string }{{"CODEX_THREAD_ID", "codex"}, {"CLAUDECODE", "cli"}, {"GEMINI_CLI", "cli"}} {
		write(shell.variable)
		l.With(shell.variable+"=1").WantSaid(0, "an agent's version", "skills", "publish", dir)
		wantAsked(3+i, shell.author)
	}
	agent := l.With("CLAUDECODE=1")
	agent.WantSaid(2, "CLAUDECODE is set", "skills", "publish", dir, "--person", "owner")
	l.Run("skills", "policy", "--default", "deny")
	agent.WantSaid(2, "policy does not let", "skills", "publish", dir)
}

func TestPlanModeSavesNoSkill(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, t.TempDir(), "CLAUDE_CODE_SESSION_ID=s1")
	l.publish("notes", "One.", "")
	dir := t.TempDir()
	writeSkillFile(t, filepath.Join(dir, "SKILL.md"), skillGuide("notes", "Two."))
	enter := func(mode string) {
		cmd := exec.Command(bintest.Binary(), "hook", "claude-code", "--patience", "1m")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(
			`{"session_id":"s1","cwd":%q,"hook_event_name":"UserPromptSubmit","permission_mode":%q}`, dir, mode))
		l.Spawn(cmd).WantExit(0)
	}
	tools := l.toolsWith("--agent", "claude-code")
	edit := fmt.Sprintf(`{"name": "notes", "text": %q, "expected_version": 1}`, skillGuide("notes", "Two."))

	enter("plan")
	tools.want("plan mode", "update_skill", edit)
	tools.want(`One\..*"version":1`, "read_skill", `{"name": "notes"}`)
	l.WantSaid(2, "plan mode", "skills", "publish", dir)
	l.WantSaid(2, "plan mode", "skills", "policy", "--default", "deny")
	l.WantSaid(0, "version 1", "skills", "show", "notes")

	enter("default")
	tools.want(`"version":2`, "update_skill", edit)
}
