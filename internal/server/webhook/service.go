package webhook

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/store"
)

const (
	timeout = 15 * time.Second
	// lease outlasts an attempt, so it needs no renewing.
	lease = 2 * timeout
	// storeRetryDelay follows a failure of the database.
	storeRetryDelay = time.Second
)

var retry = backoff.Curve{First: time.Second, Max: 5 * time.Minute}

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
			d, err := store.Fetch(ctx, s.db, func(tx *store.Tx) (delivery, error) { return s.next(tx, h) })
			if d.body != nil {
				err = s.attempt(ctx, d)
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

// delivery is a webhook's next message. Without a body, nothing is due.
type delivery struct {
	hook      hook
	event     store.Event
	body      []byte
	notBefore time.Time
}

func (s *Service) next(tx *store.Tx, h hook) (d delivery, err error) {
	var found bool
	d.hook, found, err = store.One(tx, hookColumns, selectHook, h.agentID, h.secret)
	if !found {
		return d, err
	}
	if d.hook.idleUntil.After(tx.Now()) {
		d.notBefore = d.hook.idleUntil
		return d, nil
	}
	d.event, found, err = store.NextEnding(tx, h.agentID, d.hook.delivered)
	if !found {
		return d, err
	}
	d.body, err = s.body(tx, d.event)
	return d, err
}

// attempt leases, posts and settles. Its error is the database's, never the endpoint's.
func (s *Service) attempt(ctx context.Context, d delivery) error {
	h, token := d.hook, rand.Text()
	leased, err := store.Change(ctx, s.db, func(tx *store.Tx) (bool, error) {
		return tx.Changed(takeLease, h.agentID, token, tx.Now().Add(lease), h.delivered, tx.Now(), h.secret)
	})
	if !leased {
		return err
	}
	h.idleUntil = time.Time{}
	switch err := d.post(ctx, s.http, s.db.Now()); {
	case err == nil:
		h.delivered, h.failures, h.lastError = d.event.Number, 0, ""
	case ctx.Err() == nil: // stopping is not the endpoint's failure
		h.failures++
		h.lastError = fmt.Sprintf("%.300s", strings.ToValidUTF8(err.Error(), "?"))
		h.idleUntil = s.db.Now().Add(retry.Delay(h.failures))
		s.log.Warn("a webhook failed", "agent", h.agentName, "event", d.event.Number,
			"failures", h.failures, "error", h.lastError)
	}
	return s.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		tx.Notify(hooksTopic)
		return tx.Exec(settleLease, h.agentID, token, h.delivered, h.idleUntil, h.failures, h.lastError)
	})
}
