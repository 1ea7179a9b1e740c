package executor

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// Relayed lists the signals that a caller should catch and give to Job.Signals.
func Relayed() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

func readerLeft(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

// group is a process and its job object. What it starts before it has joined the job escapes a kill.
type group struct {
	leader *os.Process
	job    windows.Handle
}

func startGroup(path string, argv []string, attr *os.ProcAttr) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	attr.Sys = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	leader, err := os.StartProcess(path, argv, attr)
	if err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	// It has started, so failing to join the job cannot be reported as a blocked run.
	_ = leader.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return &group{leader: leader, job: job}, nil
}

// Ctrl-Break is the only signal that Windows sends to one group.
func (g *group) signal(os.Signal) { g.interrupt() }

func (g *group) interrupt() {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(g.leader.Pid))
}

func (g *group) kill() {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = g.leader.Kill()
}

// alive errs towards waiting out the grace period, after which the job is killed.
func (*group) alive() bool { return true }

func (g *group) wait() Outcome {
	state, err := g.leader.Wait()
	if err != nil {
		return Outcome{ExitCode: 255}
	}
	return Outcome{ExitCode: state.ExitCode()}
}

func (g *group) close() { _ = windows.CloseHandle(g.job) }
