package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/mediation/card"
)

func (a *app) reloadRulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reload",
		Short: "Make the running gateway take up the rules and groups in gateway.toml",
		Long: `Make the running gateway take up the rules and groups in gateway.toml, as SIGHUP
does. A bad file is refused, and the old rules stay. Other settings need a restart.
Each replica reads its own file, so run this beside each.`,
		Example: "  gateway rules check --since 30d && gateway rules reload",
		Args:    none,
		RunE:    a.reloadRules,
	}
}

func (a *app) reloadRules(cmd *cobra.Command, _ []string) error {
	info, err := a.running()
	if err != nil {
		return err
	}
	result, err := info.ReloadRules(cmd.Context())
	if err != nil {
		return err
	}
	if result.Problem != "" {
		return fmt.Errorf("the old rules stay: %s", result.Problem)
	}
	lines := []string{fmt.Sprintf("Reloaded. Rules in force: %d.", result.Rules)}
	for _, unknown := range result.Unknown {
		lines = append(lines, "Not known: "+unknown+".")
	}
	return a.print(result, card.Reveal(strings.Join(lines, "\n")))
}

// rereadRules refuses a file that is gone, since a slip must not lift every rule.
func (a *app) rereadRules() (rule.List, error) {
	cfg, err := a.configWithRules()
	if err == nil {
		_, err = os.Stat(config.SettingsPath(cfg.Home))
	}
	return cfg.Rules, err
}

// reloadOn reloads the rules at each signal. SIGHUP also comes when the server's terminal
// is closed, and then it stops, or it would hold the home where nobody can see it.
func reloadOn(ctx context.Context, signals <-chan os.Signal, s *server.Server, stop func()) {
	onTerminal := func() bool { return term.IsTerminal(int(os.Stderr.Fd())) }
	hadTerminal := onTerminal()
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if hadTerminal && !onTerminal() {
			stop()
			return
		}
		s.ReloadRules(ctx)
	}
}
