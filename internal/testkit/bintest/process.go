package bintest

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// Output is what a process has printed so far.
type Output struct {
	emulator.Signal
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	defer o.Notify()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// Await returns the pattern's last group once it has been printed.
func (o *Output) Await(t testing.TB, pattern string) string {
	t.Helper()
	var match []string
	emulator.Wait(t, o, "output that matches "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(o.String())
		return match != nil
	})
	return match[len(match)-1]
}

// Process is a command that a test has started.
type Process struct {
	T              testing.TB
	Cmd            *exec.Cmd
	Stdout, Stderr Output
	Exited         chan struct{}
}

// Start starts Cmd, and kills it when the test ends. Most tests use Machine.Spawn.
func (p *Process) Start() error {
	p.Exited = make(chan struct{})
	if err := p.Cmd.Start(); err != nil {
		close(p.Exited)
		return err
	}
	go func() {
		defer close(p.Exited)
		_ = p.Cmd.Wait() // its status is read from ProcessState
	}()
	p.T.Cleanup(func() { p.Kill() })
	return nil
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool { return !isClosed(p.Exited) }

// Kill is kill -9. It reports whether that is what ended the process.
func (p *Process) Kill() bool {
	if !p.Running() {
		return false
	}
	_ = p.Cmd.Process.Kill() // it may have just ended
	<-p.Exited
	return p.Cmd.ProcessState.ExitCode() == -1
}

// Signal sends a signal to the process.
func (p *Process) Signal(s os.Signal) {
	p.T.Helper()
	if err := p.Cmd.Process.Signal(s); err != nil {
		p.T.Fatal(err)
	}
}

type closing <-chan struct{}

func (c closing) Changed() <-chan struct{} { return c }

// AwaitClosed waits until c is closed.
func AwaitClosed(t testing.TB, what string, c <-chan struct{}) {
	t.Helper()
	emulator.Wait(t, closing(c), what, func() bool { return isClosed(c) })
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// WantExit waits for the end, and checks the exit status.
func (p *Process) WantExit(want int) *Process {
	p.T.Helper()
	AwaitClosed(p.T, "the end of "+p.Cmd.String(), p.Exited)
	if got := p.Cmd.ProcessState.ExitCode(); got != want {
		p.T.Fatalf("%s exited %d, want %d", p.Cmd, got, want)
	}
	return p
}

// Request waits until the command says which request it waits on, and returns its id.
func (p *Process) Request() string {
	p.T.Helper()
	return p.Stderr.Await(p.T, `decision on (req_\w+),`)
}

// WantOutput waits for the end, and checks the exit status and stdout.
func (p *Process) WantOutput(status int, want string) {
	p.T.Helper()
	if got := p.WantExit(status).Stdout.String(); got != want {
		p.T.Errorf("%s printed %q, want %q", p.Cmd, got, want)
	}
}
