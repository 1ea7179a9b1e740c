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
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/slack"
)

// wantFailures runs doctor, and wants a failure for each "name: text", each with its fix.
func wantFailures(m *machine, args []string, wanted ...string) {
	m.t.Helper()
	out := m.start(append([]string{"doctor", "--json"}, args...)...).wantExit(1).stdout.String()
	var report doctor.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.OK {
		m.t.Fatalf("doctor printed %s: %v", out, err)
	}
	for _, want := range wanted {
		name, text, _ := strings.Cut(want, ": ")
		if !slices.ContainsFunc(report.Checks, func(c doctor.Check) bool {
			return c.Name == name && c.Status == doctor.Failed && c.Fix != "" && strings.Contains(c.Detail+c.Fix, text)
		}) {
			m.t.Errorf("no failure %q in %s", want, out)
		}
	}
}

func TestDoctorChecksEveryPlatformAndWaitsForTheTap(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t)
	e.open(e.apps()...)
	p := e.start("doctor")
	for _, a := range e.apps() {
		showing(t, a, a.owner, "A test from gateway doctor")
	}
	pressOn(t, e.discord, e.discord.owner, "It arrived", "A test from gateway doctor")
	out := p.wantExit(0).stdout.String()
	for _, want := range []string{"intact", "Telegram accepts", "Slack accepts", "Discord accepts", "in Slack is paired", "owner answered in Discord"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
	if log := e.server.stderr.String(); strings.Contains(log, "cannot receive") {
		t.Errorf("the check disturbed the gateway: %s", log)
	}

	sl := e.slack.Platform.(*slack.Server)
	sl.Grant("chat:write")
	e.discord.RevokeToken()
	emulator.WaitAcked(t, e.telegram, e.telegram.Block(e.telegram.owner))
	wantFailures(e.machine, []string{"--timeout", "1s"}, "slack: scope", "discord: token", "rooms: Unblock", "card: not sent", "tap: none within")
	if left := runJSON[client.Page[client.Request]](e.machine, "pending").Items; len(left) > 0 {
		t.Errorf("the test card is still open: %+v", left)
	}
	wantNoSecret(t, e.secrets, out, e.start("doctor", "--no-card").wantExit(1).stdout.String())
}

func TestDoctorNamesWhatIsWrongWithAHome(t *testing.T) {
	t.Parallel()
	m, noCard := newMachine(t), []string{"--no-card"}
	wantFailures(m, noCard, "home: does not exist", "server: gateway serve")
	if _, err := os.Stat(m.home); err == nil {
		t.Error("doctor made the home")
	}
	m.serve().kill()
	database := filepath.Join(m.home, "gateway.db")
	mustDo(t, os.Chmod(m.home, 0o755), os.Chmod(database, 0o644), os.Remove(database+"-wal"), os.WriteFile(database, []byte(strings.Repeat("junk", 2000)), 0o600))
	wantFailures(m, noCard, "home: chmod 600", "database: gateway restore", "server: no gateway is running")
	mustDo(t, os.WriteFile(filepath.Join(m.home, "gateway.toml"), []byte("\nlisen = 1\n"), 0o600))
	wantFailures(m, noCard, "settings: gateway.toml:2")
}

func TestDoctorChecksAGatewayFromAnotherMachine(t *testing.T) {
	t.Parallel()
	host := newMachine(t)
	tg := host.withTelegram()
	server := host.serve()
	e := &everywhere{machine: host, url: server.stdout.await(t, `listening on (http://[\d.:]+)`)}
	token, err := os.ReadFile(filepath.Join(host.home, "agent.token"))
	mustDo(t, err)
	laptop := newMachine(t).with("GATEWAY_URL=" + e.url)
	admitted, noCard := laptop.with("GATEWAY_TOKEN="+string(token)), []string{"--no-card"}
	if out := admitted.run("doctor", "--no-card"); !strings.Contains(out, "Nothing failed") {
		t.Error(out)
	}
	wantFailures(laptop, noCard, "token: GATEWAY_TOKEN is not")
	wantFailures(laptop.with("GATEWAY_TOKEN=wrong"), noCard, "token: gateway token create")
	tg.RevokeToken()
	e.readiness(http.StatusServiceUnavailable, "telegram")
	wantFailures(admitted, noCard, "server: telegram cannot receive")
}
