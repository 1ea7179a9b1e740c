// Package telegram emulates the Telegram Bot API on loopback, for one bot.
//
// It refuses what Telegram refuses, in Telegram's words. Where Telegram's rule is
// not published, a comment says so. It departs from Telegram in three ways: it
// refuses parse_mode rather than parse it, answers repeated conflicts at once
// rather than after three seconds, and never calls a webhook.
package telegram

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// Ids are past 32 bits, as real ones are.
const (
	botID       = 7_000_000_001
	firstUserID = 5_000_000_001
	firstGroup  = -1_002_000_000_001
	firstBasic  = -4_500_000_001
	botUsername = "gateway_test_bot"
)

var botUser = user{ID: botID, IsBot: true, FirstName: "Gateway", Username: botUsername}

// Server is the emulator.
type Server struct {
	t       emulator.T
	token   string
	closed  context.Context
	faults  emulator.Faults
	changes emulator.Signal

	mu       sync.Mutex
	port     emulator.Port
	skew     time.Duration
	revoked  bool
	privacy  bool
	old      bool
	limits   *limits // nil unless enforced
	users    map[string]user
	chats    map[string]*chat
	presses  map[string]*press
	files    map[string]*storedFile // by file id
	links    map[string]link        // by file path
	queue    queue
	commands []Command
	calls    []*emulator.Call
}

var _ emulator.Platform = (*Server)(nil)

// New starts a server, which stops with the test.
func New(t emulator.T) *Server {
	t.Helper()
	closed, cancel := context.WithCancel(context.Background())
	s := &Server{
		t:       t,
		token:   strconv.Itoa(botID) + ":" + (rand.Text() + rand.Text())[:35],
		closed:  closed,
		users:   map[string]user{},
		chats:   map[string]*chat{},
		presses: map[string]*press{},
		files:   map[string]*storedFile{},
		links:   map[string]link{},
		queue:   queue{nextID: firstUpdateID},
	}
	s.port.Handler = http.HandlerFunc(s.serve)
	s.port.Open(t)
	t.Cleanup(func() {
		cancel()
		s.Down()
	})
	return s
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

// URL implements emulator.Platform.
func (s *Server) URL() string { return "http://" + s.port.Addr() }

// Token implements emulator.Platform.
func (s *Server) Token() string { return s.token }

// BotName implements emulator.Platform.
func (s *Server) BotName() string { return "@" + botUsername }

// Changed implements emulator.Platform.
func (s *Server) Changed() <-chan struct{} { return s.changes.Changed() }

// Calls implements emulator.Platform.
func (s *Server) Calls() []emulator.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return emulator.Copies(s.calls)
}

// Inject implements emulator.Platform. A fault in receiving also hits the poll
// that is waiting.
func (s *Server) Inject(f emulator.Fault) (clearFault func()) {
	defer s.change()()
	clearFault = s.faults.Add(f)
	if f.Op == emulator.OpReceive {
		s.queue.interrupt(errStartOver)
	}
	return clearFault
}

// RevokeToken implements emulator.Platform.
func (s *Server) RevokeToken() {
	defer s.change()()
	s.revoked = true
	s.queue.interrupt(errUnauthorized)
}

// RestoreToken implements emulator.Platform.
func (s *Server) RestoreToken() {
	defer s.change()()
	s.revoked = false
}

// Down implements emulator.Platform.
func (s *Server) Down() {
	defer s.change()()
	s.port.Close()
}

// Up implements emulator.Platform.
func (s *Server) Up() {
	s.t.Helper()
	defer s.change()()
	s.port.Open(s.t)
}

// Age moves the server's clock on. A press is too old to answer after 15 seconds
// and is dropped after 150, a message after a day. After a week, update ids start
// again from a lower number. A file's path lasts an hour.
func (s *Server) Age(d time.Duration) {
	defer s.change()()
	s.skew += d
}

// Commands returns the bot's menu.
func (s *Server) Commands() []Command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}
