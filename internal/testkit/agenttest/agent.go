// Package agenttest runs real coding agents, pinned and installed from npm, against
// scripted models on loopback. Each gets a fresh home, a folder to work in and an
// environment that holds nothing of the test's own but PATH.
package agenttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/need"
)

// Agent is an installed agent that is ready to run.
type Agent struct {
	// Model is nil for an agent that needs none.
	Model *Model
	// Home and Dir are the agent's HOME and its working folder.
	Home, Dir string
	// Settings is the file in Home that points the agent at Model.
	Settings string
	// Argv starts the agent, and Env is its whole environment. A test may add to both.
	Argv, Env []string

	t testing.TB
}

func newAgent(t testing.TB, pinned, script string) *Agent {
	t.Helper()
	path := filepath.Join(need.NPM(t, pinned), "node_modules", filepath.FromSlash(script))
	a := &Agent{t: t, Home: t.TempDir(), Dir: t.TempDir(), Argv: []string{need.Program(t, "node"), path}}
	a.Env = []string{"HOME=" + a.Home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "NO_COLOR=1"}
	return a
}

// ExampleACP is the example agent of the official ACP library. In each turn it asks once to edit a file.
func ExampleACP(t testing.TB) *Agent {
	t.Helper()
	return newAgent(t, "@agentclientprotocol/sdk@0.14.1", "@agentclientprotocol/sdk/dist/examples/agent.js")
}

// Command runs the agent with more arguments, until the test ends or Patience runs out.
func (a *Agent) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(a.t.Context(), Patience)
	a.t.Cleanup(cancel)
	return a.CommandContext(ctx, args...)
}

// CommandContext runs the agent with more arguments, until ctx ends.
func (a *Agent) CommandContext(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, a.Argv[0], slices.Concat(a.Argv[1:], args)...)
	cmd.Dir, cmd.Env = a.Dir, slices.Clone(a.Env)
	// Codex's launcher passes this signal on to the real program, which killing it would leave running.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Write puts a file in the agent's home, and returns its path.
func (a *Agent) Write(name, content string) string {
	a.t.Helper()
	path := filepath.Join(a.Home, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		a.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		a.t.Fatal(err)
	}
	return path
}
