package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/backup"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/store"
)

// homeClients returns the agent cli and the owner of a running gateway.
func homeClients(m *bintest.Machine) (agent, owner *client.Client) {
	m.T.Helper()
	info, err := config.Running(m.Home)
	token, tokenErr := config.LocalToken(m.Home)
	bintest.Must(m.T, err, tokenErr)
	own := bintest.RunJSON[struct{ Token string }](m, "token", "create", "--person", "owner").Token
	return &client.Client{URL: info.URL, Token: token}, &client.Client{URL: info.URL, Token: own}
}

func wantRefusal(m *bintest.Machine, text string, args ...string) {
	m.T.Helper()
	if said := m.Start(args...).WantExit(2).Stderr.String(); !strings.Contains(said, text) {
		m.T.Errorf("%s said %q, want %q", args, said, text)
	}
}

func TestBackupUnderLoadRestoresWholeIntoANewHome(t *testing.T) {
	t.Parallel()
	ctx, old, tg := t.Context(), bintest.NewMachine(t), telegram.New(t)
	bintest.Must(t, os.MkdirAll(old.Home, 0o700),
		os.WriteFile(filepath.Join(old.Home, "gateway.toml"), fmt.Appendf(nil, "[telegram]\napi_url = %q\n[delivery]\npace = false\n[limits]\npending = 100000\n", tg.URL()), 0o600))
	old.With("TELEGRAM_BOT_TOKEN="+tg.Token()).Run("platform", "add", "telegram")
	running := old.Serve()
	user := bintest.PairOwner(t, running, tg)
	agent, owner := homeClients(old)
	command := &client.Command{Argv: []string{"deploy"}}
	ask := func(title string, approve bool) string {
		r, err := agent.Create(ctx, client.NewRequest{Title: title, Kind: "command", Command: command}, "")
		if err == nil && approve {
			_, err = owner.Decide(ctx, r.ID, client.NewDecision{Action: client.Approve})
		}
		bintest.Must(t, err)
		return r.ID
	}
	pending, unused, started := ask("Still open", false), ask("Never used", false), ask("Under way", true)
	bintest.Showing(t, tg, user, "Never used")
	_, err := owner.Decide(ctx, unused, client.NewDecision{Action: client.Approve})
	_, claimErr := agent.Claim(ctx, started, client.Claim{ClaimID: "mine", Command: command})
	guide := "---\nname: notes\ndescription: Takes notes.\n---\nWrite.\n"
	_, skillErr := owner.PublishSkill(ctx, client.NewSkill{Files: []client.NewSkillFile{{Path: "SKILL.md", SkillContent: client.ContentOf([]byte(guide))}}}, "")
	_, installErr := agent.InstallSkill(ctx, "notes", client.Install{}, "")
	bintest.Must(t, err, claimErr, skillErr, installErr)
	bintest.PressOn(t, tg, user, "Install", "Takes notes")
	bintest.Showing(t, tg, user, "notes", "Files installed")

	var (
		load sync.WaitGroup
		mu   sync.Mutex
		made []string
	)
	loadCtx, stop := context.WithCancel(ctx)
	warm := make(chan struct{})
	for range 4 {
		load.Go(func() {
			for loadCtx.Err() == nil {
				r, err := agent.Create(ctx, client.NewRequest{Title: "Load", NotifyAfter: 3600}, "")
				if err != nil {
					t.Errorf("during the backup: %v", err)
				}
				mu.Lock()
				if made = append(made, r.ID); len(made) == 20 {
					close(warm)
				}
				mu.Unlock()
			}
		})
	}
	<-warm
	mu.Lock()
	acknowledged := slices.Clone(made)
	mu.Unlock()
	file := filepath.Join(t.TempDir(), "gateway.zip")
	said := old.Run("backup", file)
	stop()
	load.Wait()
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(said, "secrets") {
		t.Errorf("backup said %q, and left %v, %v", said, info, err)
	}
	wantRefusal(old, "a gateway is running", "restore", file)
	// Or Telegram would hand the tap to the restored gateway as well.
	emulator.WaitAcked(t, tg, bintest.PressOn(t, tg, user, "Approve", "Still open"))
	bintest.Showing(t, tg, user, "Still open", "Approved by")
	running.Kill()

	fresh := bintest.NewMachine(t)
	if r := bintest.RunJSON[backup.Revived](fresh, "restore", file); r.Voided != 1 || r.Unknown != 1 || r.Skills != 1 || r.Pending <= len(acknowledged) {
		t.Errorf("restore reports %+v", r)
	}
	fresh.Serve()
	again, owner := homeClients(fresh)
	again.Token = agent.Token
	for _, id := range acknowledged {
		_, err := again.Get(ctx, id)
		bintest.Must(t, err)
	}
	if _, err := again.Claim(ctx, unused, client.Claim{ClaimID: "late", Command: command}); err == nil {
		t.Error("an approval from the backup could be claimed")
	}
	bintest.Showing(t, tg, user, "Never used", "may have been used since")
	bintest.Showing(t, tg, user, "Under way", "Outcome unknown")
	bintest.PressOn(t, tg, user, "Deny", "Still open", "may have been decided")
	fresh.Start("wait", pending).WantExit(1)
	if got, err := os.ReadFile(filepath.Join(fresh.Home, "skills", "notes", "SKILL.md")); string(got) != guide {
		t.Errorf("the skill's file is %q, %v", got, err)
	}
	if _, err := owner.Audit(ctx, "0"); err != nil || !strings.Contains(fresh.Run("audit", "export"), "gateway.restored") {
		t.Errorf("the audit log does not have the restore: %v", err)
	}
	fresh.Run("audit", "verify")
}

func TestBackupAndRestoreRefuseToLoseAnything(t *testing.T) {
	t.Parallel()
	m, fresh, dir := bintest.NewMachine(t), bintest.NewMachine(t), t.TempDir()
	file, other := filepath.Join(dir, "gateway.zip"), filepath.Join(dir, "other")
	wantRefusal(m, "no database", "backup", file)
	m.Serve().Kill()
	m.Run("backup", file)
	wantRefusal(m, "--force", "backup", file)
	wantRefusal(m, "only a backup", "backup", "--force", config.DatabasePath(m.Home))
	wantRefusal(m, "already has a database", "restore", file)
	wantRefusal(m, "is not empty", "restore", file, "--home", dir)

	whole, err := os.ReadFile(file)
	flipped := slices.Clone(whole)
	flipped[len(whole)/2] ^= 0xFF
	for _, bad := range [][]byte{nil, whole[:len(whole)/2], flipped} {
		bintest.Must(t, err, os.WriteFile(other, bad, 0o600))
		wantRefusal(fresh, "damaged", "restore", other)
	}

	db, err := store.Open(t.Context(), config.DatabasePath(m.Home), store.Options{})
	bintest.Must(t, err)
	bintest.Must(t, db.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)")
	}), db.Close(), os.Remove(other))
	newer, err := os.ReadFile(config.DatabasePath(m.Home))
	m.Run("backup", other)
	wantRefusal(fresh, "a newer gateway", "restore", other)
	wantRefusal(m, "a newer gateway", "serve")
	wantFailures(m, []string{"--no-card"}, "database: a newer gateway")
	if now, _ := os.ReadFile(config.DatabasePath(m.Home)); err != nil || !bytes.Equal(now, newer) {
		t.Errorf("the newer database was changed: %v", err)
	}

	fresh.Run("restore", file)
	m.Run("backup", "--force", file)
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("beside the backups are %v", left)
	}
}
