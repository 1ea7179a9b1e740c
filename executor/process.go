package executor

import (
	"fmt"
	"os"
	"time"
)

// groupPoll is how often an interrupted group whose leader has ended is looked at. No system announces its end.
const groupPoll = 20 * time.Millisecond

type process struct {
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
	stderr, err := p.output.pipe(job.Stderr)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	// A nil Env would mean all of ours.
	attr := &os.ProcAttr{Dir: job.Dir, Env: append([]string{}, job.Env...), Files: []*os.File{stdin, stdout, stderr}}
	p.group, err = startGroup(job.Path, job.Argv, attr)
	return p, err
}

// await returns the process's exit. After an interruption it also sees the rest of the group out.
func (p *process) await(job Job, stopped <-chan struct{}, grace time.Duration) (outcome Outcome) {
	defer p.group.close()
	exited := make(chan Outcome, 1)
	go func() { exited <- p.group.wait() }()
	var overdue, graceOver <-chan time.Time
	if job.Timeout > 0 {
		overdue = time.After(job.Timeout)
	}
	var cause string
	interrupt := func(why string) {
		cause, stopped, overdue, graceOver = why, nil, nil, time.After(grace)
		p.group.interrupt()
	}
	for {
		select {
		case <-stopped:
			interrupt("it was stopped")
		case <-overdue:
			interrupt(fmt.Sprintf("it reached its time limit of %s", job.Timeout))
		case <-graceOver:
			p.group.kill()
			graceOver = nil
		case s := <-job.Signals:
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
