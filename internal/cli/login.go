package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server/inbox"
	"github.com/gateway/gateway/store"
)

type login struct {
	URL       string    `json:"url"`
	Person    string    `json:"person"`
	ExpiresAt time.Time `json:"expires_at"`
}

func newLogin(tx *store.Tx, p directory.Person, base string) (login, error) {
	secret, err := directory.NewLogin(tx, p)
	return login{URL: inbox.LoginURL(base, secret), Person: p.Name, ExpiresAt: tx.Now().Add(directory.LoginLifetime)}, err
}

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
			base := cmp.Or(info.PublicURL, cfg.PublicURL, config.LocalURL(cfg.Listen))
			link, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) (login, error) {
				p, err := directory.FindPerson(tx, workspace, name)
				if err != nil {
					return login{}, err
				}
				return newLogin(tx, p, base)
			})
			if err != nil {
				return err
			}
			a.progress("This link signs in as %s. It works once, for 30 minutes.", link.Person)
			if notRunning != nil {
				a.progress("Start `gateway serve` before you open it.")
			}
			return result(a, link, "%s", link.URL)
		},
	}
	addPersonFlag(cmd, &name)
	addWorkspaceFlag(cmd)
	return cmd
}
