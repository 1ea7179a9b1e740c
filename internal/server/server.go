// Package server puts a gateway together: its home, database, delivery queue, API and inbox.
//
// One server holds a home at a time, by a lock that dies with its process.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ops/metrics"
	"github.com/gateway/gateway/internal/ops/retention"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server/api"
	"github.com/gateway/gateway/internal/server/inbox"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/steering/notice"
	"github.com/gateway/gateway/store"
)

const shutdownGrace = 3 * time.Second

// Options configure a Server.
type Options struct {
	Config  config.Config
	Version string
	Logger  *slog.Logger
	// Platforms lists every platform that this build can connect.
	Platforms []mediation.Platform
	Adapters  []mediation.Adapter
	// Misconfigured lists the platforms that are on but have no adapter, and why.
	Misconfigured []mediation.Status
	// OnStatus, if set, is told when a platform's status changes.
	OnStatus func(mediation.Status)

	// LoadRules reads the rules afresh, for ReloadRules.
	LoadRules func() (rule.List, error)

	// StepEnviron is the environment of setup steps.
	StepEnviron []string
	// OnSkillsChange, if set, is told when a skill has been installed or removed.
	OnSkillsChange func()

	// The rest are for tests.
	Now           func() time.Time
	AskerTimeout  time.Duration
	StallTimeout  time.Duration
	MemoryTimeout time.Duration
}

// Server is a gateway that holds its home and its port.
type Server struct {
	DB *store.DB
	// Owner is the first owner of the default workspace.
	Owner directory.Person

	opts     Options
	lock     *flock.Flock
	listener net.Listener
	rules    *rule.Set
	consent  *consent.Service
	steering *steering.Service
	runs     *runs.Service
	skills   *skills.Service
	setup    *setup.Service
	hub      *mediation.Hub
	metrics  *metrics.Metrics

	url, publicURL, key   string
	publishing, reloading sync.Mutex
}

// Open takes the home and the port. The caller must then call Run or Close.
func Open(ctx context.Context, opts Options) (_ *Server, err error) {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	opts.StallTimeout = cmp.Or(opts.StallTimeout, stallTimeout)
	s, cfg := &Server{opts: opts, key: rand.Text(), rules: rule.NewSet(opts.Config.Rules)}, opts.Config
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	database, err := cfg.Database()
	if err != nil {
		return nil, err
	}
	lock, err := config.LockHome(ctx, cfg.Home)
	if err != nil {
		return nil, err
	}
	s.lock = lock
	if err := config.Unpublish(cfg.Home); err != nil {
		return nil, err
	}
	if err := s.listen(ctx); err != nil {
		return nil, err
	}
	if s.DB, err = store.Open(ctx, database, store.Options{Now: opts.Now, Logger: opts.Logger}); err != nil {
		return nil, err
	}
	s.Owner, err = store.Change(ctx, s.DB, func(tx *store.Tx) (directory.Person, error) {
		err := runs.EnsureKey(tx)
		if err == nil && !s.DB.Shared() {
			err = errors.Join(mediation.FreeLeases(tx), webhook.FreeLeases(tx))
		}
		if err != nil {
			return directory.Person{}, err
		}
		return directory.Bootstrap(tx)
	})
	if err != nil {
		return nil, err
	}
	if err := ensureLocalToken(ctx, s.DB, cfg.Home, s.Owner.Workspace); err != nil {
		return nil, err
	}
	if err := s.makeServices(); err != nil {
		return nil, err
	}
	for _, repair := range []func(*store.Tx) error{endWideGrants, admin.HandOverStranded, s.setup.FreeLeases} {
		if err := s.DB.Write(ctx, repair); err != nil {
			return nil, err
		}
	}
	s.metrics, err = metrics.New(ctx, s.DB, metrics.Options{Version: opts.Version, Logger: opts.Logger})
	if err != nil {
		return nil, err
	}
	s.hub = mediation.NewHub(s.DB, mediation.Options{
		Adapters: opts.Adapters,
		Subjects: append(s.steering.Subjects(), s.consent, notice.Subject{}, runs.Outputs{}, policy.Cards{},
			policy.Lists{}, setup.Cards{Service: s.setup}, admin.AccessCards{}),
		Commanders: []mediation.Commander{s.consent, policy.Lists{}, skills.Muting{}},
		Listener:   s.steering,
		Team:       admin.Chats{Rules: s.rules},
		Unpaced:    !cfg.DeliveryPace,
		OnStatus:   s.statusChanged,
		Meter:      s.metrics,
		Logger:     opts.Logger,
	})
	return s, s.publish()
}

func (s *Server) listen(ctx context.Context) (err error) {
	address := s.opts.Config.Listen
	s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("another program is listening on %s; choose another port with --listen or GATEWAY_LISTEN",
			address)
	} else if err != nil {
		return err
	}
	s.url = config.LocalURL(s.listener.Addr().String())
	s.publicURL = cmp.Or(s.opts.Config.PublicURL, s.url)
	return nil
}

