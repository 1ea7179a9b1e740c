package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ops/retention"
	"github.com/gateway/gateway/store"
)

type prunedAgent struct {
	Name    string `json:"name"`
	Removed int    `json:"removed"`
	Stored  int64  `json:"stored_bytes"`
}

func (a *app) pruneAgentCommand() *cobra.Command {
	var olderThan string
	cmd := &cobra.Command{
		Use:   "prune NAME",
		Short: "Remove an agent's finished work, to give it room",
		Long: `Remove an agent's finished requests, tasks, notifications and files now, as retention would later.
What is open stays, with all that belongs to an open task, and so do skills and the audit log.
Removed agents that had the name are pruned too.`,
		Example: `  gateway agent prune ci
  gateway agent prune ci --older-than 7d`,
		Args: one("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			age, err := config.ParseDuration(olderThan)
			if err != nil {
				return usage(cmd, "--older-than: %v", err)
			}
			var pruned prunedAgent
			err = a.inspect(cmd.Context(), func(db *store.DB) (err error) {
				pruned, err = pruneAgent(cmd.Context(), db, cmd.Flag("workspace").Value.String(), args[0], age)
				return err
			})
			if err != nil {
				return err
			}
			return result(a, pruned, "Finished items removed: %d. %s now has %s stored.",
				pruned.Removed, pruned.Name, store.Size(pruned.Stored))
		},
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "0s", "keep what finished within this `duration`, such as 7d")
	return cmd
}

func pruneAgent(ctx context.Context, db *store.DB, workspace, name string, age time.Duration) (prunedAgent, error) {
	pruned := prunedAgent{Name: name}
	agents, err := store.Fetch(ctx, db, func(tx *store.Tx) ([]directory.Agent, error) {
		id, err := existingWorkspace(tx, workspace)
		if err != nil {
			return nil, err
		}
		return directory.AgentsNamed(tx, id, name)
	})
	if err != nil {
		return pruned, err
	}
	for _, agent := range agents {
		removed, err := retention.Prune(ctx, db, agent.ID, db.Now().Add(-age))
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
