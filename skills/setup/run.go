package setup

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// StepVariable is set, to the skill's name, for a step.
const StepVariable = "GATEWAY_SETUP_STEP"

const (
	stepTimeout = 30 * time.Minute
	killAfter   = 5 * time.Second
	// finishAttempts outlasts a database that is away for some seconds.
	finishAttempts = 8
)

var finishRetry = backoff.Curve{First: 100 * time.Millisecond, Max: 2 * time.Second}

// run runs an approved step, in a folder of its own so that it leaves the skill's files as they are.
func (sv *Service) run(ctx context.Context, s Setup, r consent.Request) error {
	argv := r.Content.Command.Argv
	lockName, lock := sv.opts.Skills.Lock(s.Workspace, s.Name)
	path, lookErr := exec.LookPath(argv[0])
	folder := sv.opts.Skills.Folder(s.Workspace, s.Name)
	job := executor.Job{
		ID: r.ID, Lock: lock, Path: path, Argv: argv, Dir: sv.workFolder(s), Timeout: stepTimeout, KillAfter: killAfter,
		Env: append(slices.Clone(sv.opts.Environ), "SKILL_DIR="+folder, StepVariable+"="+s.Name),
	}
	job.Check = func() error {
		why, err := store.Fetch(ctx, sv.db, func(tx *store.Tx) (string, error) {
			return outdated(tx, consent.Machine(sv.opts.Skills.Disk), r)
		})
		if why != "" {
			err = errors.New(strings.TrimSuffix(why, "."))
		}
		return errors.Join(err, lookErr, os.MkdirAll(job.Dir, 0o700))
	}
	_, err := executor.Run(ctx, job, journal{sv: sv, request: r, lock: lockName, serving: ctx})
	return err
}

// journal records a step's run in the database.
type journal struct {
	sv      *Service
	request consent.Request
	lock    string
	// serving ends when the server is stopping, which stops the step.
	serving context.Context
}

func (j journal) agent() directory.Agent {
	return directory.Agent{ID: j.request.AgentID, Workspace: j.request.Workspace, Name: j.request.AgentName}
}

func (j journal) Claim(ctx context.Context, id string) error {
	return j.sv.db.Write(ctx, func(tx *store.Tx) error {
		claim := runs.Claim{ID: id, About: j.request.Content.Runnable, Watched: true, Lock: j.lock}
		return runs.TakeOwn(tx, j.agent(), j.request.ID, claim)
	})
}

func (j journal) report(ctx context.Context, report runs.Report) (stop bool, err error) {
	return store.Change(ctx, j.sv.db, func(tx *store.Tx) (bool, error) {
		if err := runs.AcceptReport(tx, j.agent(), j.request.ID, report); err != nil {
			return false, err
		}
		r, err := consent.Load(tx, j.request.ID)
		if err != nil {
			return false, err
		}
		run, _, err := runs.Of(tx, r)
		return run.StoppedBy != nil, err
	})
}

func (j journal) Running(ctx context.Context, id string) (bool, error) {
	report, err := runs.NewReport(id, runs.Outcome{State: runs.Running}, "")
	if err != nil {
		return false, err
	}
	return j.report(ctx, report)
}

func (j journal) Beat(ctx context.Context, id string) (bool, error) {
	watch := j.sv.db.Watch(consent.Topic(j.request.ID))
	defer watch.Stop()
	if j.serving.Err() != nil {
		return true, nil
	}
	if stop, err := j.Running(ctx, id); stop || err != nil {
		return stop, err
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(j.serving, cancel)()
	watch.Wait(waiting, j.sv.db.Now().Add(j.sv.opts.Pulse))
	return false, nil
}

func (j journal) Finish(ctx context.Context, id string, o executor.Outcome) error {
	if o.State != executor.Passed && o.Cause != "" && j.serving.Err() != nil {
		o.Cause = "the gateway was shutting down"
	}
	report, err := runs.ReportOf(id, o)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		_, err := j.report(ctx, report)
		if err == nil || attempt == finishAttempts || !backoff.Sleep(ctx, finishRetry.Delay(attempt)) {
			return err
		}
	}
}
