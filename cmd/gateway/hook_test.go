package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/internal/agents/hook"
)

func (m *machine) hook(event string, args ...string) *process {
	cmd := exec.Command(binary, append([]string{"hook"}, args...)...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(
		`{"session_id":"s1","cwd":%q,"hook_event_name":%q,"tool_name":"Bash","tool_input":{"command":"go test ./..."}}`, filepath.Dir(m.home), event))
	return m.spawn(cmd)
}

func TestHookThatCannotWorkExitsZeroAndDecidesNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	check := func(m *machine, args, cause string) {
		t.Helper()
		p := m.hook("PermissionRequest", strings.Fields(args)...).wantExit(0)
		if p.stdout.String() != "{}\n" || !strings.Contains(p.stderr.String(), cause) {
			t.Errorf("hook %s printed %q and %q, want no decision and %q", args, &p.stdout, &p.stderr, cause)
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
	if _, err := os.Stat(filepath.Join(m.home, "agents", "codex", hook.FiredFile)); err != nil {
		t.Errorf("with the gateway down, nothing shows that the hook fired: %v", err)
	}
	check(m.with("GATEWAY_TASKS_SILENCE=never"), "gemini", "GATEWAY_TASKS_SILENCE")
}

func TestCardIsWithdrawnWhenItsHookIsEnded(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			m, _, tg, user := paired(t)
			p := m.hook("PermissionRequest", "claude-code", "--grace", "1s", "--patience", "1m")
			showing(t, tg, user, "Run go test")
			p.signal(signal)
			showing(t, tg, user, "Run go test", "Withdrawn")
			if signal == syscall.SIGTERM && p.wantExit(0).stdout.String() != "{}\n" {
				t.Errorf("it printed %q", &p.stdout)
			}
		})
	}
}

// BenchmarkHook times the built hook beside its floor, which is `gateway version`
// and one commit on bare SQLite. They alternate, so that they meet the same load.
func BenchmarkHook(b *testing.B) {
	m := newMachine(b)
	tg := m.withTelegram()
	user := pairOwner(b, m.serve(), tg)
	first := m.hook("PermissionRequest", "claude-code", "--grace", "0s")
	pressOn(b, tg, user, "Allow for this task", "Run go test")
	allowed := first.wantExit(0).stdout.String()
	call := func(event, want string) {
		if p := m.hook(event, "claude-code").wantExit(0); p.stdout.String() != want || p.stderr.String() != "" {
			b.Fatalf("%s printed %q and %q", event, &p.stdout, &p.stderr)
		}
	}
	if !strings.Contains(allowed, `"allow"`) {
		b.Fatalf("the hook printed %q", allowed)
	}
	call("PostToolUse", "{}\n")
	bare := newFloor(b)

	var nothing, granted, outcome, least samples
	for b.Loop() {
		nothing.time(func() { call("PreToolUse", "{}\n") })
		granted.time(func() { call("PermissionRequest", allowed) })
		outcome.time(func() { call("PostToolUse", "{}\n") })
		least.time(func() { m.run("version"); bare.commit() })
	}
	b.ReportMetric(0, "ns/op")
	report(b, "nothing", nothing, least)
	report(b, "granted", granted, least)
	report(b, "outcome", outcome, least)
}
