//go:build unix

package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
)

// wantSays runs a command that must exit with a status, say a text, and keep the database's password to itself.
func wantSays(m *bintest.Machine, status int, text string, args ...string) {
	m.T.Helper()
	p := m.Start(args...).WantExit(status)
	if said := p.Stdout.String() + p.Stderr.String(); !strings.Contains(said, text) || strings.Contains(said, pgtest.Password) {
		m.T.Errorf("%s said %q, want %q and no password", args[0], said, text)
	}
}

func TestAMigratedHomeKeepsItsButtonsTokensAndHistory(t *testing.T) {
	t.Parallel()
	s, address := newSite(t), pgtest.Empty(t, pgtest.English)
	done := s.approve(s.exec(marking(`printf 'a\0b'`, "--key", "once")...)).WantExit(0).Request()
	s.card(done, "Passed")
	token, keys := s.api().Token, s.Run("proof", "--keys")
	s.write("proof", s.Run("proof", done))
	file, err := s.api().Upload(t.Context(), "data.bin", []byte("\x00\xff"))
	if err != nil {
		t.Fatal(err)
	}
	pending, err := s.api().Create(t.Context(), client.NewRequest{Title: "Still open?", Attachments: []string{file.ID}}, "")
	if err != nil {
		t.Fatal(err)
	}
	asked := s.card("Still open?")

	wantSays(s.Machine, 2, "stop it first", "migrate", "--to", address)
	s.server.Signal(syscall.SIGTERM)
	s.server.WantExit(0)
	wantSays(s.Machine, 2, "with --to", "migrate", address)
	wantSays(s.Machine, 2, "starts with postgres://", "migrate", "--to", "mysql://a:"+pgtest.Password+"@/b")
	wantSays(s.Machine, 2, "still has its SQLite database", "migrate", "--to", "postgres://a:"+pgtest.Password+"@/b?host="+url.QueryEscape(s.dir))
	wantSays(s.Machine, 0, "of the audit log verify", "migrate", "--to", address)
	wantSays(s.Machine, 2, "already uses PostgreSQL", "migrate", "--to", address)
	if info, err := os.Stat(filepath.Join(s.Home, "credentials.toml")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the saved address: %v, %v", info, err)
	}

	s.server = s.Serve()
	s.tap(asked, "Approve")
	api := &client.Client{URL: s.api().URL, Token: token}
	if r, err := api.Get(t.Context(), pending.ID); err != nil || r.State != client.Approved {
		t.Errorf("after a tap on the old card, the request is %s, %v", r.State, err)
	}
	if data, err := api.Download(t.Context(), file.ID); err != nil || string(data) != "\x00\xff" {
		t.Errorf("the attachment is %q, %v", data, err)
	}
	s.exec(marking(`printf 'a\0b'`, "--key", "once")...).WantExit(0)
	s.wantRuns(1)
	if got := s.Run("proof", "--keys"); got != keys {
		t.Errorf("the keys are now %s", got)
	}
	s.Run("verify", filepath.Join(s.dir, "proof"))
	s.Run("audit", "verify")
	wantSays(s.Machine, 0, "owner", "__complete", "pair", "--person", "")
	wantSays(s.Machine, 0, "PostgreSQL answers", "doctor", "--no-card")
	wantSays(s.Machine, 2, "pg_dump", "backup", filepath.Join(s.dir, "backup.zip"))
	wantSays(s.Machine, 2, "pg_restore", "restore", filepath.Join(s.dir, "backup.zip"))
	if left, _ := filepath.Glob(filepath.Join(s.Home, "gateway.db*")); len(left) != 2 || !strings.HasSuffix(left[1], ".migrated") {
		t.Errorf("the home has %q, want only the lock and the renamed database", left)
	}

	other := bintest.NewMachine(t)
	other.Run("token", "create", "--agent", "ci")
	wantSays(other, 2, "already holds a gateway's data", "migrate", "--to", address)
	wantSays(other, 0, "ci", "token", "list")
}

func TestACommandBesideAReplicaMakesNoDatabaseOfItsOwn(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	m.With("GATEWAY_DATABASE_URL=" + pgtest.Empty(t, pgtest.English)).Serve()
	wantSays(m, 2, "set GATEWAY_DATABASE_URL", "token", "create", "--agent", "ci")
	if made, _ := filepath.Glob(filepath.Join(m.Home, "gateway.db")); len(made) > 0 {
		t.Errorf("it made %q", made)
	}
}
