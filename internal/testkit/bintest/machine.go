package bintest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

// Machine is a user's shell: a fresh home, and none of the tester's own settings.
type Machine struct {
	T    testing.TB
	Home string
	Env  []string
}

// NewMachine returns a machine on which nothing runs yet.
func NewMachine(t testing.TB) *Machine {
	Binary() // now, so that the build is no part of what a test times or waits for
	home := filepath.Join(t.TempDir(), "home")
	return &Machine{T: t, Home: home, Env: append(Environ(), "GATEWAY_HOME="+home, "GATEWAY_LISTEN=0")}
}

var setting = regexp.MustCompile(`^((GATEWAY|TELEGRAM|SLACK|DISCORD)_|(CLAUDECODE|CODEX_THREAD_ID|GEMINI_CLI)=)`)

// Environ returns the tester's environment without the variables that the gateway reads.
func Environ() []string { return slices.DeleteFunc(os.Environ(), setting.MatchString) }

// With returns another shell on the machine, with more variables.
func (m *Machine) With(variables ...string) *Machine {
	return &Machine{T: m.T, Home: m.Home, Env: slices.Concat(m.Env, variables)}
}

// WithTelegram sets the machine up for a new Telegram emulator, and returns that.
func (m *Machine) WithTelegram() *telegram.Server {
	tg := telegram.New(m.T)
	m.Env = append(m.Env, "TELEGRAM_BOT_TOKEN="+tg.Token(), "TELEGRAM_API_URL="+tg.URL())
	return tg
}

// Start starts the gateway with the arguments.
func (m *Machine) Start(args ...string) *Process { return m.Spawn(exec.Command(Binary(), args...)) }

// Spawn starts any command in this shell. A test that fails logs what it printed.
func (m *Machine) Spawn(cmd *exec.Cmd) *Process {
	m.T.Helper()
	p := &Process{T: m.T, Cmd: cmd}
	cmd.Env, cmd.Stdout, cmd.Stderr = m.Env, &p.Stdout, &p.Stderr
	m.T.Cleanup(func() {
		if m.T.Failed() {
			m.T.Logf("%s\nstdout: %s\nstderr: %s", cmd, &p.Stdout, &p.Stderr)
		}
	})
	Must(m.T, p.Start())
	return p
}

// Serve starts the server, and waits until it has printed its login link.
func (m *Machine) Serve() *Process {
	m.T.Helper()
	p := m.Start("serve")
	p.Stdout.Await(m.T, `/login/`)
	return p
}

// Run returns what a command that must succeed prints.
func (m *Machine) Run(args ...string) string {
	m.T.Helper()
	return strings.TrimSpace(m.Start(args...).WantExit(0).Stdout.String())
}

// WantSaid runs a command, and checks its exit status and that its output matches the pattern.
func (m *Machine) WantSaid(status int, pattern string, args ...string) {
	m.T.Helper()
	p := m.Start(args...).WantExit(status)
	if said := p.Stdout.String() + p.Stderr.String(); !regexp.MustCompile("(?s)" + pattern).MatchString(said) {
		m.T.Errorf("%s said %q, want %s", args, said, pattern)
	}
}

// RunJSON runs a command with --json, and decodes what it prints.
func RunJSON[T any](m *Machine, args ...string) (value T) {
	m.T.Helper()
	if err := json.Unmarshal([]byte(m.Run(append(args, "--json")...)), &value); err != nil {
		m.T.Fatal(err)
	}
	return value
}

// Must ends the test if any of the errors is not nil.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// SaveInHome writes a file in the home, and returns its path.
func (m *Machine) SaveInHome(name, text string) string {
	m.T.Helper()
	path := filepath.Join(m.Home, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		m.T.Fatal(err)
	}
	return path
}
