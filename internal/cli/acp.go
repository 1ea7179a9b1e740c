package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/agents/acp"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

func (a *app) runCommand() *cobra.Command {
	var o acp.Options
	cmd := &cobra.Command{
		Use:   "run [flags] -- AGENT [ARG...]",
		Short: "Drive a coding agent from chat",
		Long: `Drive a coding agent from chat, over the Agent Client Protocol.

Your messages are its prompts, its replies come back to the chat, and its
permission requests become cards. /new starts a fresh conversation, and Stop
cancels the turn. The same command in the same folder takes up the last
conversation, if the agent can load one.

It exits 130 when you interrupt it, with the agent's status if that ends by
itself (1 for none or 0), and 125 for a failure of its own.`,
		Example: `  gateway run -- gemini --acp
  gateway run --prompt "Fix the flaky test" -- codex-acp`,
		Annotations: map[string]string{passesStatusOn: "yes"},
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "" {
				return usage(cmd, "the agent's command is missing")
			}
			return refuseEmpty(cmd, "agent", "prompt", "room", "title")
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.Name == "" {
				o.Name = strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))
			}
			if o.Link, err = a.link(o.Name); err != nil {
				return err
			}
			if o.Dir, err = os.Getwd(); err != nil {
				return err
			}
			if o.Places, err = a.protectedPlaces(); err != nil {
				return err
			}
			o.Argv, o.Stderr, o.Version = args, a.stderr, version().Version
			o.Env = a.withoutTokens(os.Environ(), o.Link.Token)
			err = acp.Run(cmd.Context(), o)
			if exit, ok := errors.AsType[*acp.ExitError](err); ok {
				a.progress("gateway: %s", card.Reveal(mask.Text(err.Error())))
				return exitStatus(max(exit.Code, 1))
			}
			if err == nil {
				return exitInterrupted
			}
			return explain(err)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the agent's flags are its own, even with no --
	flags.StringVar(&o.Prompt, "prompt", "", "start a new conversation with this `text`")
	flags.BoolVar(&o.Fresh, "new", false, "start a new conversation, instead of taking up the last one")
	flags.StringVar(&o.Title, "title", "",
		"the task's `title` (default: the repository, branch, host and first prompt)")
	flags.StringVar(&o.Room, "room", "", "hold the conversation in this project `room`")
	flags.StringVar(&o.Name, "agent", "",
		"use the token that gateway connect saved under this `name` (default: the program's name)")
	return cmd
}
