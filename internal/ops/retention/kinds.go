package retention

import (
	"math"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/clarify"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/steering/notice"
	"github.com/gateway/gateway/store"
)

// kind is a sort of subject. old lists candidates, and remove leaves alone those that are still needed.
type kind struct {
	old    func(*store.Tx, store.Sweep) ([]string, error)
	remove func(b *batch, id string) error
}

// kinds lists what a pass removes, in order: tasks come after all that refers to them.
func kinds() []kind {
	return []kind{
		{consent.Old, (*batch).request},
		{policy.Old, unlessHeld(policy.Purge)},
		{notice.Old, ofTask(notice.Subject{}.TaskOf, notice.Purge)},
		{steering.OldMessages, ofTask(steering.TaskOf, steering.PurgeMessage)},
		{steering.OldUpdates, ofTask(steering.TaskOf, steering.PurgeUpdate)},
		{task.Old, (*batch).task},
		{mediation.OldRemarks, unlessHeld(mediation.PurgeRemark)},
		{admin.OldAccess, unlessHeld(admin.PurgeAccess)},
		{files.Old, unlessHeld(files.Purge)},
	}
}

// scope is what a pass may remove: what was done with before a time and, if an agent is named, is that agent's.
type scope struct {
	before  time.Time
	agentID string
}

// covers reports whether a subject that is old enough may go.
func (s scope) covers(tx *store.Tx, id string) (bool, error) {
	if s.agentID == "" {
		return true, nil
	}
	owned, err := store.BelongsTo(tx, id, s.agentID)
	if owned || err != nil {
		return owned, err
	}
	// An update or a message may be counted with its task.
	taskID, err := steering.TaskOf(tx, id)
	if taskID == "" || err != nil {
		return false, err
	}
	return store.BelongsTo(tx, taskID, s.agentID)
}

// batch is one transaction of a pass.
type batch struct {
	scope
	tx      *store.Tx
	removed int
	// ofSetups is read when the first request needs it.
	ofSetups map[string]bool
}

// hold reports whether something has to stay, and purge removes its rows in one package.
type (
	hold  func(tx *store.Tx, id string) (bool, error)
	purge func(tx *store.Tx, id string) error
)

func (b *batch) held(id string, holds ...hold) (bool, error) {
	for _, holds := range append(holds, mediation.Owed, b.recent) {
		if held, err := holds(b.tx, id); held || err != nil {
			return true, err
		}
	}
	return false, nil
}

// recent holds a subject whose last event is too young, such as the outcome of
// a long run, or is not yet with a webhook.
func (b *batch) recent(tx *store.Tx, id string) (bool, error) {
	events, err := store.EventsOf(tx, id)
	if len(events) == 0 {
		return false, err
	}
	last := events[len(events)-1]
	needed, err := firstNeeded(tx, last.Workspace)
	return !last.At.Before(b.before) || last.Number >= needed, err
}

// firstNeeded returns the number of the oldest event that a webhook has yet to be told.
func firstNeeded(tx *store.Tx, workspace string) (int64, error) {
	oldest, needed, err := webhook.OldestNeeded(tx, workspace)
	if !needed {
		return math.MaxInt64, err
	}
	return oldest.Number, err
}

func (b *batch) taskOpen(tx *store.Tx, id string) (bool, error) {
	done, err := task.DoneBy(tx, id, b.before)
	return !done, err
}

func (b *batch) purge(id string, purges ...purge) error {
	shared := []purge{mediation.Forget, files.Release, store.ForgetKeys, store.Refund}
	for _, purge := range append(shared, purges...) {
		if err := purge(b.tx, id); err != nil {
			return err
		}
	}
	b.removed++
	return nil
}

// unlessHeld returns a kind's remove, which purges a subject that nothing holds.
func unlessHeld(p purge, holds ...hold) func(*batch, string) error {
	return func(b *batch, id string) error {
		if held, err := b.held(id, holds...); held {
			return err
		}
		return b.purge(id, p)
	}
}

// ofTask is unlessHeld for what stays as long as its task is open.
func ofTask(taskOf func(*store.Tx, string) (string, error), p purge) func(*batch, string) error {
	return func(b *batch, id string) error {
		taskID, err := taskOf(b.tx, id)
		if err != nil {
			return err
		}
		return unlessHeld(p, func(tx *store.Tx, _ string) (bool, error) { return b.taskOpen(tx, taskID) })(b, id)
	}
}

func (b *batch) task(id string) error {
	return unlessHeld(task.Purge, b.taskOpen, task.HasChildren, consent.AnyOfTask,
		policy.AnyOfTask, notice.AnyOfTask, steering.AnyOfTask)(b, id)
}

// request removes a request together with its successors, or none of them.
func (b *batch) request(id string) error {
	line, err := consent.Lineage(b.tx, id)
	if err == nil && b.ofSetups == nil {
		b.ofSetups, err = setup.Requests(b.tx)
	}
	if err != nil {
		return err
	}
	for _, r := range line {
		if !r.DoneBy(b.before) || b.ofSetups[r.ID] {
			return nil
		}
		taskOpen := func(tx *store.Tx, _ string) (bool, error) { return b.taskOpen(tx, r.TaskID) }
		outputOwed := func(tx *store.Tx, id string) (bool, error) { return mediation.Owed(tx, runs.OutputID(id)) }
		if held, err := b.held(r.ID, taskOpen, outputOwed, skills.Needs); held {
			return err
		}
	}
	for _, r := range line {
		if err := mediation.Forget(b.tx, runs.OutputID(r.ID)); err != nil {
			return err
		}
		if err := b.purge(r.ID, clarify.Purge, runs.Purge, skills.Purge, consent.Purge); err != nil {
			return err
		}
	}
	return nil
}
