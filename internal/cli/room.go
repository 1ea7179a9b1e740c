package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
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
		RunE: a.asAdmin(reading, a.listRooms),
	}
	addWorkspaceFlag(cmd)
	return withList(cmd, "List private chats and project rooms", &cobra.Command{
		Use:     "unbind NAME",
		Short:   "Close a project room",
		Long:    "Close every chat that is bound under a name, or one of them by its id.",
		Example: "  gateway room unbind deploys",
		Args:    one("NAME"),
		RunE:    a.asAdmin(changing, unbindRoom),
	})
}

func (a *app) listRooms(team admin.Administrator, _ []string) (output, error) {
	info, notRunning := a.running()
	rooms, err := team.Rooms(func(platform string) string {
		switch {
		case notRunning != nil:
			return "the gateway is not running"
		case !slices.ContainsFunc(info.Bots, func(b config.Bot) bool { return b.Platform == platform }):
			return "its platform is not connected; see `gateway doctor`"
		}
		return ""
	})
	var all []listedRoom
	rows := newTable("ID", "NAME", "PLATFORM", "CHAT", "HEALTH")
	for _, r := range rooms {
		all = append(all, describeRoom(r.Room, r.Problem))
		chat := strings.TrimSuffix(r.Chat+"/"+r.Thread, "/")
		rows.add(r.ID, r.Name(), r.Platform, chat, cmp.Or(r.Problem, "ok"))
	}
	return output{list(all), rows.String()}, err
}

func unbindRoom(team admin.Administrator, args []string) (output, error) {
	rooms, err := team.Unbind(args[0])
	var closed []listedRoom
	var places []string
	for _, r := range rooms {
		closed = append(closed, describeRoom(r, ""))
		places = append(places, r.Name()+" on "+r.Platform)
	}
	return outputf(list(closed), "Unbound %s.", strings.Join(places, ", ")), err
}
