package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestAnAuditExportVerifiesOnAnotherMachineUntilItIsChanged(t *testing.T) {
	t.Parallel()
	m, elsewhere, dir := bintest.NewMachine(t), bintest.NewMachine(t), t.TempDir()
	save := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	m.Start("audit", "verify").WantExit(2).Stderr.Await(t, "there is no gateway")
	m.Serve()
	m.Run("token", "create", "--agent", "builder")
	keys, file := save("keys.json", m.Run("proof", "--keys")), filepath.Join(dir, "audit.jsonl")
	m.Run("audit", "export", file)
	m.Start("audit", "export", file).WantExit(2).Stderr.Await(t, "exists")
	stored := m.Run("audit", "verify")
	if got := elsewhere.Run("audit", "verify", file, "--keys", keys); !strings.HasPrefix(got, stored) || !strings.HasPrefix(got, "valid: rows 1 to") {
		t.Errorf("the file is %q, and the database %q", got, stored)
	}

	text := m.Run("audit", "export", "--since", "2d")
	m.Run("audit", "verify", save("windows.jsonl", "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")))
	m.Start("audit", "verify", save("changed.jsonl", strings.Replace(text, "builder", "other", 1))).WantExit(1).Stdout.Await(t, `invalid: row \d+ was changed`)
	m.Start("audit", "verify", save("part.jsonl", m.Run("audit", "export", "--since", "2"))).WantExit(0).Stdout.Await(t, "valid: rows 3 to")
	m.Start("audit", "verify", save("none.jsonl", m.Run("audit", "export", "--since", "2999-01-31 09:00"))).WantExit(0).Stdout.Await(t, "valid: no rows")
	m.Start("audit", "export", "--since", "01/02/2026").WantExit(2).Stderr.Await(t, "--since must be")
}
