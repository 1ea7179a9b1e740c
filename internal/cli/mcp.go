package cli

import (
	"os"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/mcp"
	"github.com/gateway/gateway/internal/coding"
)

func (a *app) mcpCommand() *cobra.Command {
	var agent, task string
	wait := durationFlag(mcp.DefaultWait)
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer approvals, questions and messages as MCP tools",
		Long: `Offer approvals, questions and messages as MCP tools, on stdin and stdout.
An MCP client starts this command. ` + "`gateway connect`" + ` sets that up for the agents that it knows.`,
		Example: "  gateway mcp\n  gateway mcp --agent codex --wait 4m",
		Args:    none,
		PreRunE: notEmpty("agent", "task"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if wait <= 0 || time.Duration(wait) > time.Hour {
				return usage(cmd, "--wait must be more than zero, and at most an hour")
			}
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			places, _ := a.protectedPlaces() // with no home, each call fails and says why
			bridge := os.Getenv(agents.BridgedVariable)
			conversation := bridge
			for _, known := range coding.All {
				if conversation == "" {
					conversation = os.Getenv(known.SessionVariable)
				}
			}
			return mcp.Serve(cmd.Context(), &sdk.StdioTransport{}, mcp.Options{
				Open: func() (agents.Link, error) { return a.link(agent) },
				Task: task, Conversation: conversation, Bridged: bridge != "",
				Places: places, Dir: dir, Wait: time.Duration(wait), Version: version().Version,
			})
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "mcp", "use the token that connect saved for this `name`, if there is one")
	cmd.Flags().StringVar(&task, "task", "",
		"the `id` of the task that calls belong to (default: the conversation's, or a new one)")
	cmd.Flags().Var(&wait, "wait",
		"how long a call waits before it says \"pending\"; keep it under the client's timeout")
	return cmd
}
