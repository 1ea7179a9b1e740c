package bench

import (
	"bytes"
	"database/sql"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	adapter "github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
)

// settle lets what follows one measurement end before the next begins, as it would between two taps.
func settle() { time.Sleep(5 * time.Millisecond) }

// BenchmarkTargetLatency times both halves of an approval, each beside its floor: its
// commits on bare SQLite and its round trips on loopback. The four alternate, so
// that they meet the same disk and the same load.
func BenchmarkTargetLatency(b *testing.B) {
	tg := telegram.New(b)
	bot, err := adapter.New(adapter.Config{Token: tg.Token(), APIURL: tg.URL()})
	if err != nil {
		b.Fatal(err)
	}
	g := gatewaytest.Start(b, []mediation.Adapter{bot})
	user := tg.NewUser("Owner")
	tg.Say(user, user.DM, "/start "+g.PairingCode(g.Owner))
	bintest.Showing(b, tg, user, "Paired as")
	bare := newFloor(b)

	var toCard, toCardFloor, toAgent, toAgentFloor samples
	for range 300 * b.N {
		var r client.Request
		var card emulator.Message
		toCard.time(func() {
			r = g.Ask(deployRequest())
			card = bintest.Showing(b, tg, user, r.ID)
		})
		// In: the request, its commit. Out: the lease's commit, the send.
		toCardFloor.time(func() { bare.roundTrip(); bare.commit(); bare.commit(); bare.roundTrip() })

		decided := make(chan client.Request)
		go func() {
			settled, _ := g.Agent.Wait(b.Context(), r, nil)
			decided <- settled
		}()
		toAgent.time(func() {
			tg.Press(user, card, "Approve")
			r = <-decided
		})
		if r.State != client.Approved {
			b.Fatalf("the request is %s", r.State)
		}
		tg.Delete(bintest.Showing(b, tg, user, r.ID, "Approved"))
		// In: the update, its commit. Out: the answer to the waiting agent.
		toAgentFloor.time(func() { bare.roundTrip(); bare.commit(); bare.roundTrip() })
	}
	b.ReportMetric(0, "ns/op")
	report(b, "to-card", toCard, toCardFloor)
	report(b, "to-agent", toAgent, toAgentFloor)
}

type samples []time.Duration

func (s *samples) time(fn func()) {
	settle()
	start := time.Now()
	fn()
	*s = append(*s, time.Since(start))
}

func (s samples) medianMicros() float64 {
	return float64(slices.Sorted(slices.Values(s))[len(s)/2].Nanoseconds()) / 1000
}

func report(b *testing.B, name string, measured, floor samples) {
	b.ReportMetric(measured.medianMicros(), name+"-µs")
	b.ReportMetric(floor.medianMicros(), name+"-floor-µs")
	b.ReportMetric(measured.medianMicros()/floor.medianMicros(), name+"/floor")
}

// floor does the least that any design could.
type floor struct {
	b       *testing.B
	insert  *sql.Stmt
	server  *httptest.Server
	payload []byte
}

func newFloor(b *testing.B) *floor {
	f := &floor{b: b, payload: bytes.Repeat([]byte("x"), 500)}
	db, err := sql.Open("sqlite", "file:"+filepath.Join(b.TempDir(), "floor.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)")
	f.check(err)
	b.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec(`CREATE TABLE row (id INTEGER PRIMARY KEY, body BLOB)`)
	f.check(err)
	f.insert, err = db.Prepare(`INSERT INTO row (body) VALUES ($1)`)
	f.check(err)
	f.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	b.Cleanup(f.server.Close)
	return f
}

func (f *floor) check(err error) {
	if err != nil {
		f.b.Fatal(err)
	}
}

func (f *floor) commit() {
	_, err := f.insert.Exec(f.payload)
	f.check(err)
}

func (f *floor) roundTrip() {
	resp, err := f.server.Client().Post(f.server.URL, "text/plain", bytes.NewReader(f.payload))
	f.check(err)
	_, err = io.Copy(io.Discard, resp.Body)
	f.check(err)
	f.check(resp.Body.Close())
}
