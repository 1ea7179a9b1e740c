// Package executor starts one process at most once, and reports what became of it.
//
// It takes an OS lock on the work, claims it under an id that it never saves, and
// spawns only after the journal has accepted that it is running. After a crash at
// any point, nothing can therefore start the process under the same claim. It is
// not promised that the process dies with the executor.
//
// This package is not stable API, and may change.
package executor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/backoff"
)

const (
	defaultKillAfter = 10 * time.Second
	// maxStartDelay is how long ago the journal may have accepted Running when the process is spawned.
	maxStartDelay = 5 * time.Second
	// stoppingInterval paces the heartbeats after a Stop, which the journal answers at once.
	stoppingInterval = 250 * time.Millisecond
)

var beatRetry = backoff.Curve{First: 100 * time.Millisecond, Max: 2 * time.Second}

// Journal durably records one run. Every call is safe to repeat with the same claim.
type Journal interface {
	// Claim takes the approval. It succeeds for one claim only, ever.
	Claim(ctx context.Context, claim string) error
	// Running records that the process is about to be spawned.
	Running(ctx context.Context, claim string) (stop bool, err error)
	// Beat is a sign of life. It returns when the next is due, or sooner with stop.
	Beat(ctx context.Context, claim string) (stop bool, err error)
	Finish(ctx context.Context, claim string, o Outcome) error
}

// Job is a process to run.
type Job struct {
	// ID names the run to whoever probes its lock.
	ID string
	// Lock is the file whose lock stands for the work. Its folder is made if need be.
	Lock string

	// Path is the program, and Argv starts with the name that it is called by.
	Path string
	Argv []string
	Dir  string
	Env  []string
	// Stdin may be nil, for none. Stdout and Stderr may be nil, to only keep the output.
	Stdin          *os.File
	Stdout, Stderr io.Writer
	// Signals, if set, are passed on to the process group.
	Signals <-chan os.Signal

	// Check, if set, runs last before the start. Its error blocks the run.
	Check func() error
	// Timeout, if set, interrupts the process group, as Stop does. KillAfter later
	// the group is killed; the default is ten seconds. Neither counts the time in
	// which the executor is itself suspended.
	Timeout, KillAfter time.Duration
}

// State is how a run ended.
type State string

// The ends of a run.
const (
	Passed State = "passed"
	Failed State = "failed"
	// Blocked means that the process certainly never started.
	Blocked State = "blocked"
)

// Outcome is what became of a job.
type Outcome struct {
	State State
	// ExitCode is the status as a shell gives it: 128 and the number, for a Signal.
	ExitCode int
	Signal   string
	// Cause says why the run was blocked or interrupted, or failed with an ExitCode of 0.
	Cause string
	// Duration is how long the process ran. It is zero if that is not known.
	Duration time.Duration
	Output   Output
}

// Exit returns the exit code, or nil if the process never started.
func (o Outcome) Exit() *int {
	if o.State == Blocked {
		return nil
	}
	return &o.ExitCode
}

// ErrUnrecorded comes with an outcome that the journal could not be told.
var ErrUnrecorded = errors.New("the outcome could not be recorded")

// Run runs the job. With any error but ErrUnrecorded, it has started nothing and
// has no outcome. The end of ctx prevents a start; it does not stop a process.
func Run(ctx context.Context, job Job, journal Journal) (Outcome, error) {
	held, err := acquire(ctx, job.Lock, job.ID)
	if err != nil {
		return Outcome{}, err
	}
	defer held.release()
	claim := rand.Text()
	if err := journal.Claim(ctx, claim); err != nil {
		return Outcome{}, err
	}
	outcome := run{Job: job, journal: journal, claim: claim, lock: held}.start(ctx)
	if err := journal.Finish(context.WithoutCancel(ctx), claim, outcome); err != nil {
		return outcome, fmt.Errorf("%w: %w", ErrUnrecorded, err)
	}
	return outcome, nil
}

type run struct {
	Job
	journal Journal
	claim   string
	lock    *lock
}

func (r run) start(ctx context.Context) Outcome {
	err := r.prepare(ctx)
	var p *process
	if err == nil {
		p, err = spawn(r.Job)
	}
	if err != nil {
		return Outcome{State: Blocked, Cause: err.Error()}
	}
	r.lock.markSpawned()
	return r.supervise(p)
}

// prepare returns nil once the journal has just said that the process may start.
func (r run) prepare(ctx context.Context) error {
	if r.Check != nil {
		if err := r.Check(); err != nil {
			return err
		}
	}
	for ctx.Err() == nil {
		// The wall clock, unlike the monotonic one, also counts a suspended machine.
		asked := time.Now().Round(0)
		switch stop, err := r.journal.Running(ctx, r.claim); {
		case err != nil:
			return err
		case stop:
			return errors.New(StopCause + " before it started")
		case ctx.Err() == nil && time.Since(asked) < maxStartDelay:
			return nil
		}
	}
	return errors.New("its runner was interrupted before it started")
}

func (r run) supervise(p *process) Outcome {
	// Heartbeats go on until the output is drained, which a slow reader can delay.
	beating, stopBeating := context.WithCancel(context.Background())
	var beats sync.WaitGroup
	defer beats.Wait()
	defer stopBeating()
	stopped := make(chan struct{})
	beats.Go(func() { r.beat(beating, sync.OnceFunc(func() { close(stopped) })) })

	outcome := p.await(r.Job, stopped, cmp.Or(r.KillAfter, defaultKillAfter))
	var lost error
	outcome.Output, lost = p.drain(r.Job, stopped)
	if lost != nil {
		outcome.Cause = cmp.Or(outcome.Cause, "some of its output was lost: "+lost.Error())
	}
	// A program that is interrupted may well clean up and exit with 0, with its work half done.
	outcome.State = Failed
	if outcome.ExitCode == 0 && outcome.Cause == "" {
		outcome.State = Passed
	}
	return outcome
}

// beat outlasts a journal that is away: the process runs on either way.
func (r run) beat(ctx context.Context, stop func()) {
	for failures := 0; ctx.Err() == nil; {
		told, err := r.journal.Beat(ctx, r.claim)
		switch {
		case err != nil:
			failures++
			backoff.Sleep(ctx, beatRetry.Delay(failures))
		case told:
			stop()
			backoff.Sleep(ctx, stoppingInterval)
		default:
			failures = 0
		}
	}
}
