package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

type listedAgent struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Owner string `json:"owner,omitempty"`
	// Stored is what counts against [limits] storage.
	Stored int64 `json:"stored_bytes"`
}

func agentTable(agents ...listedAgent) string {
	rows := [][]string{{"NAME", "OWNER", "STORED"}}
	for _, agent := range agents {
		rows = append(rows, []string{agent.Name, cmp.Or(agent.Owner, "-"), store.Size(agent.Stored)})
	}
	return table(rows)
}

func (a *app) agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "List, change and remove agents",
		Long:  "List, change and remove agents. `gateway token create --agent NAME` adds one.",
		Example: `  gateway agent list
  gateway agent set ci --owner reviewer
  gateway agent remove ci`,
		Args: none,
		RunE: a.listAgents,
	}
	addWorkspaceFlag(cmd)
	cmd.AddCommand(
		&cobra.Command{
			Use:     "list",
			Short:   "List agents, their owners and what they have stored",
			Example: "  gateway agent list --json",
			Args:    none,
			RunE:    a.listAgents,
		},
		a.setAgentCommand(),
		a.pruneAgentCommand(),
		&cobra.Command{
			Use:   "remove NAME",
			Short: "Remove an agent, with its tokens and open work",
			Long: `Remove an agent. Its tokens are revoked, its pending requests withdrawn and its unused
approvals voided, and its grants, tasks and webhook end. Its history stays, until
retention or "gateway agent prune" removes it.`,
			Example: "  gateway agent remove ci",
			Args:    one("NAME"),
			RunE:    a.removeAgent,
		},
	)
	return cmd
}

func (a *app) listAgents(cmd *cobra.Command, _ []string) error {
	all, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) (all []listedAgent, err error) {
		agents, err := directory.Agents(tx, workspace)
		for _, agent := range agents {
			owner, _, err := directory.PersonByID(tx, agent.Owner)
			if err != nil {
				return nil, err
			}
			stored, err := store.StoredBy(tx, agent.ID)
			if err != nil {
				return nil, err
			}
			all = append(all, listedAgent{ID: agent.ID, Name: agent.Name, Owner: owner.Name, Stored: stored})
		}
		return all, err
	})
	if err != nil {
		return err
	}
	return result(a, list(all), "%s", agentTable(all...))
}

func (a *app) setAgentCommand() *cobra.Command {
	var (
		name  string
		unset bool
	)
	cmd := &cobra.Command{
		Use:   "set NAME (--owner PERSON | --no-owner)",
		Short: "Change whom an agent asks by default",
		Example: `  gateway agent set ci --owner reviewer
  gateway agent set ci --no-owner`,
		Args: one("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("owner") == unset {
				return usage(cmd, "give either --owner PERSON or --no-owner")
			}
			changed, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) (listedAgent, error) {
				var owner directory.Person
				agent, err := directory.FindAgent(tx, workspace, args[0])
				if err == nil && !unset {
					owner, err = directory.FindPerson(tx, workspace, name)
				}
				if err == nil {
					err = directory.SetOwner(tx, agent, owner)
				}
				if err != nil {
					return listedAgent{}, err
				}
				stored, err := store.StoredBy(tx, agent.ID)
				return listedAgent{ID: agent.ID, Name: agent.Name, Owner: owner.Name, Stored: stored}, err
			})
			if err != nil {
				return err
			}
			return result(a, changed, "%s", agentTable(changed))
		},
	}
	cmd.Flags().StringVar(&name, "owner", "", "the `person` whom it asks from now on")
	cmd.Flags().BoolVar(&unset, "no-owner", false, "make it ask the workspace's owners")
	return cmd
}

// worthPruning is the least that a removed agent must have stored for that to be mentioned.
const worthPruning = 1 << 20

func (a *app) removeAgent(cmd *cobra.Command, args []string) error {
	removed, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) (listedAgent, error) {
		agent, err := directory.FindAgent(tx, workspace, args[0])
		if err == nil {
			err = admin.RemoveAgent(tx, agent)
		}
		if err != nil {
			return listedAgent{}, err
		}
		stored, err := store.StoredBy(tx, agent.ID)
		return listedAgent{ID: agent.ID, Name: agent.Name, Stored: stored}, err
	})
	if err != nil {
		return err
	}
	if removed.Stored >= worthPruning {
		return result(a, removed, "Removed %s. Its history takes %s, which `gateway agent prune` can free.",
			removed.Name, store.Size(removed.Stored))
	}
	return result(a, removed, "Removed %s.", removed.Name)
}
