package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/agenttest"
)

// asUser returns a shell whose agents keep their settings under the folder, and nowhere else.
func (m *machine) asUser(folder string) *machine {
	user := m.with()
	moved := regexp.MustCompile(`^(HOME=|USERPROFILE=|CLAUDE|CODEX|GEMINI)`)
	user.env = append(slices.DeleteFunc(user.env, moved.MatchString), "HOME="+folder, "USERPROFILE="+folder)
	return user
}

func (m *machine) codexTokens() int { return strings.Count(m.run("token", "list"), " codex ") }

func TestConnectIsSafeToRepeatAndToUndo(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	m := newMachine(t).asUser(folder)
	m.wantSaid(1, "not connected", "connect", "codex", "--check")
	m.wantSaid(0, "Made a token.*hooks.json.*config.toml.*gateway serve.*until you trust them.*--check", "connect", "codex", "--grace", "2m")
	saved, err := os.Stat(filepath.Join(m.home, "agents", "codex", "connection.json"))
	if err != nil || saved.Mode().Perm() != 0o600 {
		t.Fatalf("the token's file is %v: %v", saved, err)
	}
	m.wantSaid(0, "keeps its token.*up to date", "connect", "codex")
	if hooks, _ := os.ReadFile(filepath.Join(folder, ".codex", "hooks.json")); !strings.Contains(string(hooks), "--grace 2m") || m.codexTokens() != 1 {
		t.Errorf("there are %d tokens, and the hooks are %s", m.codexTokens(), hooks)
	}
	m.wantSaid(1, "in place.*no gateway is running.*none has fired", "connect", "codex", "--check")

	m.serve()
	m.run("token", "revoke", runJSON[struct {
		ID string `json:"token_id"`
	}](m, "connect", "codex").ID)
	m.wantSaid(1, "revoked", "connect", "codex", "--check")
	m.wantSaid(0, "Made a token", "connect", "codex")
	m.wantSaid(1, "accepts the token", "connect", "codex", "--check")

	m.wantSaid(0, "Removed hooks.*Revoked", "connect", "codex", "--undo")
	if left, _ := os.ReadDir(filepath.Join(folder, ".codex")); len(left) > 0 || m.codexTokens() != 0 {
		t.Errorf("undo left %v and %d tokens", left, m.codexTokens())
	}
	m.wantSaid(0, "not connected", "connect", "codex", "--undo")
}

func TestConnectTouchesNothingIfSettingsAreBroken(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	m := newMachine(t).asUser(folder)
	if err := os.WriteFile(filepath.Join(folder, ".claude.json"), []byte("{oops"), 0o600); err != nil {
		t.Fatal(err)
	}
	m.wantSaid(2, `\.claude\.json: line 1.*Nothing was changed`, "connect", "claude-code")
	m.wantSaid(2, "not one of claude-code, codex, gemini", "connect", "claude")
	if all, _ := os.ReadDir(folder); len(all) != 1 {
		t.Errorf("the user has %v", all)
	}
	if _, err := os.Stat(m.home); err == nil {
		t.Error("the home was made")
	}
}

func TestConnectToAnotherMachine(t *testing.T) {
	t.Parallel()
	office, laptop := newMachine(t), newMachine(t).asUser(t.TempDir())
	url := office.serve().stdout.await(t, `(http://[^/\s]+)/login/`)
	token := office.run("token", "create", "--agent", "laptop")
	connect := []string{"connect", "gemini", "--url", url}
	laptop.wantSaid(2, "needs --token", connect...)
	laptop.wantSaid(2, "a person's token", append(connect, "--token", office.run("token", "create", "--person", "owner"))...)
	laptop.wantSaid(2, "wrong or was revoked", append(connect, "--token", token+"X")...)
	laptop.wantSaid(2, "no gateway is running", "away")

	laptop.wantSaid(0, "gateway run -- gemini --acp", append(connect, "--token", token)...)
	laptop.wantSaid(0, "keeps its token for the gateway at "+url, "connect", "gemini")
	laptop.wantSaid(1, "accepts the token", "connect", "gemini", "--check")
	laptop.run("away")
	if p, err := (&client.Client{URL: url, Token: token}).Presence(t.Context()); err != nil || !p.Away {
		t.Errorf("the person is %+v: %v", p, err)
	}
	laptop.wantSaid(0, "gateway token revoke", "connect", "gemini", "--undo")
	if _, err := os.Stat(filepath.Join(laptop.home, "gateway.db")); err == nil {
		t.Error("the laptop got a database")
	}
}

func TestConnectKeepsACopyOfATemporaryBinary(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	m := newMachine(t).asUser(folder)
	temporary := filepath.Join(t.TempDir(), "go-build123", "b001", "exe")
	m.shell(`mkdir -p "$1" && cp "$0" "$1" && "$1/gateway" connect gemini && rm -r "$1"`, temporary).wantExit(0)
	kept := filepath.Join(m.home, "bin", "gateway")
	if settings, _ := os.ReadFile(filepath.Join(folder, ".gemini", "settings.json")); !strings.Contains(string(settings), kept+" hook") {
		t.Errorf("the settings are %s", settings)
	}
	m.spawn(exec.Command(kept, "version")).wantExit(0)
}

func TestRealAgentsTakeWhatConnectWrote(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		install func(testing.TB) *agenttest.Agent
		args    []string
		// tasks is 1 where the host tells its MCP server which conversation calls.
		tasks int
	}{
		"codex":  {agenttest.Codex, []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "ship it"}, 1},
		"gemini": {agenttest.Gemini, []string{"-p", "ship it"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agent := c.install(t)
			m := newMachine(t).asUser(agent.Home)
			m.home = filepath.Join(t.TempDir(), "it's my home")
			m.env = append(m.env, "GATEWAY_HOME="+m.home)
			tg := m.withTelegram()
			user := pairOwner(t, m.serve(), tg)
			before, _ := os.ReadFile(agent.Settings)
			m.run("connect", name)
			if name == "codex" {
				if out, err := agent.Command("exec", "--skip-git-repo-check", "hello").CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				m.wantSaid(1, "none has fired.*until you trust them", "connect", name, "--check")
			}

			agent.Model.On("ship it", agenttest.MCP("gateway", "request_approval", `{"title": "Ship release 7?"}`))
			var said output
			cmd := agent.Command(c.args...)
			cmd.Stdout, cmd.Stderr = &said, &said
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("%s said: %s", name, &said)
				}
			})
			agent.Model.Await("ship it")
			pressOn(t, tg, user, "Approve", "Ship release 7?")
			agent.Model.Await("Go ahead, once")
			if err := cmd.Wait(); err != nil {
				t.Fatal(err)
			}

			m.wantSaid(0, "one last fired", "connect", name, "--check")
			person := m.with("GATEWAY_TOKEN=" + m.run("token", "create", "--person", "owner"))
			if tasks := runJSON[client.Page[client.Task]](person, "task", "list", "--all").Items; len(tasks) != c.tasks {
				t.Errorf("the tasks are %+v", tasks)
			}
			m.run("connect", name, "--undo")
			if after, _ := os.ReadFile(agent.Settings); string(after) != string(before) {
				t.Errorf("undo left %s", after)
			}
		})
	}
}
