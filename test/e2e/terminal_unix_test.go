//go:build unix

package e2e

import (
	"io"
	"os/exec"
	"testing"

	"github.com/creack/pty"

	"github.com/gateway/gateway/internal/testkit/need"
)

// onTerminal starts a session on a terminal. The process's stderr holds all that the screen shows.
func (s *site) onTerminal(cmd *exec.Cmd) (p *process, press func(keys string)) {
	cmd.Env, cmd.Dir = s.with("PS1=prompt>", "TERM=dumb", "HISTFILE=/dev/null").env, s.dir
	terminal, err := pty.Start(cmd)
	if err != nil {
		s.t.Fatal(err)
	}
	p = &process{t: s.t, cmd: cmd, exited: make(chan struct{})}
	go func() { _, _ = io.Copy(&p.stderr, terminal) }()
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	s.t.Cleanup(func() {
		p.kill()
		if _ = terminal.Close(); s.t.Failed() {
			s.t.Logf("the screen shows:\n%s", &p.stderr)
		}
	})
	return p, func(keys string) { _, _ = terminal.WriteString(keys) }
}

const ctrlC, ctrlZ = "\x03", "\x1a"

func TestCtrlCEndsACommandThatLeavesTheTerminalAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p, press := s.onTerminal(s.command("sh", "-c", "echo ready; exec sleep 600"))
	s.approve(p).stderr.await(t, "ready")
	press(ctrlC)
	p.wantExit(130)
	s.card("Failed", "SIGINT")
}

func TestCommandReadsTheTerminalWithNoShellAboveIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p, press := s.onTerminal(s.command("sh", "-c", `read a; echo "<$a>"; read b </dev/tty; echo "<$b>"; read c`))
	s.approve(p)
	press("one\n")
	p.stderr.await(t, "<one>")
	press(ctrlZ + "two\n") // nothing could continue it, so it does not stay stopped
	p.stderr.await(t, "<two>")
	press(ctrlC)
	p.wantExit(130)
	s.card("Failed", "SIGINT", "<two>")
}

func TestShellSuspendsAndContinuesACommand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	shell, press := s.onTerminal(exec.Command(need.Program(t, "bash"), "--norc", "--noediting", "-i"))
	press(binary + ` exec sh -c 'read a; echo "<$a>"; read b; echo "<$b>"; exit 5'` + "\n")
	s.approve(shell)
	press("one\n")
	shell.stderr.await(t, "<one>")
	press(ctrlZ)
	shell.stderr.await(t, `(?s)Stopped.*prompt>`)
	press("fg; echo status $?\ntwo\n")
	shell.stderr.await(t, `(?s)<two>.*status 5`)
	s.card("Failed", "Exit status 5")
}
