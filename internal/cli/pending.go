package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/api"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

func (a *app) pendingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending",
		Short: "List the requests that wait for a decision",
		Long: `List the requests that wait for a decision, oldest first, and where their cards went.
On the gateway's machine that is all of them. With GATEWAY_TOKEN, it is those that the token may see.`,
		Example: `  gateway pending
  gateway pending --json | jq -r '.items[].id'`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			var open []client.Request
			switch {
			case cfg.URL == "" && cfg.Token == "":
				open, err = administer(a, cmd, existingWorkspace, pendingInHome)
			case cmd.Flags().Changed("workspace"):
				err = usage(cmd, "with GATEWAY_URL or GATEWAY_TOKEN set, the token decides the workspace")
			default:
				open, err = pendingByAPI(cmd.Context(), cfg)
			}
			if err != nil {
				return err
			}
			return result(a, list(open), "%s", pendingTable(open))
		},
	}
	addWorkspaceFlag(cmd)
	return cmd
}

func list[T any](items []T) client.Page[T] { return client.Page[T]{Items: append([]T{}, items...)} }

func pendingInHome(tx *store.Tx, workspace string) (open []client.Request, err error) {
	requests, err := consent.AllPending(tx, workspace)
	open = make([]client.Request, len(requests))
	for i := 0; err == nil && i < len(requests); i++ {
		open[i], err = api.Request(tx, requests[i])
	}
	return open, err
}

func pendingByAPI(ctx context.Context, cfg config.Config) (open []client.Request, err error) {
	c, err := clientFor(cfg)
	if err != nil {
		return nil, err
	}
	for cursor := new(""); cursor != nil; {
		page, err := persist(ctx, func(ctx context.Context) (client.Page[client.Request], error) {
			return c.List(ctx, client.Pending, *cursor)
		})
		if err != nil {
			return nil, err
		}
		open, cursor = append(open, page.Items...), page.Next
	}
	slices.Reverse(open)
	return open, nil
}

func pendingTable(open []client.Request) string {
	if len(open) == 0 {
		return "Nothing is pending."
	}
	rows := [][]string{{"ID", "AGENT", "EXPIRES", "SHOWN IN", "TITLE"}}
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
		rows = append(rows, []string{r.ID, r.Agent, clock(r.ExpiresAt), strings.Join(places, ", "), title})
	}
	return strings.TrimSpace(table(rows) + "\n\n" + strings.Join(problems, "\n"))
}
