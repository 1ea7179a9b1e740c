//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

func TestTabCompletesInBash(t *testing.T) {
	t.Parallel()
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		need.Missing(t, "bash-completion is not installed")
	}
	folder := t.TempDir()
	m := asUser(bintest.NewMachine(t), folder).With("PATH="+filepath.Dir(bintest.Binary())+":"+os.Getenv("PATH"), "TERM=dumb")
	m.Run("person", "add", "reviewer")
	m.Run("person", "add", "night's watch")
	m.Run("person", "add", "auditor", "--workspace", "other")
	m.Run("token", "create", "--agent", "deployer")
	if err := os.WriteFile(filepath.Join(folder, "proof.json"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	bash := exec.Command(need.Program(t, "bash"), "--norc", "-i")
	bash.Env, bash.Dir = m.Env, folder
	terminal, err := pty.Start(bash)
	if err != nil {
		t.Fatal(err)
	}
	var screen bintest.Output
	t.Cleanup(func() {
		_, _, _ = bash.Process.Kill(), bash.Wait(), terminal.Close()
		if t.Failed() {
			t.Log(&screen)
		}
	})
	go func() { _, _ = terminal.WriteTo(&screen) }()
	press := func(keys string) {
		if _, err := terminal.WriteString(keys); err != nil {
			t.Fatal(err)
		}
	}
	press("source " + library + `; source <(gateway completion bash); show() { local IFS='|'; echo "$1<${*:3}>"; }; show ready` + "\n")
	screen.Await(t, "ready<>")
	for i, c := range [][2]string{
		{"service ins", "service|install"},
		{"connect cl", "connect|claude-code"},
		{"hook ge", "hook|gemini"},
		{"platform add te", "platform|add|telegram"},
		{"unpair --platform sl", "unpair|--platform|slack"},
		{"token create --agent de", "token|create|--agent|deployer"},
		{"person remove re", "person|remove|reviewer"},
		{"login --person ni", "login|--person|night's watch"},
		{"login --workspace other --person au", "login|--workspace|other|--person|auditor"},
		{"ask x --to owner,re", "ask|x|--to|owner,reviewer"},
		{"ask x --attach pro", "ask|x|--attach|proof.json"},
		{"verify pro", "verify|proof.json"},
		{"ask pro", "ask|pro"},
	} {
		// After Tab, Ctrl-A puts `show` before the line, so that it prints its words.
		label := "case" + string(rune('a'+i))
		press("gateway " + c[0] + "\t\x01show " + label + " \n")
		if got := screen.Await(t, label+`<(.*)>`); got != c[1] {
			t.Errorf("%q became %q, want %q", c[0], got, c[1])
		}
	}
}

func TestCompletionMakesNoHome(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	if out := m.Run("__complete", "login", "--person", ""); out != ":4" {
		t.Errorf("it offered %q", out)
	}
	if _, err := os.Stat(m.Home); err == nil {
		t.Error("it made a home")
	}
}

func TestCompletionScriptsAreForKnownShellsOnly(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	for shell, hook := range map[string]string{"zsh": "#compdef gateway", "fish": "complete -c gateway", "powershell": "Register-ArgumentCompleter"} {
		if !strings.Contains(m.Run("completion", shell), hook) {
			t.Errorf("the script for %s lacks %q", shell, hook)
		}
	}
	m.WantSaid(2, "^gateway: .*bash, zsh, fish, powershell", "completion", "tcsh")
}
