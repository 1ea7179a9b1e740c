package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/steering"
)

func (a *app) awayCommand() *cobra.Command {
	return a.presenceCommand(true, &cobra.Command{
		Use: "away", Short: "Say that you are leaving your desk", Example: "  gateway away",
		Long: "Say that you are leaving your desk. Agents' cards then go to your chats at once,\n" +
			"and an agent that finishes its turn waits for your reply.",
	})
}

func (a *app) backCommand() *cobra.Command {
	return a.presenceCommand(false, &cobra.Command{
		Use: "back", Short: "Say that you are back at your desk", Example: "  gateway back",
		Long: "Say that you are back at your desk. Agents then ask there first, and stop waiting for replies.",
	})
}

func (a *app) presenceCommand(away bool, cmd *cobra.Command) *cobra.Command {
	var name string
	cmd.Args = none
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := a.setAway(cmd, name, away)
		if err != nil {
			return err
		}
		return a.printf(p, "%s is %s.", p.Name, cmd.Name())
	}
	cmd.Flags().StringVar(&name, "person", "",
		"on the gateway's machine: the person's `name` (default: whom your agents ask)")
	addWorkspaceFlag(cmd)
	return cmd
}

func (a *app) setAway(cmd *cobra.Command, name string, away bool) (client.Presence, error) {
	if given(cmd, "person", "workspace") {
		return administer(a, cmd, changing, func(team admin.Administrator) (client.Presence, error) {
			p, err := team.FindPerson(name)
			if err == nil {
				err = steering.SetAway(team.Tx, p, away, directory.Admin())
			}
			return client.Presence{ID: p.ID, Name: p.Name, Away: away}, err
		})
	}
	clients, err := a.presenceClients()
	var p client.Presence
	for _, c := range clients {
		var failed error
		p, failed = retry(cmd.Context(), firstCall, bind(c.SetAway, away))
		err = errors.Join(err, failed)
	}
	return p, err
}

// presenceClients falls back on the gateways of this machine's agents, where it has none of its own.
func (a *app) presenceClients() ([]*client.Client, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	c, err := clientFor(cfg)
	if err == nil {
		return []*client.Client{c}, nil
	}
	if remote := remoteClients(cfg.Home); cfg.URL == "" && len(remote) > 0 {
		return remote, nil
	}
	return nil, err
}
