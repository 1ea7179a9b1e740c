package cli

import (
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
		Args:    one("TEXT"),
		PreRunE: notEmpty("to", "task"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if message.Text, err = a.textOrStdin(cmd.Context(), args[0]); err != nil {
				return err
			}
			c, err := a.connect()
			if err != nil {
				return err
			}
			n, err := retry(cmd.Context(), firstCall, bind2(c.Notify, message, rand.Text()))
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
			// Notifying succeeds even for a stopped task, so it takes a second call to tell a script of that.
			t, err := retry(cmd.Context(), laterCall, bind(c.GetTask, n.TaskID))
			if err != nil || !agents.Stopped(t.State) {
				return err
			}
			a.progress("%s", taskStatus(t))
			return exitUndecided
		},
	}
	cmd.Flags().StringSliceVar(&message.To, "to", nil,
		"the `names` of those who get it (default: the agent's owner, or the owners)")
	cmd.Flags().StringVar(&message.TaskID, "task", "",
		"the `id` of the task that speaks; a reply to the message then steers it")
	return cmd
}
