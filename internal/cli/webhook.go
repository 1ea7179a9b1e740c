package cli

import (
	"github.com/gateway/gateway/internal/admin"
	"github.com/spf13/cobra"
)

func (a *app) webhookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Post the final states of an agent's requests and runs to an address",
		Example: `  gateway webhook set --agent ci https://ci.example.com/hooks/gateway
  gateway webhook list`,
		RunE: a.asAdmin(reading, listWebhooks),
	}
	addWorkspaceFlag(cmd)
	var agent string
	set := &cobra.Command{
		Use:   "set --agent NAME URL",
		Short: "Set an agent's webhook, and print its secret once",
		Long: `Set an agent's webhook, and print the secret that signs its messages, once.
Setting it again makes a new secret, and sends any backlog to the new address.
The secret before it signs too for a day, so the endpoint can change over.`,
		Example: "  secret=$(gateway webhook set --agent ci https://ci.example.com/hooks/gateway)",
		Args:    one("URL"),
		RunE: a.asAdmin(changing, func(team admin.Administrator, args []string) (output, error) {
			done, err := team.SetWebhook(agent, args[0])
			return output{done, done.Secret}, err
		}),
	}
	remove := &cobra.Command{
		Use:     "remove --agent NAME",
		Short:   "Remove an agent's webhook, and drop its backlog",
		Example: "  gateway webhook remove --agent ci",
		Args:    none,
		RunE: a.asAdmin(changing, func(team admin.Administrator, _ []string) (output, error) {
			done, err := team.RemoveWebhook(agent)
			return outputf(done, "Removed the webhook of %s.", done.Agent), err
		}),
	}
	for _, sub := range []*cobra.Command{set, remove} {
		sub.Flags().StringVar(&agent, "agent", "", "the agent's `name`")
		sub.PreRunE = needsAgent
	}
	return withList(cmd, "List webhooks, with their backlogs and last errors", set, remove)
}

func needsAgent(cmd *cobra.Command, _ []string) error {
	if !given(cmd, "agent") {
		return usage(cmd, "--agent NAME is missing")
	}
	return nil
}

func listWebhooks(team admin.Administrator, _ []string) (output, error) {
	all, err := team.Webhooks()
	rows := newTable("AGENT", "URL", "BACKLOG", "LAST ERROR")
	for _, h := range all {
		rows.add(h.Agent, h.URL, h.Backlog, h.LastError)
	}
	return output{list(all), rows.String()}, err
}
