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
	"github.com/gateway/gateway/internal/testkit/bintest"
)

// asUser returns a shell whose agents keep their settings under the folder, and nowhere else.
func asUser(m *bintest.Machine, folder string) *bintest.Machine {
	user := m.With()
	moved := regexp.MustCompile(`^(HOME=|USERPROFILE=|CLAUDE|CODEX|GEMINI)`)
	user.Env = append(slices.DeleteFunc(user.Env, moved.MatchString), "HOME="+folder, "USERPROFILE="+folder)
	return user
}

func codexTokens(m *bintest.Machine) int { return strings.Count(m.Run("token", "list"), " codex ") }

func TestConnectNamesAnOwnerWhereARuleNeedsOneAndOnlyOneCanBeMeant(t *testing.T) {
	t.Parallel()
	m := asUser(bintest.NewMachine(t), t.TempDir())
	wantOwner := func(agent string, want bool) {
		t.Helper()
		if said := m.Run("connect", agent); strings.Contains(said, "taken to work for owner") != want {
			t.Errorf("connecting %s said:\n%s", agent, said)
		}
	}
	m.Run("person", "add", "ann")
	wantOwner("codex", false)
	m.SaveInHome("gateway.toml", "[[rules]]\nname = 'peer'\nto = ['owner', 'ann']\nself_approval = false\n")
	wantOwner("codex", true)
	wantOwner("claude-code", true)
	call := m.SaveInHome("call.json", `{"attended": true, "tool": {"name": "Bash"}}`)
	wantParts(t, m.Run("rules", "check", "--agent", "claude-code", "--file", call), "May not approve: owner.")

	elsewhere := bintest.RunJSON[struct{ ID string }](m, "token", "create", "--agent", "gemini")
	wantOwner("gemini", false)
	m.Run("token", "revoke", elsewhere.ID)
	m.Run("person", "set", "ann", "--role", "owner")
	wantOwner("gemini", false)
}

func TestConnectIsSafeToRepeatAndToUndo(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	m := asUser(bintest.NewMachine(t), folder)
	m.WantSaid(1, "not connected", "connect", "codex", "--check")
	m.WantSaid(0, "Made a token.*hooks.json.*config.toml.*gateway serve.*until you trust them.*--check", "connect", "codex", "--grace", "2m")
	saved, err := os.Stat(filepath.Join(m.Home, "agents", "codex", "connection.json"))
	if err != nil || saved.Mode().Perm() != 0o600 {
		t.Fatalf("the token's file is %v: %v", saved, err)
	}
	m.WantSaid(0, "keeps its token.*up to date", "connect", "codex")
	if hooks, _ := os.ReadFile(filepath.Join(folder, ".codex", "hooks.json")); !strings.Contains(string(hooks), "--grace 2m") || codexTokens(m) != 1 {
		t.Errorf("there are %d tokens, and the hooks are %s", codexTokens(m), hooks)
	}
	m.WantSaid(1, "in place.*no gateway is running.*none has fired", "connect", "codex", "--check")

	m.Serve()
	m.Run("token", "revoke", bintest.RunJSON[struct {
		ID string `json:"token_id"`
	}](m, "connect", "codex").ID)
	m.WantSaid(1, "revoked", "connect", "codex", "--check")
	m.WantSaid(0, "Made a token", "connect", "codex")
	m.WantSaid(1, "accepts the token", "connect", "codex", "--check")

	m.WantSaid(0, "Removed hooks.*Revoked", "connect", "codex", "--undo")
	if left, _ := os.ReadDir(filepath.Join(folder, ".codex")); len(left) > 0 || codexTokens(m) != 0 {
		t.Errorf("undo left %v and %d tokens", left, codexTokens(m))
	}
	m.WantSaid(0, "not connected", "connect", "codex", "--undo")
}

