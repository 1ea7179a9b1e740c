package doctor

import (
	"context"
	"fmt"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/store"
)

const (
	// littleSpace is less than one agent may store by default.
	littleSpace = 1 << 30
	// nearLimit is the share of its limit at which an agent is worth a warning.
	nearLimit = 0.8
	// usualWrite is about what a request takes.
	usualWrite = 4 << 10
)

func (r *Report) disk(ctx context.Context, cfg config.Config) {
	space, err := store.SpaceAt(ctx, config.DatabasePath(cfg.Home))
	if err != nil {
		r.Add("disk", Skipped, "cannot tell the free space: "+err.Error(), "")
		return
	}
	if cfg.DatabaseURL != "" {
		r.Pass("disk", "%s free; the database is on PostgreSQL's disk, which is not checked", store.Size(space.Free))
		return
	}
	const fix = "Make room on that disk, " +
		"or find who holds much with `gateway agent list` and run `gateway agent prune NAME`."
	free := space.Free + space.Reusable
	detail := fmt.Sprintf("%s free, of which %s is kept in reserve", store.Size(free), store.Size(space.Reserve))
	switch {
	case !space.Fits(usualWrite, 0):
		r.Fail("disk", detail+"; agents' new work is refused", fix)
	case space.Short():
		r.Add("disk", Warning, detail+"; agents that hold much are refused first", fix)
	case free < littleSpace:
		r.Add("disk", Warning, detail, fix)
	default:
		r.Pass("disk", "%s", detail)
	}
}

// storage reports the agents of a workspace that are at or near their limit.
func (r *Report) storage(w workspace, agents []admin.AgentSummary, limit int64) {
	for _, agent := range agents {
		detail := fmt.Sprintf("%s has %s stored, and its limit is %s",
			agent.Name, store.Size(agent.Stored), store.Size(limit))
		fix := "Run " + w.command("agent", "prune", agent.Name) +
			", raise [limits] storage, or shorten [retention] keep."
		switch {
		case agent.Stored+usualWrite > limit:
			r.Fail("storage", detail+"; its new work is refused", fix)
		case float64(agent.Stored) >= nearLimit*float64(limit):
			r.Add("storage", Warning, detail, fix)
		}
	}
}
