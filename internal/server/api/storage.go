package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

// finishing lists the operations with which an agent ends work that is under way. What they store
// is counted, and never refused. Every other change is new work.
var finishing = []string{
	"cancel-request", "claim-approval", "report-outcome",
	"acknowledge-messages", "seal-task", "finish-task", "cancel-task",
}

// storageLimit returns the limit that applies to a route, as store.Account takes it.
func (s *service) storageLimit(r route) int64 {
	// A read stores at most that a silent task is back.
	if r.method == http.MethodGet || slices.Contains(finishing, r.id) {
		return 0
	}
	return s.StorageLimit
}

// charge runs fn, and counts what it stores against the caller if that is an agent.
func charge(ctx context.Context, tx *store.Tx, who directory.Caller, fn func() error) error {
	if who.Agent == nil {
		return fn()
	}
	return tx.Charge(store.Account{AgentID: who.Agent.ID, Limit: callOf(ctx).storageLimit}, fn)
}

// shortText is how much of a summary or a run's output is stored even for an agent that is overdrawn.
const shortText = 1 << 10

// tooLong keeps an agent from filling the disk by starting small pieces of work and ending them with long texts.
func (s *service) tooLong(tx *store.Tx, agent directory.Agent, text string) (bool, error) {
	if len(text) <= shortText {
		return false, nil
	}
	return tx.Overdrawn(store.Account{AgentID: agent.ID, Limit: s.StorageLimit})
}

func (s *service) checkSummary(tx *store.Tx, agent directory.Agent, taskID, summary string) error {
	long, err := s.tooLong(tx, agent, summary)
	if err != nil || !long {
		return err
	}
	t, err := task.Get(tx, directory.Caller{Agent: &agent}, taskID)
	if err != nil || t.Ended() {
		return err // a repeat stores nothing
	}
	return fault.New(fault.LimitExceeded,
		"this agent is far past [limits] storage, or the gateway's disk is full; "+
			"finish with a summary of at most %d bytes",
		shortText)
}
