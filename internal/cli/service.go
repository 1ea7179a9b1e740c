package cli

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/agents/connect"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/service"
)

type serviceReport struct {
	File  string `json:"file"`
	State string `json:"state,omitempty"`
	Unit  string `json:"unit,omitempty"`
}

func (a *app) serviceCommand() *cobra.Command {
	onService := func(run func(*cobra.Command, service.Service) error) runFunc {
		return func(cmd *cobra.Command, _ []string) error {
			svc, err := service.ForUser(runtime.GOOS, os.Getenv)
			if err != nil {
				return err
			}
			return run(cmd, svc)
		}
	}
	install := &cobra.Command{
		Use:   "install",
		Short: "Start the gateway now, and whenever you log in",
		Long: "Start the gateway now, and whenever you log in. " +
			"Repeat it to restart the service, or to give it another binary or home.\n" +
			"The service gets none of this shell's variables, so keep its settings in gateway.toml in the home.",
		Example: "  gateway service install\n  gateway service install --print",
		Args:    none,
		RunE:    onService(a.installService),
	}
	install.Flags().Bool("print", false, "print the unit, and change nothing")
	cmd := &cobra.Command{
		Use:     "service",
		Short:   "Keep the gateway running, as a systemd or launchd user service",
		Example: "  gateway service install\n  gateway service status\n  gateway service uninstall",
		Args:    none,
		RunE:    onService(a.serviceStatus),
	}
	cmd.AddCommand(install, &cobra.Command{
		Use: "status", Short: "Say whether the service runs; exit 1 if not", Example: "  gateway service status --json",
		Args: none, RunE: cmd.RunE,
	}, &cobra.Command{
		Use:     "uninstall",
		Short:   "Stop and remove the service, and keep its data",
		Example: "  gateway service uninstall",
		Args:    none,
		RunE:    onService(a.uninstallService),
	})
	return cmd
}

func (a *app) installService(cmd *cobra.Command, svc service.Service) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	program, keep, err := connect.Program(cfg.Home)
	if err != nil {
		return err
	}
	unit, err := svc.Unit(program, cfg.Home)
	if err != nil {
		return err
	}
	report := serviceReport{File: svc.File, Unit: unit}
	if only, _ := cmd.Flags().GetBool("print"); only {
		if keep != nil {
			a.progress("This binary is temporary. The unit names a copy that only an install makes.")
		}
		return a.print(report, strings.TrimSuffix(unit, "\n"))
	}
	err = svc.Install(cmd.Context(), unit, func() error {
		if _, err := config.Running(cfg.Home); err == nil {
			if state, _ := svc.State(cmd.Context()); state != service.Running {
				return fmt.Errorf("a gateway that is not the service is serving %s; stop it first", cfg.Home)
			}
		}
		if err := cfg.EnsureHome(); err != nil || keep == nil {
			return err
		}
		a.progress("This binary is temporary, so the service will use a copy: %s", program)
		return keep()
	})
	if err != nil {
		return err
	}
	a.progress("The service gets none of this shell's variables, not even PATH. It reads gateway.toml in its home, " +
		"and the tokens that `gateway platform add` saves.")
	if lost := a.serverVariables(); len(lost) > 0 {
		a.progress("These are set here, and will not reach it: %s.", strings.Join(lost, ", "))
	}
	return a.printf(report, "Wrote %s and started the service, with its data in %s.\n%s\n\n"+
		"Check it with `gateway service status`. `gateway login` prints a link to the inbox.",
		svc.File, cfg.Home, svc.Lifetime)
}

// serverVariables names the variables of this process that would change what `serve` does.
func (a *app) serverVariables() (names []string) {
	prefixes := append(a.platformNames(), "gateway")
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		prefix, rest, _ := strings.Cut(strings.ToLower(name), "_")
		matters := rest == "proxy" || slices.Contains(prefixes, prefix)
		if matters && value != "" && !slices.Contains([]string{"GATEWAY_HOME", "GATEWAY_URL", "GATEWAY_TOKEN"}, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (a *app) uninstallService(cmd *cobra.Command, svc service.Service) error {
	removed, err := svc.Uninstall(cmd.Context())
	if err != nil {
		return err
	}
	report := serviceReport{File: svc.File, State: service.NotInstalled}
	if !removed {
		return a.printf(report, "The service is not installed.")
	}
	return a.printf(report, "Stopped the service and removed %s. Its data was kept.", svc.File)
}

func (a *app) serviceStatus(cmd *cobra.Command, svc service.Service) error {
	state, err := svc.State(cmd.Context())
	if err != nil {
		return err
	}
	text := fmt.Sprintf("State: %s\nUnit:  %s\nLog:   %s", state, svc.File, svc.Logs)
	if state == service.NotInstalled {
		text = "You have no user service. `gateway service install` starts one."
	}
	return a.printAndExit(serviceReport{File: svc.File, State: state}, text, deniedIf(state != service.Running))
}
