package cli

import (
	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/retention"
	"github.com/gateway/gateway/store"
)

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
			var pruned retention.Pruned
			err = a.inspectWorkspace(cmd, func(db *store.DB, workspace string) (err error) {
				pruned, err = retention.PruneNamed(cmd.Context(), db, workspace, args[0], age)
				return err
			})
			if err != nil {
				return err
			}
			return a.printf(pruned, "Finished items removed: %d. %s now has %s stored.",
				pruned.Removed, pruned.Name, store.Size(pruned.Stored))
		},
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "0s", "keep what finished within this `duration`, such as 7d")
	return cmd
}
