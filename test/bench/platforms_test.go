package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// asker asks without the cost of starting a process.
func asker(e *bintest.Everywhere) func() (id string) {
	c := &client.Client{URL: e.URL, Token: e.Run("token", "create", "--agent", "bench")}
	return func() string {
		r, err := c.Create(e.T.Context(), client.NewRequest{Title: "Deploy api to production?"}, "")
		if err != nil {
			e.T.Fatal(err)
		}
		return r.ID
	}
}

// BenchmarkBurstOfPresses approves 200 cards at once. It times from the first press
// until all are acknowledged, which no single acknowledgement can have exceeded.
func BenchmarkBurstOfPresses(b *testing.B) {
	const presses, deadline = 200, 3 * time.Second
	for i, title := range []string{"Slack", "Discord"} {
		b.Run(title, func(b *testing.B) {
			e := bintest.NewEverywhere(b)
			a := e.Others(e.Telegram)[i]
			e.Open(a)
			ask := asker(e)
			var slowest time.Duration
			for b.Loop() {
				cards, events := make([]emulator.Message, presses), make([]emulator.Event, presses)
				for i := range cards {
					cards[i] = bintest.Showing(b, a, a.Owner, ask())
				}
				start := time.Now()
				for i, card := range cards {
					events[i] = a.Press(a.Owner, card, "Approve")
				}
				for _, press := range events {
					emulator.WaitAcked(b, a, press)
				}
				slowest = max(slowest, time.Since(start))
				for _, press := range events {
					if toast := emulator.WaitToast(b, a, press); !strings.Contains(toast.Text, "Approved by") {
						b.Fatalf("a press was told %q", toast.Text)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ack-ms")
			b.ReportMetric(slowest.Seconds()/deadline.Seconds(), "slowest/deadline")
		})
	}
}

// BenchmarkOnePlatformHangs times a request until its card is on two platforms,
// while the third answers no send and while it does. The two alternate in rounds,
// so that cards pile up behind the hung call.
func BenchmarkOnePlatformHangs(b *testing.B) {
	const round = 10
	for i, title := range []string{"Telegram", "Slack", "Discord"} {
		b.Run(title, func(b *testing.B) {
			e := bintest.NewEverywhere(b)
			third := e.Apps()[i]
			e.Open(e.Apps()...)
			ask, others := asker(e), e.Others(third)
			deliver := func(times *samples) (last string) {
				for range round {
					times.time(func() {
						last = ask()
						for _, a := range others {
							bintest.Showing(b, a, a.Owner, last)
						}
					})
				}
				return last
			}
			var hanging, healthy samples
			for b.Loop() {
				release := third.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang})
				before := len(third.Messages(third.Owner.DM.Chat))
				last := deliver(&hanging)
				if len(third.Messages(third.Owner.DM.Chat)) != before {
					b.Fatalf("%s did not hang", title)
				}
				release()
				bintest.Showing(b, third, third.Owner, last)
				bintest.Showing(b, third, third.Owner, deliver(&healthy))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(hanging.medianMicros(), "hanging-µs")
			b.ReportMetric(healthy.medianMicros(), "healthy-µs")
			b.ReportMetric(hanging.medianMicros()/healthy.medianMicros(), "hanging/healthy")
		})
	}
}
