package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkIdle watches the built server with a paired chat, a pending card and a waiting agent.
func BenchmarkIdle(b *testing.B) {
	m := newMachine(b)
	tg := m.withTelegram()
	server := m.serve()
	pairOwner(b, server, tg)
	m.start("ask", "Deploy api to production?").stderr.await(b, "Sent to")
	time.Sleep(time.Second)

	proc := fmt.Sprintf("/proc/%d/", server.cmd.Process.Pid)
	before, start := cpuTime(b, proc), time.Now()
	for b.Loop() {
		time.Sleep(time.Minute)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(cpuTime(b, proc)-before)/float64(time.Since(start)), "cpu-%")
	status, _ := os.ReadFile(proc + "status")
	resident := regexp.MustCompile(`VmRSS:\s+(\d+) kB`).FindSubmatch(status)
	if resident == nil {
		b.Fatal("the server has gone")
	}
	kib, _ := strconv.Atoi(string(resident[1]))
	b.ReportMetric(float64(kib)/1024, "resident-MiB")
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
