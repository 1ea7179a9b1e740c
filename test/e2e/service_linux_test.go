package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

// standInSystemctl notes its calls, and fails those that match REFUSE.
const standInSystemctl = `#!/bin/sh
echo "$*" >>"$HOME/calls"
case $* in
$REFUSE) echo "Failed to connect to bus: No medium found" >&2; exit 1 ;;
*" restart "*) echo running >"$HOME/state" ;;
*SubState*) cat "$HOME/state" ;;
esac
`

// withSystemctl returns a user's shell that cannot reach a real service manager, and the path of their unit.
func withSystemctl(t *testing.T) (m *bintest.Machine, user, unit string) {
	user = t.TempDir()
	m = asUser(bintest.NewMachine(t), user).With("XDG_CONFIG_HOME=", "PATH="+user+":"+os.Getenv("PATH"))
	// A child writes it, since a file that this process has open for writing may not be run.
	startShell(m, `printf %s "$1" >"$HOME/systemctl" && chmod +x "$HOME/systemctl"`, standInSystemctl).WantExit(0)
	return m, user, filepath.Join(user, ".config", "systemd", "user", "gateway.service")
}

func wantNoFile(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); err == nil {
		t.Errorf("%s exists", path)
	}
}

func TestServiceIsInstalledAndRemoved(t *testing.T) {
	t.Parallel()
	m, user, unit := withSystemctl(t)
	m.WantSaid(1, "no user service", "service", "status")
	printed := m.Run("service", "install", "--print")
	wantNoFile(t, unit)
	wantNoFile(t, m.Home)

	said := m.With("TELEGRAM_BOT_TOKEN=1:secret").Start("service", "install").WantExit(0).Stderr.String()
	if !strings.Contains(said, "GATEWAY_LISTEN") || !strings.Contains(said, "TELEGRAM_BOT_TOKEN") || strings.Contains(said+printed, "secret") {
		t.Errorf("the warning is %q", said)
	}
	if written, _ := os.ReadFile(unit); string(written) != printed+"\n" {
		t.Errorf("it printed\n%s\nbut wrote\n%s", printed, written)
	}
	m.WantSaid(0, "State: running", "service", "status")
	startShell(m, `echo auto-restart >"$HOME/state"`).WantExit(0)
	m.WantSaid(1, "State: restarting.*journalctl", "service", "status")

	m.With("REFUSE=*disable*").WantSaid(2, "kept .* may still run", "service", "uninstall")
	m.WantSaid(0, "Stopped", "service", "uninstall")
	wantNoFile(t, unit)
	m.WantSaid(0, "not installed", "service", "uninstall")
	calls, _ := os.ReadFile(filepath.Join(user, "calls"))
	if !strings.Contains(string(calls), "--user daemon-reload\n--user enable gateway.service\n--user restart gateway.service\n") ||
		!strings.HasSuffix(string(calls), "--user disable --now gateway.service\n--user daemon-reload\n") {
		t.Errorf("systemctl got:\n%s", calls)
	}
}

func TestServiceIsRefusedWhereItCannotWork(t *testing.T) {
	t.Parallel()
	m, _, unit := withSystemctl(t)
	m.With("REFUSE=*").WantSaid(2, "no systemd user manager.*No medium found", "service", "install")
	m.With("PATH="+t.TempDir()).WantSaid(2, "no systemd user manager.*not found", "service", "install")
	m.WantSaid(2, "control character", "service", "install", "--home", m.Home+"\nUser=other")
	server := m.Serve()
	m.WantSaid(2, "is not the service", "service", "install")
	server.Kill()
	wantNoFile(t, unit)

	startShell(m, `mkdir -p "${1%/*}" && echo mine >"$1"`, unit).WantExit(0)
	m.WantSaid(2, "not written by this command", "service", "install")
	m.WantSaid(2, "not written by this command", "service", "uninstall")
	if kept, _ := os.ReadFile(unit); string(kept) != "mine\n" {
		t.Errorf("the user's own unit became %q", kept)
	}
}

func TestServiceKeepsACopyOfATemporaryBinary(t *testing.T) {
	t.Parallel()
	m, user, unit := withSystemctl(t)
	startShell(m, `mkdir -p "$1" && cp "$0" "$1" && "$1/gateway" service install && rm -r "$1"`, filepath.Join(user, "go-build123", "exe")).WantExit(0)
	kept := filepath.Join(m.Home, "bin", "gateway")
	if written, _ := os.ReadFile(unit); !strings.Contains(string(written), `ExecStart="`+kept+`" serve`) {
		t.Errorf("the unit is\n%s", written)
	}
	m.Spawn(exec.Command(kept, "version")).WantExit(0)
}

func TestSystemdReadsOddPathsAsTheyWereMeant(t *testing.T) {
	t.Parallel()
	analyze := need.Program(t, "systemd-analyze")
	// systemd shows a command in a shell's quotes, before it turns $$ into $.
	for name, shown := range map[string]string{
		`my 100%h files`:  `my 100%h files`,
		`it's "${X}" \n;`: `it's \"\$\${X}\" \\n;`,
	} {
		m, user, unit := withSystemctl(t)
		startShell(m, `mkdir "$1" && ln -s "$0" "$1" && "$1/gateway" service install --home "$1/home"`, filepath.Join(user, name)).WantExit(0)
		dump := m.With("SYSTEMD_LOG_LEVEL=debug").Spawn(exec.Command(analyze, "verify", "--man=no", unit)).WantExit(0).Stdout.String()
		if want := `"` + user + "/" + shown + `/gateway" serve --home "` + user + "/" + shown + `/home"`; !strings.Contains(dump, want) {
			t.Errorf("systemd did not read %s", want)
		}
	}
}
