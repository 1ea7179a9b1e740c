//go:build unix

package e2e

import (
	"io"
	"os/exec"
	"testing"

	"github.com/creack/pty"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

// onTerminal starts a session on a terminal. The process's stderr holds all that the screen shows.
func (s *site) onTerminal(cmd *exec.Cmd) (p *bintest.Process, press func(keys string)) {
	cmd.Env, cmd.Dir = s.With("PS1=prompt>", "TERM=dumb", "HISTFILE=/dev/null").Env, s.dir
	terminal, err := pty.Start(cmd)
	if err != nil {
		s.T.Fatal(err)
	}
	p = &bintest.Process{T: s.T, Cmd: cmd, Exited: make(chan struct{})}
	go func() { _, _ = io.Copy(&p.Stderr, terminal) }()
	go func() {
		_ = cmd.Wait()
		close(p.Exited)
	}()
	s.T.Cleanup(func() {
		p.Kill()
		if _ = terminal.Close(); s.T.Failed() {
			s.T.Logf("the screen shows:\n%s", &p.Stderr)
		}
	})
	return p, func(keys string) { _, _ = terminal.WriteString(keys) }
}

const ctrlC, ctrlZ = "\x03", "\x1a"

func TestCtrlCEndsACommandThatLeavesTheTerminalAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p, press := s.onTerminal(s.command("sh", "-c", "echo ready; exec sleep 600"))
	s.approve(p).Stderr.Await(t, "ready")
	press(ctrlC)
	p.WantExit(130)
	s.card("Failed", "SIGINT")
}

func TestCommandReadsTheTerminalWithNoShellAboveIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p, press := s.onTerminal(s.command("sh", "-c", `read a; echo "<$a>"; read b </dev/tty; echo "<$b>"; read c`))
	s.approve(p)
	press("one\n")
	p.Stderr.Await(t, "<one>")
	press(ctrlZ + "two\n") // nothing could continue it, so it does not stay stopped
	p.Stderr.Await(t, "<two>")
	press(ctrlC)
	p.WantExit(130)
	s.card("Failed", "SIGINT", "<two>")
}

func TestShellSuspendsAndContinuesACommand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	shell, press := s.onTerminal(exec.Command(need.Program(t, "bash"), "--norc", "--noediting", "-i"))
	press(bintest.Binary() + ` exec sh -c 'read a; echo "<$a>"; read b; echo "<$b>"; exit 5'` + "\n")
	s.approve(shell)
	press("one\n")
	shell.Stderr.Await(t, "<one>")
	press(ctrlZ)
	shell.Stderr.Await(t, `(?s)Stopped.*prompt>`)
	press("fg; echo status $?\ntwo\n")
	shell.Stderr.Await(t, `(?s)<two>.*status 5`)
	s.card("Failed", "Exit status 5")
}
