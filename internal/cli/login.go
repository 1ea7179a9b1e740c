package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
)

func (a *app) loginCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Print a one-time link to the web inbox",
		Example: `  gateway login
  gateway login --person reviewer`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			info, notRunning := config.Running(cfg.Home)
			local := config.LocalURL(cfg.Listen)
			base := cmp.Or(info.PublicURL, cfg.PublicURL, local)
			link, err := administer(a, cmd, changing, func(team admin.Administrator) (admin.Login, error) {
				return team.NewLogin(name, base)
			})
			if err != nil {
				return err
			}
			a.progress("This link signs in as %s. It works once, for 30 minutes.", link.Person)
			if notRunning != nil {
				a.progress("Start `gateway serve` before you open it.")
			}
			return a.print(link, link.URL)
		},
	}
	addPersonFlag(cmd, &name)
	addWorkspaceFlag(cmd)
	return cmd
}
