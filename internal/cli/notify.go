package cli

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/mediation/card"
)

func (a *app) notifyCommand() *cobra.Command {
	var message client.NewNotification
	cmd := &cobra.Command{
		Use:   "notify TEXT",
		Short: "Send a message that needs no answer",
		Long: "Send a message that needs no answer. With - as TEXT, it is read from stdin.\n" +
			"The command ends once the gateway has stored the message. For a task that was\n" +
			"stopped the message is sent too, and the exit status is 3.",
		Example: `  gateway notify "Backup finished"
  tail -n 20 build.log | gateway notify - --to owner`,
		Args: one("TEXT"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := refuseEmpty(cmd, "to", "task"); err != nil {
				return err
			}
			if message.Text, err = a.textOrStdin(cmd.Context(), args[0]); err != nil {
				return err
			}
			c, err := a.connect()
			if err != nil {
				return err
			}
			key := rand.Text()
			n, err := retry(cmd.Context(), firstCall, func(ctx context.Context) (client.Notification, error) {
				return c.Notify(ctx, message, key)
			})
			if err != nil {
				return err
			}
			lines := []string{"It is in the web inbox."}
			for _, d := range n.Deliveries {
				lines = append(lines, card.RevealLine(describe(d)))
			}
			if err := a.print(n, strings.Join(lines, " ")); err != nil || n.TaskID == "" {
				return err
			}
			return a.reportStop(cmd.Context(), c, n.TaskID)
		},
	}
	cmd.Flags().StringSliceVar(&message.To, "to", nil,
		"the `names` of those who get it (default: the agent's owner, or the owners)")
	cmd.Flags().StringVar(&message.TaskID, "task", "",
		"the `id` of the task that speaks; a reply to the message then steers it")
	return cmd
}

// reportStop tells a script that its task was stopped. Notifying succeeds even then, so this is a separate look.
func (a *app) reportStop(ctx context.Context, c *client.Client, id string) error {
	t, err := retry(ctx, laterCall, func(ctx context.Context) (client.Task, error) { return c.GetTask(ctx, id) })
	if err != nil || !agents.Stopped(t.State) {
		return err
	}
	a.progress("%s", taskStatus(t))
	return exitUndecided
}
