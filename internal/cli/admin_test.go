package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

func runIn(t *testing.T, home, line string) (string, error) {
	var out strings.Builder
	a := &app{platforms: []mediation.Driver{{Name: "chat"}}, stdout: &out, stderr: io.Discard}
	root := a.root()
	root.SetArgs(append(strings.Fields(line), "--home", home))
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

// newHome returns a home with one agent, and its database.
func newHome(t *testing.T) (string, *store.DB) {
	for _, name := range []string{"GATEWAY_URL", "GATEWAY_TOKEN", "GATEWAY_DATABASE_URL"} {
		t.Setenv(name, "")
	}
	home := t.TempDir()
	if out, err := runIn(t, home, "person list"); err != nil || !strings.Contains(out, "owner") {
		t.Fatalf("a new home lists %q, %v", out, err)
	}
	if _, err := runIn(t, home, "token create --agent ci"); err != nil {
		t.Fatal(err)
	}
	db, err := store.Open(t.Context(), config.DatabasePath(home), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return home, db
}

func TestListingsAnswerWhileAnotherProcessWrites(t *testing.T) {
	home, db := newHome(t)
	listings := map[string]string{
		"person list": "owner", "agent list": "ci", "token list": "ci", "room list": "HEALTH", "webhook list": "BACKLOG",
		"pending": "Nothing is pending", "rules check --agent ci -- ./deploy": "Asked: owner", "audit verify": "valid",
	}
	err := db.Write(t.Context(), func(*store.Tx) error {
		for line, want := range listings {
			if out, err := runIn(t, home, line); err != nil || !strings.Contains(out, want) {
				t.Errorf("`%s` gives %q, %v; want %q", line, out, err, want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoCommandUpgradesTheDatabaseOfARunningServer(t *testing.T) {
	home, db := newHome(t)
	err := db.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Exec(`DELETE FROM goose_db_version WHERE version_id > 11`)
	})
	if err != nil {
		t.Fatal(err)
	}
	lock, err := config.LockHome(t.Context(), home)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	for _, line := range []string{"person list", "login", "token create --agent ci", "audit verify", "agent prune ci"} {
		if _, err := runIn(t, home, line); err == nil || !strings.Contains(err.Error(), "an older gateway is running") {
			t.Errorf("`%s` gives %v", line, err)
		}
	}
}
