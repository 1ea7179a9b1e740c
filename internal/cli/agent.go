package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

func agentTable(agents ...admin.AgentSummary) string {
	rows := newTable("NAME", "OWNER", "STORED")
	for _, agent := range agents {
		rows.add(agent.Name, cmp.Or(agent.OwnerName, "-"), store.Size(agent.Stored))
	}
	return rows.String()
}

func (a *app) agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "List, change and remove agents",
		Long:  "List, change and remove agents. `gateway token create --agent NAME` adds one.",
		Example: `  gateway agent list
  gateway agent set ci --owner reviewer
  gateway agent remove ci`,
		RunE: a.asAdmin(reading, listAgents),
	}
	addWorkspaceFlag(cmd)
	return withList(cmd, "List agents, their owners and what they have stored",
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
			RunE:    a.asAdmin(changing, removeAgent),
		},
	)
}

func listAgents(team admin.Administrator, _ []string) (output, error) {
	all, err := team.Agents()
	return output{list(all), agentTable(all...)}, err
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
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if given(cmd, "owner") == unset {
				return usage(cmd, "give either --owner PERSON or --no-owner")
			}
			return nil
		},
		RunE: a.asAdmin(changing, func(team admin.Administrator, args []string) (output, error) {
			var owner directory.Person
			agent, err := team.FindAgent(args[0])
			if err == nil && !unset {
				owner, err = team.FindPerson(name)
			}
			if err == nil {
				err = team.SetOwner(agent, owner)
			}
			if err != nil {
				return output{}, err
			}
			agent.Owner = owner.ID
			changed, err := team.Summarize(agent)
			return output{changed, agentTable(changed)}, err
		}),
	}
	cmd.Flags().StringVar(&name, "owner", "", "the `person` whom it asks from now on")
	cmd.Flags().BoolVar(&unset, "no-owner", false, "make it ask the workspace's owners")
	return cmd
}

// worthPruning is the least that a removed agent must have stored for that to be mentioned.
const worthPruning = 1 << 20

func removeAgent(team admin.Administrator, args []string) (output, error) {
	agent, err := team.FindAgent(args[0])
	if err == nil {
		err = team.RemoveAgent(agent)
	}
	if err != nil {
		return output{}, err
	}
	agent.Owner = "" // it asks nobody now
	removed, err := team.Summarize(agent)
	out := outputf(removed, "Removed %s.", removed.Name)
	if removed.Stored >= worthPruning {
		out.text += " Its history takes " + store.Size(removed.Stored) + ", which `gateway agent prune` can free."
	}
	return out, err
}
