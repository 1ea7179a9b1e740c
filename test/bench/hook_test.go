package bench

import (
	"flag"
	"os/exec"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

var hookAgainst = flag.String("hook-against", "", "another gateway binary, which BenchmarkHookAgainst compares with")

// BenchmarkHook times the built hook beside its floor, which is `gateway version`
// and one commit on bare SQLite. They alternate, so that they meet the same load.
func BenchmarkHook(b *testing.B) {
	m := bintest.NewMachine(b)
	tg := m.WithTelegram()
	user := bintest.PairOwner(b, m.Serve(), tg)
	first := m.Hook("PermissionRequest", "claude-code", "--grace", "0s")
	bintest.PressOn(b, tg, user, "Allow for this task", "Run go test")
	allowed := first.WantExit(0).Stdout.String()
	call := func(event, want string) {
		if p := m.Hook(event, "claude-code").WantExit(0); p.Stdout.String() != want || p.Stderr.String() != "" {
			b.Fatalf("%s printed %q and %q", event, &p.Stdout, &p.Stderr)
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
		least.time(func() { m.Run("version"); bare.commit() })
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
		m := bintest.NewMachine(b)
		m.SaveRules(bintest.HookRules)
		m.Spawn(exec.Command(program, "serve")).Stdout.Await(b, `/login/`)
		call := func(event string) {
			p := m.HookOf(program, event, "claude-code").WantExit(0)
			if p.Stdout.String() != "{}\n" || p.Stderr.String() != "" {
				b.Fatalf("%s of %s printed %q and %q", event, program, &p.Stdout, &p.Stderr)
			}
		}
		call("UserPromptSubmit")
		return call
	}
	built, other := start(bintest.Binary()), start(*hookAgainst)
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
