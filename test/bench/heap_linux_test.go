package bench

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

// BenchmarkTargetHeap compares the built server's live heap when it is idle and after 1,000 approvals
// through Telegram. It fails if the heap has more than doubled.
func BenchmarkTargetHeap(b *testing.B) {
	m := bintest.NewMachine(b).With("GATEWAY_DELIVERY_PACE=false")
	tg := m.WithTelegram()
	server := m.Serve()
	user := bintest.PairOwner(b, server, tg)
	address := server.Stdout.Await(b, `listening on (\S+),`)
	agent := &client.Client{URL: address, Token: m.Run("token", "create", "--agent", "ci")}

	idlePrivate := statusMiB(b, server, "RssAnon")
	idle := liveHeapMiB(b, address)
	for b.Loop() {
		for range 1000 {
			r, err := agent.Create(b.Context(), deployRequest(), "")
			bintest.Must(b, err)
			bintest.PressOn(b, tg, user, "Approve", r.ID)
			_, err = agent.Wait(b.Context(), r, nil)
			bintest.Must(b, err)
			tg.Delete(bintest.Showing(b, tg, user, r.ID, "Approved"))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(idlePrivate, "private-idle-MiB")
	b.ReportMetric(statusMiB(b, server, "RssAnon"), "private-after-MiB")
	after := liveHeapMiB(b, address)
	b.ReportMetric(idle, "live-idle-MiB")
	b.ReportMetric(after, "live-after-MiB")
	b.ReportMetric(after/idle, "ratio")
	if after > 2*idle {
		b.Errorf("the live heap grew from %.1f MiB to %.1f MiB", idle, after)
	}
}

// liveHeapMiB returns what a collection that began after the call found in use. An idle server
// collects nothing, so this scrapes its metrics until the garbage of the scrapes has caused two.
func liveHeapMiB(b *testing.B, address string) float64 {
	const collections = "go_gc_duration_seconds_count"
	before := scrape(b, address, collections)
	for scrape(b, address, collections) < before+2 {
		continue
	}
	return scrape(b, address, "go_gc_heap_live_bytes") / (1 << 20)
}

func scrape(b *testing.B, address, metric string) float64 {
	resp, err := http.Get(address + "/metrics")
	bintest.Must(b, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	bintest.Must(b, err)
	line := regexp.MustCompile(`(?m)^` + metric + ` (\S+)$`).FindSubmatch(body)
	if line == nil {
		b.Fatalf("/metrics has no %s", metric)
	}
	value, err := strconv.ParseFloat(string(line[1]), 64)
	bintest.Must(b, err)
	return value
}
