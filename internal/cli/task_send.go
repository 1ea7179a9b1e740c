package cli

import (
	"context"
	"crypto/rand"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/mediation/card"
)

func (a *app) sendCommand() *cobra.Command {
	var (
		message client.NewMessage
		files   []string
	)
	cmd := &cobra.Command{
		Use:   "send ID TEXT",
		Short: "Give a message to a task, and print its receipt",
		Long: `Give a message to a task, and print its receipt. With - as TEXT, it is read from stdin.
An agent speaks as one of its own tasks, with --from. To speak as a person, set
GATEWAY_TOKEN to that person's token.

Exit status: 0 accepted, 1 refused, 2 usage or gateway error, 3 the --from task was stopped.`,
		Example: `  gateway task send "$child" "Skip the orders table" --from "$id"
  GATEWAY_TOKEN=$mine gateway task send "$id" "Use this schema" --attach schema.sql`,
		Args:    taskAnd("TEXT"),
		PreRunE: notEmpty("from", "source"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if message.FromTask != "" && len(files) > 0 {
				return usage(cmd, "--attach does not go with --from: a task's message cannot have files")
			}
			if message.Text, err = a.textOrStdin(cmd.Context(), args[1]); err != nil {
				return err
			}
			c, err := a.connect()
			if err != nil {
				return err
			}
			if message.Attachments, err = upload(cmd.Context(), c, files); err != nil {
				return err
			}
			key := rand.Text()
			receipt, err := retry(cmd.Context(), firstCall, func(ctx context.Context) (client.Receipt, error) {
				return c.Send(ctx, taskID(args), message, key)
			})
			if err != nil {
				return err
			}
			text, status := receipt.ID+" is "+receipt.Status+".", error(nil)
			if !receipt.Accepted() {
				text, status = "Not delivered ("+receipt.Reason+"): "+receipt.Detail+".", exitDenied
			}
			return a.printAndExit(receipt, card.RevealLine(text), status)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&message.FromTask, "from", "", "the `id` of the agent's own task that speaks")
	flags.StringArrayVar(&files, "attach", nil, "a `file` to send with a person's message; may be repeated")
	flags.StringVar(&message.SourceID, "source", "",
		"the `id` of where the text came from, such as a person's message; a repeat is taken once")
	return cmd
}
