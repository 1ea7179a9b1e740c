package webhook

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/store"
)

const (
	timeout = 15 * time.Second
	// storeRetryDelay follows a failure of the database.
	storeRetryDelay = time.Second
)

// WireFunc returns a request as the API shows it.
type WireFunc func(*store.Tx, consent.Request) (client.Request, error)

// Service delivers webhooks. Several may share a database.
type Service struct {
	db   *store.DB
	wire WireFunc
	log  *slog.Logger
	http *http.Client
}

// NewService returns a service. Nothing is posted until it is run.
func NewService(db *store.DB, wire WireFunc, log *slog.Logger) *Service {
	return &Service{db: db, wire: wire, log: log, http: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Run keeps one worker for each webhook, until ctx ends. One that is set anew has
// a new secret and gets a new worker, so it does not wait for a call to its old address.
func (s *Service) Run(ctx context.Context) {
	defer s.http.CloseIdleConnections()
	var running sync.WaitGroup
	defer running.Wait()
	watch := s.db.Watch(hooksTopic)
	defer watch.Stop()
	workers := map[string]context.CancelFunc{}
	for ctx.Err() == nil {
		hooks, err := store.Fetch(ctx, s.db, func(tx *store.Tx) ([]hook, error) {
			return store.All(tx, hookColumns, selectAllHooks)
		})
		if err != nil {
			s.pause(ctx, err)
			continue
		}
		wanted := map[string]context.CancelFunc{}
		for _, h := range hooks {
			stop, known := workers[string(h.secret)]
			delete(workers, string(h.secret))
			if !known {
				stop = s.start(ctx, &running, h)
			}
			wanted[string(h.secret)] = stop
		}
		for _, stop := range workers {
			stop()
		}
		workers = wanted
		watch.Wait(ctx, time.Time{})
	}
}

func (s *Service) start(ctx context.Context, running *sync.WaitGroup, h hook) context.CancelFunc {
	ctx, stop := context.WithCancel(ctx)
	running.Go(func() {
		watch := s.db.Watch(hooksTopic, store.EventsTopic(h.workspace))
		defer watch.Stop()
		for ctx.Err() == nil {
			d, err := store.Fetch(ctx, s.db, func(tx *store.Tx) (delivery, error) { return nextDelivery(tx, h) })
			if d.due {
				err = s.attempt(ctx, h)
			} else if err == nil {
				watch.Wait(ctx, d.notBefore)
			}
			if err != nil {
				s.pause(ctx, err)
			}
		}
	})
	return stop
}

func (s *Service) pause(ctx context.Context, err error) {
	if ctx.Err() == nil {
		s.log.Error("cannot work on webhooks", "error", err)
	}
	backoff.Sleep(ctx, storeRetryDelay)
}

// attempt leases, posts and settles. Its error is the database's, never the endpoint's.
func (s *Service) attempt(ctx context.Context, h hook) error {
	d, err := store.Change(ctx, s.db, func(tx *store.Tx) (delivery, error) { return leaseNext(tx, h) })
	if err != nil || d.leaseToken == "" {
		return err
	}
	body, failure := store.Fetch(ctx, s.db, func(tx *store.Tx) ([]byte, error) { return s.body(tx, d.event) })
	if failure == nil {
		failure = d.post(ctx, s.http, body, s.db.Now())
	}
	stopping := ctx.Err() != nil // which is not the endpoint's failure
	if failure != nil && !stopping {
		s.log.Warn("a webhook failed", "agent", h.agentName, "event", d.event.Number,
			"failures", d.failures+1, "error", failure)
	}
	return s.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		switch {
		case failure == nil:
			return d.accepted(tx)
		case stopping:
			_, err := d.release(tx, time.Time{})
			return err
		}
		return d.failed(tx, failure)
	})
}
