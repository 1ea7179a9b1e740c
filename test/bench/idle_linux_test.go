package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

// BenchmarkTargetIdle watches the built server with a paired chat, a pending card and a waiting agent.
func BenchmarkTargetIdle(b *testing.B) {
	m := bintest.NewMachine(b)
	tg := m.WithTelegram()
	server := m.Serve()
	bintest.PairOwner(b, server, tg)
	m.Start("ask", "Deploy api to production?").Stderr.Await(b, "Sent to")
	time.Sleep(time.Second)
	watchProcess(b, server, 30*time.Second)
	b.ReportMetric(statusMiB(b, server, "RssAnon"), "private-MiB")
}

// watchProcess reports the share of a core that a process uses, and then its resident size.
func watchProcess(b *testing.B, p *bintest.Process, length time.Duration) {
	proc := fmt.Sprintf("/proc/%d/", p.Cmd.Process.Pid)
	before, start := cpuTime(b, proc), time.Now()
	for b.Loop() {
		time.Sleep(length)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(cpuTime(b, proc)-before)/float64(time.Since(start)), "cpu-%")
	b.ReportMetric(statusMiB(b, p, "VmRSS"), "resident-MiB")
}

func statusMiB(b *testing.B, p *bintest.Process, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid))
	size := regexp.MustCompile(field + `:\s+(\d+) kB`).FindSubmatch(status)
	if size == nil {
		b.Fatal("the process has gone")
	}
	kib, _ := strconv.Atoi(string(size[1]))
	return float64(kib) / 1024
}

func cpuTime(b *testing.B, proc string) (total time.Duration) {
	threads, _ := filepath.Glob(proc + "task/*/schedstat")
	if len(threads) == 0 {
		b.Fatal("this kernel keeps no scheduler statistics")
	}
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		running, _, _ := strings.Cut(string(stat), " ")
		nanoseconds, _ := strconv.ParseInt(running, 10, 64)
		total += time.Duration(nanoseconds)
	}
	return total
}
