package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/doctor"
	"github.com/gateway/gateway/mediation/card"
)

func (a *app) doctorCommand() *cobra.Command {
	var (
		noCard      bool
		timeoutFlag string
		to          []string
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything, from the home to a tap on a real card",
		Long: `Check the settings, the home, the database, each platform, the rooms, the webhooks and the
running gateway. Then send a card, and wait for a tap on it. Each failure says what to do.
With GATEWAY_URL set to a gateway elsewhere, check that one from here.

Exits 0 if nothing failed, and 1 if something did.`,
		Example: `  gateway doctor
  gateway doctor --no-card --json`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error {
			timeout, err := config.ParseDuration(timeoutFlag)
			if err == nil && timeout == 0 {
				err = errors.New("must be more than zero")
			}
			if err != nil {
				return usage(cmd, "--timeout: %v", err)
			}
			if err := refuseEmpty(cmd, "to"); err != nil {
				return err
			}
			if noCard {
				timeout = 0
			}
			report := doctor.NewReport(a.printCheck)
			a.examine(cmd.Context(), report, to, timeout)
			if cmd.Context().Err() != nil {
				return exitInterrupted
			}
			if report.OK {
				return a.printf(report, "\nNothing failed.")
			}
			return a.printAndExit(report, "\nSomething failed. The line under it says what to do.", exitDenied)
		},
	}
	cmd.Flags().BoolVar(&noCard, "no-card", false, "send no card")
	cmd.Flags().StringVar(&timeoutFlag, "timeout", "2m", "how long to wait for the tap, as a `duration`")
	cmd.Flags().StringArrayVar(&to, "to", nil,
		"who gets the card: a `name`, or room:NAME (default: the agent's owner, or else the owners)")
	return cmd
}

func (a *app) printCheck(c doctor.Check) {
	if a.json {
		return
	}
	const indent = "\n                   "
	text := c.Detail
	if c.Fix != "" {
		text += "\n" + c.Fix
	}
	fmt.Fprintf(a.stdout, "%-8s %-9s %s\n", c.Status, c.Name, strings.ReplaceAll(card.Reveal(text), "\n", indent))
}

// examine runs every check. It sends no test card if the timeout is zero.
func (a *app) examine(ctx context.Context, report *doctor.Report, to []string, timeout time.Duration) {
	cfg, err := a.configWithRules()
	if err != nil {
		fix := "Correct that line or variable, and run this again."
		if errors.Is(err, os.ErrPermission) {
			fix = "Run this as the user who owns the home."
		}
		report.Fail("settings", err.Error(), fix)
		return
	}
	report.Pass("settings", "understood")
	info, notRunning := config.Running(cfg.Home)
	if cfg.URL == "" || notRunning == nil && sameServer(cfg.URL, info) {
		readable := report.Home(ctx, cfg)
		on := report.Platforms(ctx, cfg, a.platforms)
		if readable {
			report.Workspaces(ctx, cfg, on)
		}
	} else {
		report.Add("home", doctor.Skipped,
			"GATEWAY_URL names the gateway, whose home and bot tokens can be checked only on its machine", "")
	}
	c, err := clientFor(cfg)
	switch {
	case err != nil && cfg.URL != "":
		report.Fail("token", "GATEWAY_URL is set, and GATEWAY_TOKEN is not", doctor.NewTokenAdvice)
	case errors.Is(notRunning, config.ErrNotRunning) && err != nil:
		report.Fail("server", "no gateway is running on "+cfg.Home,
			"Start one with `gateway serve`, or set GATEWAY_URL and GATEWAY_TOKEN for one elsewhere.")
	case err != nil:
		report.Fail("server", err.Error(),
			"Run this as the user who owns the home, or restart the gateway, which writes that file.")
	case report.Server(ctx, c) && timeout > 0:
		report.Card(ctx, c, to, timeout, func() {
			a.progress("Tap the test card, in your chat or the inbox. Waiting up to %s.", timeout)
		})
	}
}
