package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/server/api"
	"github.com/gateway/gateway/mediation/card"
)

const maxUnfinished = 10_000

func (a *app) pendingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending",
		Short: "List the requests that wait for a decision, and unfinished runs",
		Long: `List the requests that wait for a decision, oldest first, and where their cards went.
Then list the runs that are going on, or whose outcome is unknown; with --json they have "run".
On the gateway's machine that is all of them. With GATEWAY_TOKEN, it is those that the token may see.`,
		Example: `  gateway pending
  gateway pending --json | jq -r '.items[].id'
  gateway pending --json | jq -r '.items[] | select(.run.state == "unknown") | .id'`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			var open []client.Request
			switch {
			case cfg.URL == "" && cfg.Token == "":
				open, err = administer(a, cmd, reading, pendingInHome)
			case given(cmd, "workspace"):
				err = usage(cmd, "with GATEWAY_URL or GATEWAY_TOKEN set, the token decides the workspace")
			default:
				open, err = pendingByAPI(cmd.Context(), cfg)
			}
			if err != nil {
				return err
			}
			return a.print(list(open), pendingText(open))
		},
	}
	addWorkspaceFlag(cmd)
	return cmd
}

func pendingInHome(team admin.Administrator) (open []client.Request, err error) {
	requests, err := consent.AllPending(team.Tx, team.Workspace)
	if err != nil {
		return nil, err
	}
	unfinished, err := consent.Unfinished(team.Tx, team.Workspace, nil, maxUnfinished)
	slices.Reverse(unfinished)
	requests = append(requests, unfinished...)
	open = make([]client.Request, len(requests))
	for i := 0; err == nil && i < len(requests); i++ {
		open[i], err = api.Request(team.Tx, requests[i])
	}
	return open, err
}

func pendingByAPI(ctx context.Context, cfg config.Config) ([]client.Request, error) {
	c, err := clientFor(cfg)
	if err != nil {
		return nil, err
	}
	open, err := oldestFirst(ctx, c, client.Pending)
	if err != nil {
		return nil, err
	}
	unfinished, err := oldestFirst(ctx, c, "unfinished")
	// A request may have been approved and started between the two lists.
	open = slices.DeleteFunc(open, func(r client.Request) bool {
		return slices.ContainsFunc(unfinished, func(started client.Request) bool { return started.ID == r.ID })
	})
	return append(open, unfinished...), err
}

func oldestFirst(ctx context.Context, c *client.Client, state client.State) ([]client.Request, error) {
	all, err := allPages(ctx, func(ctx context.Context, cursor string) (client.Page[client.Request], error) {
		return c.List(ctx, state, cursor)
	})
	slices.Reverse(all)
	return all, err
}

// pendingText takes the pending requests, followed by those that have runs.
func pendingText(open []client.Request) string {
	first := slices.IndexFunc(open, func(r client.Request) bool { return r.Run != nil })
	switch {
	case first < 0:
		return pendingTable(open)
	case first == 0:
		return runTable(open)
	}
	return pendingTable(open[:first]) + "\n\n" + runTable(open[first:])
}

func runTable(unfinished []client.Request) string {
	var advice string
	rows := newTable("ID", "AGENT", "STARTED", "RUN", "TITLE")
	for _, r := range unfinished {
		state := string(r.Run.State)
		if r.Run.State == client.RunUnknown {
			advice = "An unknown run is not run again until a person taps Recover and Clear on its card."
		} else if r.Run.Stopped {
			state = "stopping"
		}
		rows.add(r.ID, r.Agent, clock(r.Run.ClaimedAt), state, r.Title)
	}
	return strings.TrimSpace(rows.String() + "\n\n" + advice)
}

func pendingTable(open []client.Request) string {
	if len(open) == 0 {
		return "Nothing is pending."
	}
	rows := newTable("ID", "AGENT", "EXPIRES", "SHOWN IN", "TITLE")
	var problems []string
	for _, r := range open {
		places := []string{"inbox"}
		for _, d := range r.Deliveries {
			place := d.Platform
			if d.State != "sent" {
				place += " (" + d.State + ")"
			}
			if !slices.Contains(places, place) {
				places = append(places, place)
			}
			if problem := card.RevealLine(describe(d)); d.Error != "" && !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
		}
		title := r.Title
		if !r.DeferredUntil.IsZero() {
			title = "(deferred until " + clock(r.DeferredUntil) + ") " + title
		}
		rows.add(r.ID, r.Agent, clock(r.ExpiresAt), strings.Join(places, ", "), title)
	}
	return strings.TrimSpace(rows.String() + "\n\n" + strings.Join(problems, "\n"))
}
