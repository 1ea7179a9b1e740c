// Package slack emulates Slack's Web API and Socket Mode on loopback, for one app
// in one workspace.
//
// It refuses what Slack refuses, in Slack's words. Where Slack's rule is not
// published, a comment says so. It departs from Slack in four ways: an event is
// retried as soon as a socket can take it rather than after one and five minutes,
// the newest socket gets every envelope, only an injected fault limits the rate of
// calls, and only the Block Kit that makes text, buttons and a text field is known.
package slack

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	teamID     = "T0000TEAM1"
	appID      = "A00000APP1"
	botID      = "B00000BOT1"
	botUserID  = "U00000BOT1"
	botName    = "gateway"
	botMention = "<@" + botUserID + "> "
)

// Server is the emulator.
type Server struct {
	t                  emulator.T
	botToken, appToken string
	closed             context.Context
	faults             emulator.Faults
	changes            emulator.Signal

	mu       sync.Mutex
	port     emulator.Port
	skew     time.Duration
	deadline time.Duration
	lastTS   int64
	serial   int
	revoked  bool
	silent   bool
	scopes   []string
	command  string
	chats    map[string]*chat
	uploads  map[string]*upload
	shared   map[string]*sharedFile // by team and file id
	homes    map[string]layout      // by user
	tickets  map[string]bool
	sockets  []*socket
	events   []*event
	calls    []*emulator.Call
}

var _ emulator.FormPlatform = (*Server)(nil)

// New starts a server, which stops with the test.
func New(t emulator.T) *Server {
	t.Helper()
	closed, cancel := context.WithCancel(context.Background())
	s := &Server{
		t:        t,
		botToken: "xoxb-1000000000001-2000000000002-" + rand.Text()[:24],
		appToken: "xapp-1-" + appID + "-3000000000003-" + rand.Text() + rand.Text(),
		closed:   closed,
		deadline: ackDeadline,
		command:  "/gateway",
		scopes:   []string{"channels:history", "chat:write", "commands", "files:read", "files:write", "groups:history", "im:history", "im:write", "reactions:write", appScope},
		chats:    map[string]*chat{},
		uploads:  map[string]*upload{},
		shared:   map[string]*sharedFile{},
		homes:    map[string]layout{},
		tickets:  map[string]bool{},
	}
	s.port.Handler = s.routes()
	s.port.Open(t)
	t.Cleanup(func() {
		cancel()
		s.Down()
	})
	return s
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveMethod)
	mux.HandleFunc("GET /link/{ticket}", s.serveSocket)
	mux.HandleFunc("POST /upload/{file}", s.serveUpload)
	mux.HandleFunc("GET /files-pri/{file}/download/{name}", s.serveDownload)
	mux.HandleFunc("GET /{$}", serveSignIn)
	mux.HandleFunc("POST /actions/{secret}", s.serveResponse)
	return mux
}

// change locks the server, and returns the function that unlocks it and wakes waiters.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.changes.Notify()
	}
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

// nextTS returns a timestamp that is later than any before it.
func (s *Server) nextTS() string {
	s.lastTS = max(s.lastTS+1, s.now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}

func (s *Server) nextID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%09d", prefix, s.serial)
}

// URL implements emulator.Platform.
func (s *Server) URL() string { return "http://" + s.port.Addr() + "/api" }

// Token implements emulator.Platform. It is the bot token.
func (s *Server) Token() string { return s.botToken }

// AppToken returns the app-level token, which opens sockets.
func (s *Server) AppToken() string { return s.appToken }

// BotName implements emulator.Platform.
func (s *Server) BotName() string { return "@" + botName }

// Changed implements emulator.Platform.
func (s *Server) Changed() <-chan struct{} { return s.changes.Changed() }

// Calls implements emulator.Platform.
func (s *Server) Calls() []emulator.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return emulator.Copies(s.calls)
}

// Inject implements emulator.Platform. A fault in receiving hits
// apps.connections.open, and drops the sockets so that it is met.
func (s *Server) Inject(f emulator.Fault) (clearFault func()) {
	defer s.change()()
	if f.Op == emulator.OpReceive {
		s.dropSockets()
	}
	return s.faults.Add(f)
}

// RevokeToken implements emulator.Platform. The app token, and so the socket, outlives it.
func (s *Server) RevokeToken() {
	defer s.change()()
	s.revoked = true
	s.publish(botUserID, object{"type": "tokens_revoked", "tokens": object{"bot": []string{botUserID}}})
}

// RestoreToken implements emulator.Platform.
func (s *Server) RestoreToken() {
	defer s.change()()
	s.revoked = false
}

// Grant replaces the scopes of both tokens.
func (s *Server) Grant(scopes ...string) {
	defer s.change()()
	s.scopes = slices.Clone(scopes)
}

// NameCommand renames the app's slash command.
func (s *Server) NameCommand(name string) {
	defer s.change()()
	s.command = name
}

// Down implements emulator.Platform.
func (s *Server) Down() {
	defer s.change()()
	s.port.Close()
	s.dropSockets()
}

// Up implements emulator.Platform.
func (s *Server) Up() {
	s.t.Helper()
	defer s.change()()
	s.port.Open(s.t)
}

// Age moves the server's clock on. An acknowledgement or a trigger is late after
// three seconds, and an event is no longer retried after six minutes.
func (s *Server) Age(d time.Duration) {
	defer s.change()()
	s.skew += d
}
