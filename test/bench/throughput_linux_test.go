package bench

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

// BenchmarkExecOutput passes 1 GiB through the built exec, and pipes as much through sha256sum.
func BenchmarkExecOutput(b *testing.B) {
	const produce = "head -c 1073741824 /dev/zero"
	sha256sum, m := need.Program(b, "sha256sum"), bintest.NewMachine(b).With("GATEWAY_DELIVERY_PACE=false")
	tg := m.WithTelegram()
	owner := bintest.PairOwner(b, m.Serve(), tg)
	var through, piped []time.Duration
	var added float64
	for b.Loop() {
		// The command waits at both ends, so that only its output is timed and weighed.
		cmd := exec.Command("sh", "-c", `exec "$0" exec sh -c "$1" >/dev/null`, bintest.Binary(), "echo ready >&2; read go; "+produce+"; echo done >&2; read end")
		stdin, _ := cmd.StdinPipe()
		p := m.Spawn(cmd)
		bintest.PressOn(b, tg, owner, "Approve", p.Request())
		p.Stderr.Await(b, "ready\n")
		before, start := statusMiB(b, p, "VmHWM"), time.Now()
		_, _ = fmt.Fprintln(stdin)
		p.Stderr.Await(b, "done\n")
		through, added = append(through, time.Since(start)), max(added, statusMiB(b, p, "VmHWM")-before)
		_, _ = fmt.Fprintln(stdin)
		r := bintest.RunJSON[client.Request](m, "wait", p.WantExit(0).Request())
		if *r.Run.OutputBytes < 1<<30 {
			b.Fatalf("the run is %+v", r.Run)
		}

		start = time.Now()
		if out, err := exec.Command("sh", "-c", produce+` | "$0"`, sha256sum).Output(); err != nil || !strings.HasPrefix(string(out), "49bc20df") {
			b.Fatalf("sha256sum printed %q: %v", out, err)
		}
		piped = append(piped, time.Since(start))
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(through), "exec-s")
	b.ReportMetric(median(piped), "sha256sum-s")
	b.ReportMetric(median(through)/median(piped), "ratio")
	b.ReportMetric(added, "added-MiB")
}
