package bench

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	adapter "github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const (
	callers     = 64
	turnsEach   = 5
	turnLength  = 2 * time.Second
	giveUpAfter = time.Minute // only ends a benchmark that would otherwise hang
)

// BenchmarkTargetApprovals counts whole approvals per second on a new database, beside its floor.
func BenchmarkTargetApprovals(b *testing.B) {
	o := newOffice(b)
	bare := newGroupFloor(b, o)
	for b.Loop() {
		measured, floor := compareRates(b, o.approve, bare.approve)
		b.ReportMetric(measured, "approvals/s")
		b.ReportMetric(floor, "floor/s")
		b.ReportMetric(measured/floor, "of-floor")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkTargetFullDatabase compares a full database with a new one, and then starts the built server on it.
func BenchmarkTargetFullDatabase(b *testing.B) {
	empty, full := newOffice(b), newOffice(b)
	full.fill(1_000_000, 100_000)
	for b.Loop() {
		onFull, onEmpty := compareRates(b, full.approve, empty.approve)
		b.ReportMetric(onFull, "full/s")
		b.ReportMetric(onEmpty, "empty/s")
		b.ReportMetric(onEmpty/onFull, "slowdown")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(full.timeToReady().Seconds(), "ready-s")
	b.ReportMetric(empty.timeToReady().Seconds(), "ready-empty-s")
}

// compareRates gives the two work in turns, so that they meet the same disk and the same load.
func compareRates(b *testing.B, first, second func(ctx context.Context, caller int) error) (_, _ float64) {
	var done, seconds [2]float64
	for turn := range turnsEach + 1 {
		for i, work := range []func(context.Context, int) error{first, second} {
			start := time.Now()
			n := repeatAsAll(b, turnLength, work)
			if turn > 0 { // the first opens connections and prepares statements
				done[i], seconds[i] = done[i]+float64(n), seconds[i]+time.Since(start).Seconds()
			}
		}
	}
	return done[0] / seconds[0], done[1] / seconds[1]
}

// repeatAsAll has each caller work at least once and until the time is up, and returns how often they did.
func repeatAsAll(b *testing.B, length time.Duration, work func(ctx context.Context, caller int) error) int64 {
	ctx, cancel := context.WithTimeout(b.Context(), giveUpAfter)
	defer cancel()
	var done atomic.Int64
	var running sync.WaitGroup
	end, errs := time.Now().Add(length), make([]error, callers)
	for i := range callers {
		running.Go(func() {
			for more := true; more; more = errs[i] == nil && time.Now().Before(end) {
				errs[i] = work(ctx, i)
				done.Add(1)
			}
		})
	}
	running.Wait()
	bintest.Must(b, errors.Join(errs...))
	return done.Load()
}

// office is a gateway on SQLite in which each caller is an agent that asks its own person, in their own chat.
type office struct {
	*gatewaytest.Gateway
	b     *testing.B
	tg    *leanTelegram
	desks [callers]desk
}

type desk struct {
	client *client.Client
	agent  directory.Agent
	room   directory.Room
}

func newOffice(b *testing.B) *office {
	o := &office{b: b, tg: newLeanTelegram(b, callers)}
	bot, err := adapter.New(adapter.Config{Token: leanToken, APIURL: o.tg.URL})
	bintest.Must(b, err)
	o.Gateway = gatewaytest.Start(b, []mediation.Adapter{bot}, func(opts *server.Options) {
		opts.Config.DatabaseURL, opts.Config.PendingLimit, opts.Logger = "", 10_000, slog.New(slog.DiscardHandler)
	})
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * callers}}
	b.Cleanup(web.CloseIdleConnections)
	for i := range o.desks {
		d, chat := &o.desks[i], strconv.Itoa(i+1)
		person := o.Person(directory.DefaultWorkspace, "Person"+chat)
		code := o.PairingCode(person)
		d.client = o.NewAgent(person, "agent"+chat)
		d.client.HTTP = web
		o.Write(func(tx *store.Tx) (err error) {
			if d.agent, err = directory.FindAgent(tx, person.Workspace, "agent"+chat); err != nil {
				return err
			}
			d.room, err = directory.Pair(tx, code, directory.Identity{Platform: "telegram", User: chat}, chat, nil)
			return errors.Join(err, directory.SetOwner(tx, d.agent, person))
		})
	}
	return o
}

func deployRequest() client.NewRequest {
	return client.NewRequest{Title: "Deploy api to production?", Origin: &client.Origin{Host: "build-1", Dir: "/srv/api"}}
}

// approve is one whole approval: ask, card, tap, wake and edit.
func (o *office) approve(ctx context.Context, caller int) error {
	agent := o.desks[caller].client
	r, err := agent.Create(ctx, deployRequest(), "")
	if err != nil {
		return err
	}
	edited := make(chan error, 1)
	go func() { edited <- o.tg.approve(ctx, caller+1, r.ID) }()
	settled, err := agent.Wait(ctx, r, nil)
	if err == nil && settled.State != client.Approved {
		err = fmt.Errorf("the request is %s", settled.State)
	}
	return errors.Join(err, <-edited)
}

// timeToReady replaces the gateway with the built server, which it times from its start until /readyz says yes.
func (o *office) timeToReady() time.Duration {
	o.Stop()
	m := bintest.NewMachine(o.b).With("GATEWAY_HOME="+o.Home, "TELEGRAM_BOT_TOKEN="+leanToken, "TELEGRAM_API_URL="+o.tg.URL)
	start := time.Now()
	p := m.Start("serve")
	defer p.Kill()
	address := p.Stdout.Await(o.b, `listening on (\S+),`)
	for time.Since(start) < giveUpAfter {
		resp, err := http.Get(address + "/readyz")
		bintest.Must(o.b, err)
		if bintest.Must(o.b, resp.Body.Close()); resp.StatusCode == http.StatusOK {
			return time.Since(start)
		}
		backoff.Sleep(o.b.Context(), time.Millisecond)
	}
	o.b.Fatal("the server did not get ready")
	return 0
}
