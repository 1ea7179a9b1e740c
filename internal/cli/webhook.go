package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/store"
)

type webhookChange struct {
	Agent  string `json:"agent"`
	Secret string `json:"secret,omitempty"`
}

func (a *app) webhookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Post the final states of an agent's requests and runs to an address",
		Example: `  gateway webhook set --agent ci https://ci.example.com/hooks/gateway
  gateway webhook list`,
		Args: none,
		RunE: a.listWebhooks,
	}
	addWorkspaceFlag(cmd)
	set := &cobra.Command{
		Use:   "set --agent NAME URL",
		Short: "Set an agent's webhook, and print its secret once",
		Long: `Set an agent's webhook, and print the secret that signs its messages, once.
Setting it again makes a new secret, and sends any backlog to the new address.`,
		Example: "  secret=$(gateway webhook set --agent ci https://ci.example.com/hooks/gateway)",
		Args:    one("URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			done, err := a.changeWebhook(cmd, func(tx *store.Tx, agent directory.Agent) (string, error) { return webhook.Set(tx, agent, args[0]) })
			if err != nil {
				return err
			}
			return result(a, done, "%s", done.Secret)
		},
	}
	remove := &cobra.Command{
		Use: "remove --agent NAME", Short: "Remove an agent's webhook, and drop its backlog", Example: "  gateway webhook remove --agent ci", Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error {
			done, err := a.changeWebhook(cmd, func(tx *store.Tx, agent directory.Agent) (string, error) { return "", webhook.Remove(tx, agent) })
			if err != nil {
				return err
			}
			return result(a, done, "Removed the webhook of %s.", done.Agent)
		},
	}
	for _, sub := range []*cobra.Command{set, remove} {
		sub.Flags().String("agent", "", "the agent's `name`")
	}
	cmd.AddCommand(set, remove, &cobra.Command{
		Use: "list", Short: "List webhooks, with their backlogs and last errors", Example: "  gateway webhook list --json", Args: none, RunE: a.listWebhooks,
	})
	return cmd
}

func (a *app) changeWebhook(cmd *cobra.Command, change func(*store.Tx, directory.Agent) (secret string, err error)) (webhookChange, error) {
	name := cmd.Flag("agent")
	if !name.Changed {
		return webhookChange{}, usage(cmd, "--agent NAME is missing")
	}
	return administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) (webhookChange, error) {
		agent, err := directory.FindAgent(tx, workspace, name.Value.String())
		if err != nil {
			return webhookChange{}, err
		}
		secret, err := change(tx, agent)
		return webhookChange{Agent: agent.Name, Secret: secret}, err
	})
}

func (a *app) listWebhooks(cmd *cobra.Command, _ []string) error {
	all, err := administer(a, cmd, existingWorkspace, webhook.List)
	if err != nil {
		return err
	}
	rows := [][]string{{"AGENT", "URL", "BACKLOG", "LAST ERROR"}}
	for _, h := range all {
		rows = append(rows, []string{h.Agent, h.URL, strconv.FormatInt(h.Backlog, 10), h.LastError})
	}
	return result(a, list(all), "%s", table(rows))
}
