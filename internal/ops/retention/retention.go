// Package retention removes old work that is done with.
//
// It never removes what is open, what a room or a webhook is still owed, or what
// something that stays refers to. Each batch is one short transaction, so a pass
// may stop anywhere, and other writes go on beside it.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const (
	// firstPass is delayed, so that a server that is starting does more urgent work first.
	firstPass = time.Minute
	interval  = time.Hour

	subjectBatch = 25
	rowBatch     = 500
)

// Policy says how long things are kept. Either may be config.Forever.
type Policy struct{ Keep, KeepAudit time.Duration }

// Run makes a pass every hour until ctx ends.
func (p Policy) Run(ctx context.Context, db *store.DB, log *slog.Logger) {
	if p.Keep == config.Forever {
		return
	}
	watch := db.Watch(store.Topic{Kind: "retention"})
	defer watch.Stop()
	for next := db.Now().Add(firstPass); watch.Wait(ctx, next); {
		if db.Now().Before(next) {
			continue
		}
		next = db.Now().Add(interval)
		removed, err := p.Pass(ctx, db)
		if removed > 0 {
			log.Info("removed old work", "count", removed)
		}
		if err != nil && ctx.Err() == nil {
			log.Error("cannot remove old work", "error", err)
		}
	}
}

// Pass removes all that is old enough, and counts the requests, tasks and other subjects that went.
func (p Policy) Pass(ctx context.Context, db *store.DB) (removed int, err error) {
	before := db.Now().Add(-p.Keep)
	removed, err = scope{before: before}.sweep(ctx, db)
	err = errors.Join(err, repeat(ctx, db, func(tx *store.Tx) (bool, error) {
		return mediation.PruneInbound(tx, before, rowBatch)
	}))
	if p.KeepAudit == config.Forever {
		return removed, err
	}
	return removed, errors.Join(err, pruneLogs(ctx, db, db.Now().Add(-p.KeepAudit)))
}

func repeat(ctx context.Context, db *store.DB, batch func(*store.Tx) (more bool, err error)) error {
	for {
		if more, err := store.Change(ctx, db, batch); !more {
			return err
		}
	}
}

// Prune removes one agent's work that was done with before the time, and counts the subjects that went.
// What is open stays, as in any pass, and so does the audit log.
func Prune(ctx context.Context, db *store.DB, agentID string, before time.Time) (removed int, err error) {
	return scope{before: before, agentID: agentID}.sweep(ctx, db)
}

func (s scope) sweep(ctx context.Context, db *store.DB) (removed int, err error) {
	for _, k := range kinds() {
		n, kindErr := k.sweep(ctx, db, s)
		removed, err = removed+n, errors.Join(err, kindErr)
	}
	return removed, err
}

func (k kind) sweep(ctx context.Context, db *store.DB, s scope) (removed int, err error) {
	at := store.Sweep{Before: s.before, Limit: subjectBatch}
	for {
		// Looking first spares the writer when there is nothing to do.
		old, err := store.Fetch(ctx, db, func(tx *store.Tx) ([]string, error) { return k.old(tx, at) })
		if err != nil || len(old) == 0 {
			return removed, err
		}
		n, err := store.Change(ctx, db, func(tx *store.Tx) (_ int, err error) {
			b := &batch{tx: tx, scope: s}
			old, err = k.old(tx, at)
			for i := 0; err == nil && i < len(old); i++ {
				var covered bool
				covered, err = s.covers(tx, old[i])
				if covered {
					err = k.remove(b, old[i])
				}
			}
			return b.removed, err
		})
		removed += n
		if err != nil || len(old) == 0 {
			return removed, err
		}
		at.Below = old[len(old)-1]
	}
}

func pruneLogs(ctx context.Context, db *store.DB, before time.Time) error {
	workspaces, err := store.Fetch(ctx, db, store.Workspaces)
	for _, workspace := range workspaces {
		err = errors.Join(err, repeat(ctx, db, func(tx *store.Tx) (bool, error) {
			chain, err := store.ChainOf(tx, workspace)
			if err != nil {
				return false, err
			}
			needed, err := firstNeeded(tx, workspace)
			if err != nil {
				return false, err
			}
			n, err := store.PruneEvents(tx, workspace, before, int(min(rowBatch, needed-1-chain.Anchor.Number)))
			return n > 0, err
		}))
	}
	return err
}

// Pruned says what PruneNamed removed, and what the agents still have stored.
type Pruned struct {
	Name    string `json:"name"`
	Removed int    `json:"removed"`
	Stored  int64  `json:"stored_bytes"`
}

// PruneNamed is Prune for every agent of a workspace that has had the name.
func PruneNamed(ctx context.Context, db *store.DB, workspace, name string, age time.Duration) (Pruned, error) {
	pruned := Pruned{Name: name}
	agents, err := store.Fetch(ctx, db, func(tx *store.Tx) ([]directory.Agent, error) {
		return directory.AgentsNamed(tx, workspace, name)
	})
	if err != nil {
		return pruned, err
	}
	for _, agent := range agents {
		removed, err := Prune(ctx, db, agent.ID, db.Now().Add(-age))
		if err != nil {
			return pruned, err
		}
		stored, err := store.Fetch(ctx, db, func(tx *store.Tx) (int64, error) { return store.StoredBy(tx, agent.ID) })
		if err != nil {
			return pruned, err
		}
		pruned.Removed += removed
		pruned.Stored += stored
	}
	return pruned, nil
}
