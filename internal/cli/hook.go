package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/hook"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

// hookCommand always exits 0, since an agent reads any other status as a verdict of its own.
func (a *app) hookCommand() *cobra.Command {
	o := hook.Options{Places: a.protectedPlaces, Getenv: os.Getenv}
	names := coding.Connectable()
	complain := func(err error) { a.progress("gateway hook: %s", card.Reveal(mask.Text(err.Error()))) }
	standAside := func(_ *cobra.Command, err error) error { //nolint:unparam // as cobra calls it
		complain(err)
		_, _ = io.WriteString(a.stdout, hook.Neutral) // there is nobody else to tell
		return nil
	}
	cmd := &cobra.Command{
		Use:   "hook " + strings.Join(names, "|"),
		Short: "Answer one of a coding agent's hooks",
		Long: `Answer one of a coding agent's hooks. The agent runs this, once "gateway connect" has set it up.

It reads an event on stdin, prints the answer, and always exits 0. If anything fails it says why
on stderr and leaves the call to the agent's own prompt, unless a rule or a Stop that it last
heard of holds the call. Then it refuses.`,
		Example: "  gateway hook claude-code --grace 1m < event.json",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := one("agent's name")(cmd, args); err != nil {
				return standAside(cmd, err)
			}
			if o.Grace < 0 || o.Deadline < time.Second || o.Timeout <= 0 {
				return standAside(cmd, usage(cmd,
					"--grace cannot be negative, --deadline must be at least 1s, and --patience must be over 0s"))
			}
			o.Agent = coding.FindConnectable(args[0])
			if o.Agent == nil {
				last := len(names) - 1
				choice := strings.Join(names[:last], ", ") + " or " + names[last]
				return standAside(cmd, fmt.Errorf("%q is not an agent with hooks; name %s", args[0], choice))
			}
			o.Link = func() (agents.Link, error) { return a.link(args[0]) }
			if err := hook.Run(cmd.Context(), o, a.stdin, a.stdout); err != nil {
				complain(err)
			}
			return nil
		},
	}
	cmd.SetFlagErrorFunc(standAside)
	flags := cmd.Flags()
	flags.DurationVar(&o.Grace, "grace", hook.DefaultGrace,
		"how long a card stays out of chat while you can answer Claude Code at the desk")
	flags.DurationVar(&o.Deadline, "deadline", hook.DefaultDeadline,
		"how long to wait for you; keep it under the hook's timeout in the agent's settings")
	flags.DurationVar(&o.Timeout, "patience", hook.DefaultTimeout,
		"how long to wait for a gateway that does not answer")
	return cmd
}