// Info returns the server's addresses, and the bots that it has reached so far.
func (s *Server) Info() config.ServerInfo {
	info := config.ServerInfo{URL: s.url, PublicURL: s.publicURL, Key: s.key}
	for _, status := range s.hub.Statuses() {
		p, account := status.Platform, status.Account
		if account.Name != "" {
			bot := config.Bot{Platform: p.Name, Title: p.Title, Name: account.Name, PairLink: account.PairLink}
			info.Bots = append(info.Bots, bot)
		}
	}
	return info
}

func (s *Server) publish() error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	return s.Info().Publish(s.opts.Config.Home)
}

func (s *Server) statusChanged(status mediation.Status) {
	if status.Problem == "" {
		if err := s.publish(); err != nil {
			s.opts.Logger.Warn("cannot note the bot's name in the home", "error", err)
		}
	}
	if s.opts.OnStatus != nil {
		s.opts.OnStatus(status)
	}
}

func (s *Server) statuses() []mediation.Status {
	return append(s.hub.Statuses(), s.opts.Misconfigured...)
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	routes := api.New(api.Options{
		DB: s.DB, Consent: s.consent, Steering: s.steering, Runs: s.runs, Skills: s.skills, Setup: s.setup,
		Statuses: s.statuses, Version: s.opts.Version, Logger: s.opts.Logger, StorageLimit: s.opts.Config.Storage(),
		StallTimeout: s.opts.StallTimeout, MemoryTimeout: s.opts.MemoryTimeout,
	})
	for _, path := range api.Paths() {
		mux.Handle(path, routes)
	}
	mux.Handle("/", inbox.New(inbox.Options{
		DB: s.DB, Consent: s.consent, Skills: s.skills, Setup: s.setup, Hub: s.hub,
		Platforms: s.opts.Platforms, Statuses: s.statuses,
		Listen: s.listener.Addr().String(), PublicURL: s.opts.Config.PublicURL, Logger: s.opts.Logger,
		Rules: s.rules,
	}))
	mux.Handle("GET /metrics", s.metrics.Handler(s.statuses))
	mux.Handle("POST "+config.WakePath, s.forCommands(s.wake))
	mux.Handle("POST "+config.ReloadPath, s.forCommands(s.reload))
	return mux
}

// Run serves until ctx ends, and closes the server.
func (s *Server) Run(ctx context.Context) error {
	defer s.Close()
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	web := &http.Server{
		Handler: limitUnreadBodies(s.handler(), s.opts.StallTimeout),
		// Waits and streams end with the server, so that stopping is quick.
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnState:         closeUnused(ctx),
		ReadHeaderTimeout: min(headerTimeout, s.opts.StallTimeout),
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.opts.Logger.Handler(), slog.LevelWarn),
	}
	webhooks := webhook.NewService(s.DB, api.Request, s.opts.Logger)
	for _, run := range []func(context.Context){
		s.hub.Run, s.consent.Run, s.steering.Run, s.runs.Run, s.skills.Run, s.setup.Run, webhooks.Run,
	} {
		running.Go(func() { run(ctx) })
	}
	keep, keepAudit := s.opts.Config.Retention()
	running.Go(func() { retention.Policy{Keep: keep, KeepAudit: keepAudit}.Run(ctx, s.DB, s.opts.Logger) })
	running.Go(func() {
		<-ctx.Done()
		s.opts.Logger.Info("stopping")
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if web.Shutdown(grace) != nil {
			_ = web.Close()
		}
	})
	if err := web.Serve(timeoutListener{s.listener, s.opts.StallTimeout}); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// closeUnused drops, when ctx ends, the connections that have carried no request.
// Browsers and Go's client keep such spares, and Shutdown would wait for them.
func closeUnused(ctx context.Context) func(net.Conn, http.ConnState) {
	var mu sync.Mutex
	unused := map[net.Conn]func() bool{}
	return func(conn net.Conn, state http.ConnState) {
		mu.Lock()
		defer mu.Unlock()
		if state == http.StateNew {
			unused[conn] = context.AfterFunc(ctx, func() { _ = conn.Close() })
		} else if keep, found := unused[conn]; found {
			keep()
			delete(unused, conn)
		}
	}
}

// Close gives up the port, the database and the home.
func (s *Server) Close() {
	if s.listener != nil {
		_ = s.listener.Close() // Serve may have closed it
	}
	var err error
	if s.DB != nil {
		err = s.DB.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, config.Unpublish(s.opts.Config.Home), s.lock.Close())
	}
	if err != nil {
		s.opts.Logger.Warn("did not close cleanly", "error", err)
	}
}
