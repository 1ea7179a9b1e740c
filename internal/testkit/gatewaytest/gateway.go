// Package gatewaytest runs a whole gateway inside a test, on a loopback port, with a clock
// that the test can move. Its database is SQLite, or PostgreSQL if GATEWAY_TEST_DATABASE=postgres.
package gatewaytest

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// patience only ends a test that would otherwise hang.
const patience = 45 * time.Second

// Gateway is a running gateway. Its methods fail the test on an error.
type Gateway struct {
	// URL stays the same across restarts.
	URL  string
	Home string
	// Agent calls as the agent "cli", which asks the owners.
	Agent *client.Client
	// Owner is the person that a fresh home starts with.
	Owner directory.Person

	t      testing.TB
	opts   server.Options
	skew   atomic.Int64
	log    lockedBuffer
	server *server.Server
	stop   func()
	http   *http.Client

	stoppedAt atomic.Pointer[time.Time]
}

// Start runs a gateway until the test ends. It sends unpaced, unless adjust says otherwise.
func Start(t testing.TB, adapters []mediation.Adapter, adjust ...func(*server.Options)) *Gateway {
	t.Helper()
	g := &Gateway{t: t, Home: t.TempDir(), http: &http.Client{Transport: &http.Transport{}}}
	g.opts = server.Options{
		Config:   config.Config{Home: g.Home, Listen: "127.0.0.1:0"},
		Version:  "test",
		Adapters: adapters,
		Logger:   slog.New(slog.NewTextHandler(&g.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Now:      g.Now,

		StepEnviron: os.Environ(),
	}
	if location := pgtest.Or(t, config.DatabasePath(g.Home), store.Open); store.IsPostgres(location) {
		g.opts.Config.DatabaseURL = location
	}
	for _, a := range adapters {
		g.opts.Platforms = append(g.opts.Platforms, a.Platform())
	}
	for _, change := range adjust {
		change(&g.opts)
	}
	g.Restart()
	t.Cleanup(func() {
		g.Stop()
		if t.Failed() {
			t.Logf("the gateway's log:\n%s", g.Log())
		}
	})
	g.URL, g.Owner = g.server.Info().URL, g.server.Owner
	g.opts.Config.Listen = strings.TrimPrefix(g.URL, "http://")
	token, err := config.LocalToken(g.Home)
	g.check(err)
	g.Agent = g.client(token)
	return g
}

func (g *Gateway) client(token string) *client.Client {
	return &client.Client{URL: g.URL, Token: token, HTTP: g.http}
}

func (g *Gateway) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// Stop stops the gateway, if it is running.
func (g *Gateway) Stop() {
	if g.stop != nil {
		g.stop()
		g.stop = nil
		g.http.CloseIdleConnections()
	}
}

// Restart stops the gateway if it is running, and starts it on the same home and port.
func (g *Gateway) Restart() {
	g.t.Helper()
	g.Stop()
	s, err := server.Open(context.Background(), g.opts)
	g.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	g.server, g.stop = s, func() {
		cancel()
		if err := <-done; err != nil {
			g.t.Errorf("the gateway failed: %v", err)
		}
	}
}

// DB returns the running gateway's database.
func (g *Gateway) DB() *store.DB { return g.server.DB }

// Now returns the gateway's time.
func (g *Gateway) Now() time.Time {
	now := time.Now()
	stopped := g.stoppedAt.Load()
	if stopped != nil {
		now = *stopped
	}
	return now.Add(time.Duration(g.skew.Load()))
}

// StopClock makes the gateway's time move only by Advance, so that no pause in a test is too long.
func (g *Gateway) StopClock() { g.stoppedAt.Store(new(time.Now())) }

// Advance moves the gateway's clock on, whether it is running or not.
func (g *Gateway) Advance(d time.Duration) {
	g.skew.Add(int64(d))
	g.DB().NotifyAll()
}

// Write runs a transaction, as an administrator's command does.
func (g *Gateway) Write(fn func(*store.Tx) error) {
	g.t.Helper()
	g.check(g.DB().Write(context.Background(), fn))
}

// Log returns what the gateway has logged.
func (g *Gateway) Log() string { return g.log.String() }

// Stored returns the bytes of the database and its journal.
func (g *Gateway) Stored() []byte {
	g.t.Helper()
	if address := g.opts.Config.DatabaseURL; address != "" {
		return pgtest.Dump(g.t, address, store.Tables())
	}
	var all []byte
	// Closing a file drops the locks that this process's SQLite holds on it.
	running := g.stop != nil
	g.Stop()
	files, err := filepath.Glob(filepath.Join(g.Home, "gateway.db*"))
	g.check(err)
	for _, name := range files {
		data, err := os.ReadFile(name)
		g.check(err)
		all = append(all, data...)
	}
	if running {
		g.Restart()
	}
	return all
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