func TestConnectTouchesNothingIfSettingsAreBroken(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	m := asUser(bintest.NewMachine(t), folder)
	if err := os.WriteFile(filepath.Join(folder, ".claude.json"), []byte("{oops"), 0o600); err != nil {
		t.Fatal(err)
	}
	m.WantSaid(2, `\.claude\.json: line 1.*Nothing was changed`, "connect", "claude-code")
	m.WantSaid(2, "not one of claude-code, codex, gemini", "connect", "claude")
	if all, _ := os.ReadDir(folder); len(all) != 1 {
		t.Errorf("the user has %v", all)
	}
	if _, err := os.Stat(m.Home); err == nil {
		t.Error("the home was made")
	}
}

func TestConnectToAnotherMachine(t *testing.T) {
	t.Parallel()
	office, laptop := bintest.NewMachine(t), asUser(bintest.NewMachine(t), t.TempDir())
	url := office.Serve().Stdout.Await(t, `(http://[^/\s]+)/login/`)
	token := office.Run("token", "create", "--agent", "laptop")
	connect := []string{"connect", "gemini", "--url", url}
	laptop.WantSaid(2, "needs --token", connect...)
	laptop.WantSaid(2, "a person's token", append(connect, "--token", office.Run("token", "create", "--person", "owner"))...)
	laptop.WantSaid(2, "wrong or was revoked", append(connect, "--token", token+"X")...)
	laptop.WantSaid(2, "no gateway is running", "away")

	laptop.WantSaid(0, "gateway run -- gemini --acp", append(connect, "--token", token)...)
	laptop.WantSaid(0, "keeps its token for the gateway at "+url, "connect", "gemini")
	laptop.WantSaid(1, "accepts the token", "connect", "gemini", "--check")
	laptop.Run("away")
	if p, err := (&client.Client{URL: url, Token: token}).Presence(t.Context()); err != nil || !p.Away {
		t.Errorf("the person is %+v: %v", p, err)
	}
	laptop.WantSaid(0, "gateway token revoke", "connect", "gemini", "--undo")
	if _, err := os.Stat(filepath.Join(laptop.Home, "gateway.db")); err == nil {
		t.Error("the laptop got a database")
	}
}

func TestConnectKeepsACopyOfATemporaryBinary(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	m := asUser(bintest.NewMachine(t), folder)
	temporary := filepath.Join(t.TempDir(), "go-build123", "b001", "exe")
	startShell(m, `mkdir -p "$1" && cp "$0" "$1" && "$1/gateway" connect gemini && rm -r "$1"`, temporary).WantExit(0)
	kept := filepath.Join(m.Home, "bin", "gateway")
	if settings, _ := os.ReadFile(filepath.Join(folder, ".gemini", "settings.json")); !strings.Contains(string(settings), kept+" hook") {
		t.Errorf("the settings are %s", settings)
	}
	m.Spawn(exec.Command(kept, "version")).WantExit(0)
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
			m := asUser(bintest.NewMachine(t), agent.Home)
			m.Home = filepath.Join(t.TempDir(), "it's my home")
			m.Env = append(m.Env, "GATEWAY_HOME="+m.Home)
			tg := m.WithTelegram()
			user := bintest.PairOwner(t, m.Serve(), tg)
			before, _ := os.ReadFile(agent.Settings)
			m.Run("connect", name)
			if name == "codex" {
				if out, err := agent.Command("exec", "--skip-git-repo-check", "hello").CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				m.WantSaid(1, "none has fired.*until you trust them", "connect", name, "--check")
			}

			agent.Model.On("ship it", agenttest.MCP("gateway", "request_approval", `{"title": "Ship release 7?"}`))
			var said bintest.Output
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
			bintest.PressOn(t, tg, user, "Approve", "Ship release 7?")
			agent.Model.Await("Go ahead, once")
			if err := cmd.Wait(); err != nil {
				t.Fatal(err)
			}

			m.WantSaid(0, "one last fired", "connect", name, "--check")
			person := m.With("GATEWAY_TOKEN=" + m.Run("token", "create", "--person", "owner"))
			if tasks := bintest.RunJSON[client.Page[client.Task]](person, "task", "list", "--all").Items; len(tasks) != c.tasks {
				t.Errorf("the tasks are %+v", tasks)
			}
			m.Run("connect", name, "--undo")
			if after, _ := os.ReadFile(agent.Settings); string(after) != string(before) {
				t.Errorf("undo left %s", after)
			}
		})
	}
}
