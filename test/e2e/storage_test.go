package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/store"
)

func TestAnAdministratorSeesAnAgentAtItsStorageLimitAndFreesIt(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t).With("GATEWAY_LIMITS_STORAGE=100 KiB")
	m.Serve()
	agent, _ := homeClients(m)
	valueOf(agent.Upload(t.Context(), "large.bin", make([]byte, 90<<10)))(t)
	wantSays(m, 0, "cli has 91 KiB stored, and its limit is 100 KiB", "doctor", "--no-card")
	wantSays(m, 0, "91 KiB", "agent", "list")
	for range 10 {
		_, _ = agent.Notify(t.Context(), client.NewNotification{Text: strings.Repeat("word ", 200)}, "") // the last are refused
	}
	wantSays(m, 1, "its new work is refused", "doctor", "--no-card")
	wantRefusal(m, "[limits] storage", "ask", strings.Repeat("word ", 30), "--no-wait")

	wantSays(m, 0, "Finished items removed: 0.", "agent", "prune", "cli", "--older-than", "7d")
	wantSays(m, 0, "cli now has 0 B stored", "agent", "prune", "cli")
	m.Run("ask", "After", "--no-wait")
}

func TestWhatTheReleaseStoredCountsAfterTheUpgrade(t *testing.T) {
	t.Parallel()
	var f fixture
	name := filepath.Join(fixtureDir, "format-0011")
	bintest.Must(t, json.Unmarshal(valueOf(os.ReadFile(name+".json"))(t), &f))
	tg, _ := oldChat(t, f)
	g := openFixture(t, name+".db.gz", f, fixtureBot(t, tg), "")
	g.Write(func(tx *store.Tx) error {
		for _, table := range []string{"request", "task", "task_update", "notice", "attachment"} {
			counted, err := store.Exists(tx, "SELECT id FROM "+table+" JOIN storage_charge ON subject_id = id")
			if err != nil || !counted {
				t.Errorf("no %s is counted: %v", table, err)
			}
		}
		difference, _, err := store.One(tx, store.Value[int64],
			"SELECT (SELECT SUM(bytes) FROM storage_total) - (SELECT SUM(bytes) FROM storage_charge)")
		if difference != 0 {
			t.Errorf("the totals are %d bytes off", difference)
		}
		return err
	})
}
