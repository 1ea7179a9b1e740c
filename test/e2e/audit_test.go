package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnAuditExportVerifiesOnAnotherMachineUntilItIsChanged(t *testing.T) {
	t.Parallel()
	m, elsewhere, dir := newMachine(t), newMachine(t), t.TempDir()
	save := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	m.start("audit", "verify").wantExit(2).stderr.await(t, "there is no gateway")
	m.serve()
	m.run("token", "create", "--agent", "builder")
	keys, file := save("keys.json", m.run("proof", "--keys")), filepath.Join(dir, "audit.jsonl")
	m.run("audit", "export", file)
	m.start("audit", "export", file).wantExit(2).stderr.await(t, "exists")
	stored := m.run("audit", "verify")
	if got := elsewhere.run("audit", "verify", file, "--keys", keys); !strings.HasPrefix(got, stored) || !strings.HasPrefix(got, "valid: rows 1 to") {
		t.Errorf("the file is %q, and the database %q", got, stored)
	}

	text := m.run("audit", "export", "--since", "2d")
	m.run("audit", "verify", save("windows.jsonl", "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")))
	m.start("audit", "verify", save("changed.jsonl", strings.Replace(text, "builder", "other", 1))).wantExit(1).stdout.await(t, `invalid: row \d+ was changed`)
	m.start("audit", "verify", save("part.jsonl", m.run("audit", "export", "--since", "2"))).wantExit(0).stdout.await(t, "valid: rows 3 to")
	m.start("audit", "verify", save("none.jsonl", m.run("audit", "export", "--since", "2999-01-31 09:00"))).wantExit(0).stdout.await(t, "valid: no rows")
	m.start("audit", "export", "--since", "01/02/2026").wantExit(2).stderr.await(t, "--since must be")
}
