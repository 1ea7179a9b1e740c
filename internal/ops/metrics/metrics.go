// Package metrics serves a gateway's numbers to Prometheus.
//
// Anyone who reaches the port can read them, so no label holds a name or a text
// of any user. The database is read only for a scrape.
package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const (
	eventBatch = 500
	platformUp = "gateway_platform_up"
)

// Options configure Metrics.
type Options struct {
	Version string
	Logger  *slog.Logger
}

// Metrics counts for /metrics, and is the delivery queue's Meter.
type Metrics struct {
	db   *store.DB
	opts Options

	delay, decide          *prometheus.HistogramVec
	failures               *prometheus.CounterVec
	up, queue, unreachable *prometheus.GaugeVec
	pending, readable      prometheus.Gauge
	handler                func() http.Handler

	mu sync.Mutex
	// counted is, for each workspace, the last event that has been looked at.
	counted map[string]int64
	// listed has each platform that was ever on or had a queue, so that its gauges fall back to zero.
	listed map[string]bool
}

// New returns metrics that count from now.
func New(ctx context.Context, db *store.DB, opts Options) (*Metrics, error) {
	platform := []string{"platform"}
	gauge := func(name, help string) prometheus.Gauge {
		return prometheus.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	gauges := func(name, help string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, platform)
	}
	m := &Metrics{
		db: db, opts: opts, counted: map[string]int64{}, listed: map[string]bool{},
		delay: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "gateway_delivery_delay_seconds", Help: "Time from a new card's being due until its platform had it.",
			Buckets: []float64{.05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 3600},
		}, platform),
		decide: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "gateway_decision_seconds", Help: "Time from a request until a person settled it.",
			Buckets: []float64{5, 15, 30, 60, 300, 900, 3600, 4 * 3600, 24 * 3600},
		}, []string{"outcome"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "gateway_delivery_failures_total", Help: "Attempts to send or edit a card that failed.",
		}, platform),
		up:          gauges(platformUp, "1 if the platform can receive."),
		queue:       gauges("gateway_delivery_queue_depth", "Cards and edits that the platform is owed."),
		unreachable: gauges("gateway_rooms_unreachable", "Rooms that are owed cards and refuse them."),
		pending:     gauge("gateway_requests_pending", "Requests that wait for a person."),
		readable:    gauge("gateway_database_up", "1 if the database could be read for this scrape."),
	}
	m.handler = sync.OnceValue(m.newHandler)
	return m, db.Read(ctx, func(tx *store.Tx) error {
		workspaces, err := store.Workspaces(tx)
		for i := 0; err == nil && i < len(workspaces); i++ {
			m.counted[workspaces[i]], err = store.LastEvent(tx, workspaces[i])
		}
		return err
	})
}

// newHandler waits for the first scrape, which most gateways never see.
func (m *Metrics) newHandler() http.Handler {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "gateway_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": m.opts.Version},
	})
	build.Set(1)
	for _, outcome := range []consent.State{consent.Approved, consent.Denied, consent.Answered} {
		m.decide.WithLabelValues(string(outcome))
	}
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(
		collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:`)})
	registry := prometheus.NewRegistry()
	registry.MustRegister(build, m.delay, m.decide, m.failures, m.up, m.queue, m.unreachable, m.pending, m.readable,
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector(liveHeap))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Sent implements mediation.Meter.
func (m *Metrics) Sent(platform string, delay time.Duration) {
	m.delay.WithLabelValues(platform).Observe(max(delay, 0).Seconds())
}

// Failed implements mediation.Meter.
func (m *Metrics) Failed(platform string) { m.failures.WithLabelValues(platform).Inc() }

// Handler serves /metrics.
func (m *Metrics) Handler(statuses func() []mediation.Status) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := m.refresh(r.Context(), statuses())
		if r.Context().Err() != nil {
			http.Error(w, "the gateway is stopping", http.StatusServiceUnavailable)
			return
		}
		m.readable.Set(oneIf(err == nil))
		if err != nil {
			m.opts.Logger.Error("cannot read the database for metrics", "error", err)
		}
		m.handler().ServeHTTP(w, r)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// refresh runs for one scrape at a time, so that scrapes cannot use up the database's readers.
func (m *Metrics) refresh(ctx context.Context, statuses []mediation.Status) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, status := range statuses {
		name := status.Platform.Name
		m.listed[name] = true
		m.up.WithLabelValues(name).Set(oneIf(status.Problem == ""))
		m.delay.WithLabelValues(name)
		m.failures.WithLabelValues(name)
	}
	workspaces, err := store.Fetch(ctx, m.db, func(tx *store.Tx) ([]string, error) {
		if err := m.readQueues(tx); err != nil {
			return nil, err
		}
		return store.Workspaces(tx)
	})
	for _, workspace := range workspaces {
		for more := true; more && err == nil; {
			more, err = store.Fetch(ctx, m.db, func(tx *store.Tx) (bool, error) {
				return m.countDecisions(tx, workspace)
			})
		}
	}
	return err
}

func (m *Metrics) readQueues(tx *store.Tx) error {
	pending, err := consent.CountPending(tx)
	if err != nil {
		return err
	}
	m.pending.Set(float64(pending))
	backlogs, err := mediation.Backlogs(tx)
	if err != nil {
		return err
	}
	for name := range backlogs {
		m.listed[name] = true // a platform that is off keeps its queue
	}
	for name := range m.listed {
		m.queue.WithLabelValues(name).Set(float64(backlogs[name].Cards))
		m.unreachable.WithLabelValues(name).Set(float64(backlogs[name].Unreachable))
	}
	return nil
}

// countDecisions reads on in the log, which has only what was committed, and reports whether there is more.
func (m *Metrics) countDecisions(tx *store.Tx, workspace string) (more bool, err error) {
	events, err := store.EventsAfter(tx, workspace, m.counted[workspace], eventBatch)
	for _, e := range events {
		decided := e.Type == store.RequestApproved || e.Type == store.RequestDenied || e.Type == store.RequestAnswered
		if decided && e.Actor.Type == store.ActorPerson {
			asked, err := consent.AskedAt(tx, e.Subject)
			if err != nil {
				return false, err
			}
			if !asked.IsZero() {
				m.decide.WithLabelValues(e.Type.Name()).Observe(e.At.Sub(asked).Seconds())
			}
		}
		m.counted[workspace] = e.Number
	}
	return len(events) == eventBatch, err
}
