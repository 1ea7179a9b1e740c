package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/internal/agents/hook"
)

var hookAgainst = flag.String("hook-against", "", "another gateway binary, which BenchmarkHookAgainst compares with")

const hookRules = `
[[rules]]
name = "reading"
command = "git status *"
action = "allow"

[[rules]]
name = "forbidden"
command = ["git push --force*", "touch forbidden"]
action = "deny"
reason = "It is not yours."

[[rules]]
name = "routed"
command = "touch routed*"
to = "owner"
`

func (m *machine) saveRules(rules string) {
	mustDo(m.t, os.MkdirAll(m.home, 0o700))
	m.saveInHome("gateway.toml", rules)
}

func (m *machine) hook(event string, args ...string) *process {
	return m.hookOf(binary, event, args...)
}

func (m *machine) hookOf(program, event string, args ...string) *process {
	cmd := exec.Command(program, append([]string{"hook"}, args...)...)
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

// BenchmarkHookAgainst times the hooks around a call that no rule stops, in the built binary and in
// another. Each has its own gateway with the same rules. They alternate, so that they meet the same load.
func BenchmarkHookAgainst(b *testing.B) {
	if *hookAgainst == "" {
		b.Skip("name the other binary with -hook-against")
	}
	start := func(program string) func(event string) {
		m := newMachine(b)
		m.saveRules(hookRules)
		m.spawn(exec.Command(program, "serve")).stdout.await(b, `/login/`)
		call := func(event string) {
			p := m.hookOf(program, event, "claude-code").wantExit(0)
			if p.stdout.String() != "{}\n" || p.stderr.String() != "" {
				b.Fatalf("%s of %s printed %q and %q", event, program, &p.stdout, &p.stderr)
			}
		}
		call("UserPromptSubmit")
		return call
	}
	built, other := start(binary), start(*hookAgainst)
	for _, event := range []string{"PreToolUse", "PostToolUse"} {
		b.Run(event, func(b *testing.B) {
			var ours, theirs samples
			for b.Loop() {
				ours.time(func() { built(event) })
				theirs.time(func() { other(event) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.medianMicros(), "built-µs")
			b.ReportMetric(theirs.medianMicros(), "other-µs")
			b.ReportMetric(ours.medianMicros()/theirs.medianMicros(), "built/other")
		})
	}
}
