package retention

import (
	"context"
	"log/slog"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/store"
)

// Prune removes one agent's work that was done with before the time, and counts the subjects that went.
// What is open stays, as in any pass, and so does the audit log.
func Prune(ctx context.Context, db *store.DB, agentID string, before time.Time) (removed int, err error) {
	return scope{before: before, agentID: agentID}.sweep(ctx, db)
}

// worthPruning is the least that a removed agent must hold to lose its work early.
const worthPruning = 1 << 20

// makeRoom prunes the removed agents that hold much, while the disk is nearly full:
// the agents that are left need the room more than anyone needs that content.
func makeRoom(ctx context.Context, db *store.DB, log *slog.Logger) error {
	agents, err := store.Fetch(ctx, db, largeRemovedAgents)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		space, err := store.Change(ctx, db, (*store.Tx).Space)
		if err != nil || !space.Short() {
			return err
		}
		removed, err := Prune(ctx, db, agent.ID, db.Now())
		if removed > 0 {
			log.Warn("the disk is nearly full, so a removed agent's work went early", "agent", agent.Name, "count", removed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func largeRemovedAgents(tx *store.Tx) ([]directory.Agent, error) {
	removed, err := directory.RemovedAgents(tx)
	if err != nil {
		return nil, err
	}
	var large []directory.Agent
	for _, agent := range removed {
		stored, err := store.StoredBy(tx, agent.ID)
		if err != nil {
			return nil, err
		}
		if stored >= worthPruning {
			large = append(large, agent)
		}
	}
	return large, nil
}
