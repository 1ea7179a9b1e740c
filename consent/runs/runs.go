// Package runs records what happens after an approval: its one claim, and the outcome.
//
// The side that asked runs the command; the gateway never does. A run whose
// heartbeats stop becomes unknown, which blocks the same work until an outcome
// arrives or a person has read what may have happened and cleared it. Nothing is
// retried: running again takes a new request and a new approval.
package runs

import (
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// State is where a run stands.
type State string

// The states of a run.
const (
	Starting State = "starting"
	Running  State = "running"
	// Passed is known to have succeeded.
	Passed State = "passed"
	Failed State = "failed"
	// Ended has finished, and nothing says whether it succeeded.
	Ended State = "ended"
	// Blocked certainly never started.
	Blocked   State = "blocked"
	Unknown   State = "unknown"
	Abandoned State = "abandoned"
)

// Run is what has become of a claimed approval.
type Run struct {
	State State
	Record

	requestID string
	heardAt   time.Time
}

// Record is the part of a run that is stored as JSON.
type Record struct {
	// ClaimHash recognises the runner, whose claim id is not stored.
	ClaimHash string    `json:"claim_hash"`
	ClaimedAt time.Time `json:"claimed_at"`
	// Watched says that heartbeats are expected.
	Watched bool `json:"watched"`
	// Lock names the runner's OS lock, if it has one.
	Lock      string    `json:"lock,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	// SilentSince is the last sign of life of a run that is unknown.
	SilentSince time.Time `json:"silent_since,omitzero"`
	// OutOfReach says that its runner reported it as unknown, which no heartbeat then undoes.
	OutOfReach bool `json:"out_of_reach,omitempty"`
	// Restored says that it was unfinished in a backup, so what its runner said after that is lost.
	Restored bool `json:"restored,omitempty"`

	StoppedBy   *Act `json:"stopped_by,omitempty"`
	RecoveredBy *Act `json:"recovered_by,omitempty"`
	// RunnerGone says that, at Recover, the runner was known to be dead.
	RunnerGone bool `json:"runner_gone,omitempty"`
	ClearedBy  *Act `json:"cleared_by,omitempty"`

	// Outcome is set once the runner has reported one. For an abandoned run it came late.
	Outcome *Outcome `json:"outcome,omitempty"`
}

// Act is who did something to a run.
type Act struct {
	Name string    `json:"name"`
	Via  string    `json:"via"`
	At   time.Time `json:"at"`
}

func actOf(tx *store.Tx, by store.Actor) *Act { return &Act{Name: by.Name, Via: by.Via, At: tx.Now()} }

func (r Run) live() bool { return r.State == Starting || r.State == Running }

func runColumns(r *Run) []any {
	return []any{&r.requestID, &r.State, &r.heardAt, store.JSON[Record]{Of: &r.Record}}
}

// Of returns a request's run, and reports whether it has one.
func Of(tx *store.Tx, r consent.Request) (Run, bool, error) {
	if r.Claim != consent.ClaimTaken && r.Claim != consent.ClaimSpent && r.Claim != consent.ClaimCleared {
		return Run{}, false, nil
	}
	return store.One(tx, runColumns, selectRun, r.ID)
}

// Output returns the end of a run's output, with credentials masked.
func Output(tx *store.Tx, requestID string) (string, error) {
	output, err := store.Scalar[[]byte](tx, selectOutput, requestID)
	return string(output), err
}

// update stores a change that no card shows.
func (r Run) update(tx *store.Tx, request consent.Request) error {
	return tx.Exec(saveRun, request.ID, request.Workspace, request.TaskID, r.State, r.heardAt,
		store.JSON[Record]{Of: &r.Record})
}

// save stores a transition, and through its request the audit row and the edit of every card.
func (r Run) save(tx *store.Tx, request consent.Request, event store.EventType, by store.Actor) error {
	switch {
	case r.State == Abandoned:
		request.Claim = consent.ClaimCleared
	case r.Watched && (r.live() || r.State == Unknown):
		request.Claim = consent.ClaimTaken
	default:
		request.Claim = consent.ClaimSpent
	}
	if err := r.update(tx, request); err != nil {
		return err
	}
	if !r.heardAt.IsZero() {
		tx.Notify(silenceTopic)
	}
	return request.Save(tx, event, by)
}

func (r Run) becomeUnknown(tx *store.Tx, request consent.Request, by store.Actor) error {
	r.State, r.SilentSince, r.heardAt = Unknown, r.heardAt, time.Time{}
	if err := r.save(tx, request, store.RunUnknown, by); err != nil {
		return err
	}
	// An edit notifies nobody, and this needs a person.
	return request.Alert(tx)
}

// eachRun calls do with each run of a query and its request, until one call fails.
func eachRun(tx *store.Tx, do func(Run, consent.Request) error, query string, args ...any) error {
	return store.Each(tx, func(tx *store.Tx, run Run) error {
		request, err := consent.Load(tx, run.requestID)
		if err != nil {
			return err
		}
		return do(run, request)
	}, runColumns, query, args...)
}

// StopTask tells the runners of a task's runs to stop.
func StopTask(tx *store.Tx, taskID string, by store.Actor) error {
	return eachRun(tx, func(run Run, request consent.Request) (err error) {
		if run.Watched && run.StoppedBy == nil {
			run.StoppedBy = actOf(tx, by)
			err = run.save(tx, request, store.RunStopping, by)
		}
		return err
	}, selectOfTask, taskID)
}

// TaskEnded gives up on the results of a task's runs that send no heartbeats.
func TaskEnded(tx *store.Tx, taskID string) error {
	return eachRun(tx, func(run Run, request consent.Request) (err error) {
		if !run.Watched && run.live() {
			run.State = Unknown
			err = run.save(tx, request, store.RunUnreported, directory.Gateway())
		}
		return err
	}, selectOfTask, taskID)
}
