package executor

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/gateway/gateway/internal/awake"
)

// groupPoll is how often an interrupted group whose leader has ended is looked at. No system announces its end.
const groupPoll = 20 * time.Millisecond

// StopCause begins the Cause of a run that ended because it was told to stop.
const StopCause = "it was stopped"

type process struct {
	began  time.Time
	group  *group
	output *recorder
}

func spawn(job Job) (*process, error) {
	p := &process{output: newRecorder()}
	stdin := job.Stdin
	if stdin == nil {
		nothing, err := os.Open(os.DevNull)
		if err != nil {
			return nil, err
		}
		defer nothing.Close()
		stdin = nothing
	}
	stdout, err := p.output.pipe(job.Stdout)
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	// Only one pipe can keep the two in the order in which they were written.
	stderr := stdout
	if !sameFile(job.Stdout, job.Stderr) {
		if stderr, err = p.output.pipe(job.Stderr); err != nil {
			return nil, err
		}
		defer stderr.Close()
	}
	// A nil Env would mean all of ours.
	attr := &os.ProcAttr{Dir: job.Dir, Env: append([]string{}, job.Env...), Files: []*os.File{stdin, stdout, stderr}}
	p.began = time.Now()
	p.group, err = startGroup(job.Path, job.Argv, attr)
	return p, err
}

func sameFile(a, b io.Writer) bool {
	stat := func(w io.Writer) os.FileInfo {
		if file, ok := w.(*os.File); ok {
			info, _ := file.Stat()
			return info
		}
		return nil
	}
	return a == nil && b == nil || os.SameFile(stat(a), stat(b))
}

// noteSignal stops the wait for a stuck reader of the output, if the signal asks us to exit.
func (p *process) noteSignal(s os.Signal) {
	if s == os.Interrupt || s == syscall.SIGTERM || s == syscall.SIGHUP || s == syscall.SIGQUIT {
		p.output.exiting.Store(true)
	}
}

// drain returns the output of a process that has ended.
func (p *process) drain(job Job, stopped <-chan struct{}) (output Output, lost error) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		output, lost = p.output.drain()
	}()
	for {
		select {
		case <-stopped:
			stopped = nil
			p.output.exiting.Store(true)
		case s := <-job.Signals:
			p.noteSignal(s)
		case <-drained:
			return output, lost
		}
	}
}

func (p *process) wait() Outcome {
	var outcome Outcome
	took := awake.Measure(p.began, func() { outcome = p.group.wait() })
	outcome.Duration = took
	return outcome
}

// await returns the process's exit. After an interruption it also waits for the rest of the group.
func (p *process) await(job Job, stopped <-chan struct{}, grace time.Duration) (outcome Outcome) {
	defer p.group.close()
	exited := make(chan Outcome, 1)
	go func() { exited <- p.wait() }()
	timers, stopTimers := context.WithCancel(context.Background())
	defer stopTimers()
	var overdue, graceOver <-chan struct{}
	if job.Timeout > 0 {
		overdue = awake.After(timers, job.Timeout)
	}
	var cause string
	interrupt := func(why string) {
		cause, stopped, overdue, graceOver = why, nil, nil, awake.After(timers, grace)
		p.output.exiting.Store(true)
		p.group.interrupt()
	}
	for {
		select {
		case <-stopped:
			interrupt(StopCause)
		case <-overdue:
			interrupt(fmt.Sprintf("it reached its time limit of %s", job.Timeout))
		case <-graceOver:
			p.group.kill()
			graceOver = nil
		case s := <-job.Signals:
			p.noteSignal(s)
			p.group.signal(s)
		case outcome = <-exited:
			for graceOver != nil && p.group.alive() {
				select {
				case <-graceOver:
					p.group.kill()
					graceOver = nil
				case <-time.After(groupPoll):
				}
			}
			outcome.Cause = cause
			return outcome
		}
	}
}
