package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/ops/doctor"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/slack"
)

// wantFailures runs doctor, and wants a failure for each "name: text", each with its fix.
func wantFailures(m *bintest.Machine, args []string, wanted ...string) {
	m.T.Helper()
	out := m.Start(append([]string{"doctor", "--json"}, args...)...).WantExit(1).Stdout.String()
	var report doctor.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.OK {
		m.T.Fatalf("doctor printed %s: %v", out, err)
	}
	for _, want := range wanted {
		name, text, _ := strings.Cut(want, ": ")
		if !slices.ContainsFunc(report.Checks, func(c doctor.Check) bool {
			return c.Name == name && c.Status == doctor.Failed && c.Fix != "" && strings.Contains(c.Detail+c.Fix, text)
		}) {
			m.T.Errorf("no failure %q in %s", want, out)
		}
	}
}

func TestDoctorChecksEveryPlatformAndWaitsForTheTap(t *testing.T) {
	t.Parallel()
	e := bintest.NewEverywhere(t)
	e.Open(e.Apps()...)
	p := e.Start("doctor")
	for _, a := range e.Apps() {
		bintest.Showing(t, a, a.Owner, "A test from gateway doctor")
	}
	bintest.PressOn(t, e.Discord, e.Discord.Owner, "It arrived", "A test from gateway doctor")
	out := p.WantExit(0).Stdout.String()
	for _, want := range []string{"intact", "Telegram accepts", "Slack accepts", "Discord accepts", "in Slack is paired", "owner answered in Discord"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
	if log := e.Server.Stderr.String(); strings.Contains(log, "cannot receive") {
		t.Errorf("the check disturbed the gateway: %s", log)
	}

	sl := e.Slack.Platform.(*slack.Server)
	sl.Grant("chat:write")
	e.Discord.RevokeToken()
	emulator.WaitAcked(t, e.Telegram, e.Telegram.Block(e.Telegram.Owner))
	wantFailures(e.Machine, []string{"--timeout", "1s"}, "slack: scope", "discord: token", "rooms: Unblock", "card: not sent", "tap: none within")
	if left := bintest.RunJSON[client.Page[client.Request]](e.Machine, "pending").Items; len(left) > 0 {
		t.Errorf("the test card is still open: %+v", left)
	}
	wantNoSecret(t, e.Secrets, out, e.Start("doctor", "--no-card").WantExit(1).Stdout.String())
}

func TestDoctorNamesWhatIsWrongWithAHome(t *testing.T) {
	t.Parallel()
	m, noCard := bintest.NewMachine(t), []string{"--no-card"}
	wantFailures(m, noCard, "home: does not exist", "server: gateway serve")
	if _, err := os.Stat(m.Home); err == nil {
		t.Error("doctor made the home")
	}
	m.Serve().Kill()
	database := filepath.Join(m.Home, "gateway.db")
	bintest.Must(t, os.Chmod(m.Home, 0o755), os.Chmod(database, 0o644), os.Remove(database+"-wal"), os.WriteFile(database, []byte(strings.Repeat("junk", 2000)), 0o600))
	wantFailures(m, noCard, "home: chmod 600", "database: gateway restore", "server: no gateway is running")
	bintest.Must(t, os.WriteFile(filepath.Join(m.Home, "gateway.toml"), []byte("\nlisen = 1\n"), 0o600))
	wantFailures(m, noCard, "settings: gateway.toml:2")
}

func TestDoctorChecksAGatewayFromAnotherMachine(t *testing.T) {
	t.Parallel()
	host := bintest.NewMachine(t)
	tg := host.WithTelegram()
	server := host.Serve()
	e := &bintest.Everywhere{Machine: host, URL: server.Stdout.Await(t, `listening on (http://[\d.:]+)`)}
	token, err := os.ReadFile(filepath.Join(host.Home, "agent.token"))
	bintest.Must(t, err)
	laptop := bintest.NewMachine(t).With("GATEWAY_URL=" + e.URL)
	admitted, noCard := laptop.With("GATEWAY_TOKEN="+string(token)), []string{"--no-card"}
	if out := admitted.Run("doctor", "--no-card"); !strings.Contains(out, "Nothing failed") {
		t.Error(out)
	}
	wantFailures(laptop, noCard, "token: GATEWAY_TOKEN is not")
	wantFailures(laptop.With("GATEWAY_TOKEN=wrong"), noCard, "token: gateway token create")
	tg.RevokeToken()
	awaitReadiness(e, http.StatusServiceUnavailable, "telegram")
	wantFailures(admitted, noCard, "server: telegram cannot receive")
}
