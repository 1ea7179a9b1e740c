package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// scrape reads /metrics until it has all the lines.
func scrape(t *testing.T, url string, lines ...string) (body string) {
	t.Helper()
	for end := time.Now().Add(30 * time.Second); len(lines) > 0; {
		response, err := http.Get(url + "/metrics")
		switch _, body = read(t, response, err); {
		case strings.Contains(body, "\n"+lines[0]+"\n"):
			lines = lines[1:]
		case time.Now().After(end):
			t.Fatalf("no %s in:\n%s", lines[0], body)
		default:
			time.Sleep(10 * time.Millisecond)
		}
	}
	return body
}

func TestMetricsFollowTheQueueDecisionsAndPlatforms(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t).With("GATEWAY_DELIVERY_PACE=false")
	tg := m.WithTelegram()
	server := m.Serve()
	user, url := bintest.PairOwner(t, server, tg), server.Stdout.Await(t, `listening on (http://[\d.:]+)`)
	const on = `{platform="telegram"} `
	scrape(t, url, "gateway_platform_up"+on+"1", "gateway_delivery_delay_seconds_count"+on+"1", "gateway_delivery_queue_depth"+on+"0")

	tg.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.RateLimit, Times: 1, After: time.Second})
	release := tg.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang})
	ask := m.Start("ask", "Launch zeppelin?")
	scrape(t, url, "gateway_delivery_failures_total"+on+"1", "gateway_delivery_queue_depth"+on+"1", "gateway_requests_pending 1")
	release()
	bintest.PressOn(t, tg, user, "Deny", "zeppelin")
	ask.WantExit(1)
	tg.RevokeToken()
	body := scrape(t, url, `gateway_decision_seconds_count{outcome="denied"} 1`, "gateway_requests_pending 0",
		"gateway_delivery_delay_seconds_count"+on+"2", "gateway_platform_up"+on+"0", `gateway_decision_seconds_count{outcome="denied"} 1`)
	for _, private := range []string{"zeppelin", "owner", `"cli"`, "req_", m.Home} {
		if strings.Contains(body, private) {
			t.Errorf("the metrics show %q", private)
		}
	}
}

func TestTerminationSettlesCallsUnderWayAndLogsJSON(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t).With("GATEWAY_DELIVERY_PACE=false", "GATEWAY_LOG_FORMAT=json")
	tg := m.WithTelegram()
	server := m.Serve()
	user := bintest.PairOwner(t, server, tg)
	release := tg.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang})
	calls := func() (n int) {
		for _, call := range tg.Calls() {
			if call.Op == emulator.OpSend {
				n++
			}
		}
		return n
	}
	before, ask := calls(), m.Start("ask", "Across a restart?")
	ask.Stderr.Await(t, "Waiting for")
	emulator.Wait(t, tg, "the send", func() bool { return calls() > before })
	server.Signal(syscall.SIGTERM)
	server.Stderr.Await(t, `"msg":"stopping"`)
	release()
	server.WantExit(0)

	second := m.Serve()
	if d := bintest.RunJSON[client.Page[client.Request]](m, "pending").Items[0].Deliveries; len(d) != 1 || d[0].State != "sent" {
		t.Errorf("the send under way ended as %+v", d)
	}
	bintest.PressOn(t, tg, user, "Approve", "Across a restart?")
	ask.WantExit(0)
	if n := calls() - before; n != 1 {
		t.Errorf("the card was sent %d times", n)
	}
	refused := m.Start("serve").WantExit(2)
	for line := range strings.Lines(server.Stderr.String() + second.Stderr.String() + refused.Stderr.String()) {
		var entry struct{ Level, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Msg == "" || entry.Level == "ERROR" && entry.Msg != "cannot serve" {
			t.Errorf("the log has %q", line)
		}
	}
}
