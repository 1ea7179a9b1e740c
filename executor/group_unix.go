//go:build unix

package executor

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Relayed lists the signals that a caller should catch and give to Job.Signals.
func Relayed() []os.Signal {
	relayed := []os.Signal{
		unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2,
		unix.SIGWINCH, unix.SIGTSTP, unix.SIGPIPE,
	}
	if !signal.Ignored(unix.SIGHUP) { // as it is under nohup
		relayed = append(relayed, unix.SIGHUP)
	}
	return relayed
}

func readerLeft(err error) bool { return errors.Is(err, unix.EPIPE) }

// group is a process and all that it starts, unless they leave on purpose.
type group struct {
	leader *os.Process
	id     int
	// terminal is open once the group has been stopped for wanting it.
	terminal *os.File
}

func startGroup(path string, argv []string, attr *os.ProcAttr) (*group, error) {
	attr.Sys = &syscall.SysProcAttr{Setpgid: true}
	leader, err := os.StartProcess(path, argv, attr)
	if err != nil {
		return nil, err
	}
	return &group{leader: leader, id: leader.Pid}, nil
}

func (g *group) signal(s os.Signal) {
	// SIGPIPE is caught only so that it cannot end us: the closed pipe tells the process.
	if number, ok := s.(syscall.Signal); ok && number != unix.SIGPIPE {
		_ = unix.Kill(-g.id, number) // the group may have gone
	}
}

func (g *group) interrupt() {
	g.signal(unix.SIGINT)
	g.signal(unix.SIGCONT) // or a stopped process would not hear of it
}

func (g *group) kill() { g.signal(unix.SIGKILL) }

func (g *group) alive() bool { return unix.Kill(-g.id, 0) == nil }

func (g *group) wait() Outcome {
	for {
		var status unix.WaitStatus
		_, err := unix.Wait4(g.id, &status, unix.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			// Only if something else in this process has reaped it.
			return Outcome{ExitCode: 255}
		case status.Exited():
			return Outcome{ExitCode: status.ExitStatus()}
		case status.Signaled():
			return Outcome{ExitCode: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
		case status.Stopped():
			g.stopped(status.StopSignal())
		}
	}
}

// stopped does a shell's job control. The group gets the terminal only when it
// asks, so that a pager further down a pipeline keeps it otherwise.
func (g *group) stopped(by syscall.Signal) {
	if by != unix.SIGTTIN && by != unix.SIGTTOU && by != unix.SIGTSTP {
		return // whoever stopped it will continue it
	}
	if g.terminal == nil {
		var err error
		if g.terminal, err = os.OpenFile("/dev/tty", os.O_RDWR, 0); err != nil {
			g.signal(unix.SIGCONT) // with no terminal there is no shell to do it
			return
		}
		signal.Ignore(unix.SIGTTOU) // which taking the terminal back would raise
	}
	// A session's own group, as under `ssh -t`, has no shell above it to continue it.
	session, _ := unix.Getsid(0)
	if by == unix.SIGTSTP && session != unix.Getpgrp() || by != unix.SIGTSTP && !g.passTerminal(unix.Getpgrp(), g.id) {
		// Ctrl-Z, or we are in the background ourselves: stop too, until the shell continues us.
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, unix.SIGCONT)
		defer signal.Stop(continued)
		g.passTerminal(g.id, unix.Getpgrp())
		_ = unix.Kill(0, unix.SIGSTOP)
		<-continued
	}
	g.signal(unix.SIGCONT)
}

// passTerminal moves the terminal from one process group to another, if the first has it.
func (g *group) passTerminal(from, to int) bool {
	fd := int(g.terminal.Fd())
	holder, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil && holder == from && unix.IoctlSetPointerInt(fd, unix.TIOCSPGRP, to) == nil
}

func (g *group) close() {
	if g.terminal != nil {
		g.passTerminal(g.id, unix.Getpgrp())
		_ = g.terminal.Close()
	}
	_ = g.leader.Release()
}
