package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/internal/agents/hook"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestHookThatCannotWorkExitsZeroAndDecidesNothing(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	check := func(m *bintest.Machine, args, cause string) {
		t.Helper()
		p := m.Hook("PermissionRequest", strings.Fields(args)...).WantExit(0)
		if p.Stdout.String() != "{}\n" || !strings.Contains(p.Stderr.String(), cause) {
			t.Errorf("hook %s printed %q and %q, want no decision and %q", args, &p.Stdout, &p.Stderr, cause)
		}
	}
	for args, cause := range map[string]string{
		"":                    "name is missing",
		"cursor":              "not an agent with hooks",
		"codex gemini":        "2 arguments",
		"codex --grease 1s":   "unknown flag",
		"codex --grace soon":  "--grace",
		"codex --deadline 0s": "--deadline",
		"codex":               "no gateway is running",
	} {
		check(m, args, cause)
	}
	if _, err := os.Stat(filepath.Join(m.Home, "agents", "codex", hook.FiredFile)); err != nil {
		t.Errorf("with the gateway down, nothing shows that the hook fired: %v", err)
	}
	check(m.With("GATEWAY_TASKS_SILENCE=never"), "gemini", "GATEWAY_TASKS_SILENCE")
}

func TestCardIsWithdrawnWhenItsHookIsEnded(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			m, _, tg, user := bintest.Paired(t)
			p := m.Hook("PermissionRequest", "claude-code", "--grace", "1s", "--patience", "1m")
			bintest.Showing(t, tg, user, "Run go test")
			p.Signal(signal)
			bintest.Showing(t, tg, user, "Run go test", "Withdrawn")
			if signal == syscall.SIGTERM && p.WantExit(0).Stdout.String() != "{}\n" {
				t.Errorf("it printed %q", &p.Stdout)
			}
		})
	}
}
