package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

type listedRoom struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Platform string `json:"platform"`
	Chat     string `json:"chat"`
	Thread   string `json:"thread,omitempty"`
	Problem  string `json:"problem,omitempty"`
}

func describeRoom(r directory.Room, problem string) listedRoom {
	return listedRoom{ID: r.ID, Name: r.Name(), Platform: r.Platform, Chat: r.Chat, Thread: r.Thread, Problem: problem}
}

func (a *app) roomCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "room",
		Short: "List rooms with their health, and unbind them",
		Long:  "List rooms with their health, and unbind them. An owner binds a room from inside its chat.",
		Example: `  gateway room list
  gateway room unbind deploys`,
		Args: none,
		RunE: a.listRooms,
	}
	addWorkspaceFlag(cmd)
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List private chats and project rooms", Example: "  gateway room list --json", Args: none, RunE: a.listRooms},
		&cobra.Command{
			Use: "unbind NAME", Short: "Close a project room", Args: one("NAME"), RunE: a.unbindRoom,
			Long:    "Close every chat that is bound under a name, or one of them by its id.",
			Example: "  gateway room unbind deploys",
		},
	)
	return cmd
}

func (a *app) listRooms(cmd *cobra.Command, _ []string) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	info, notRunning := config.Running(cfg.Home)
	down := func(platform string) string {
		switch {
		case notRunning != nil:
			return "the gateway is not running"
		case !slices.ContainsFunc(info.Bots, func(b config.Bot) bool { return b.Platform == platform }):
			return "its platform is not connected; see `gateway doctor`"
		}
		return ""
	}
	rooms, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) ([]admin.Room, error) {
		return admin.Rooms(tx, workspace, down)
	})
	if err != nil {
		return err
	}
	var all []listedRoom
	rows := [][]string{{"ID", "NAME", "PLATFORM", "CHAT", "HEALTH"}}
	for _, r := range rooms {
		all = append(all, describeRoom(r.Room, r.Problem))
		rows = append(rows, []string{r.ID, r.Name(), r.Platform, strings.TrimSuffix(r.Chat+"/"+r.Thread, "/"), cmp.Or(r.Problem, "ok")})
	}
	return result(a, list(all), "%s", table(rows))
}

func (a *app) unbindRoom(cmd *cobra.Command, args []string) error {
	var places []string
	closed, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) (closed []listedRoom, err error) {
		rooms, err := directory.ProjectRooms(tx, workspace, args[0])
		for _, r := range rooms {
			if err := admin.Unbind(tx, r); err != nil {
				return nil, err
			}
			closed, places = append(closed, describeRoom(r, "")), append(places, r.Name()+" on "+r.Platform)
		}
		return closed, err
	})
	if err != nil {
		return err
	}
	return result(a, list(closed), "Unbound %s.", strings.Join(places, ", "))
}
