// Package discord emulates Discord's REST API and gateway on loopback, for one bot.
//
// It refuses what Discord refuses, with Discord's codes. Where Discord's rule is
// not published, a comment says so. It departs from Discord in three ways: it
// knows only the routes and components that a card needs, never compresses, and
// applies rate limits only after EnforceLimits.
package discord

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	botID = "1290000000000000001"
	// An old application's id differs from its bot's.
	appID   = "1290000000000000002"
	guildID = "1290000000000000003"
	// epoch is the millisecond from which ids count.
	epoch = 1_420_070_400_000
)

var botUser = user{ID: botID, Username: "gateway_test_bot", Discriminator: "4821", Bot: true}

// Server is the emulator.
type Server struct {
	t       emulator.T
	token   string
	closed  context.Context
	routes  *http.ServeMux
	faults  emulator.Faults
	changes emulator.Signal

	mu           sync.Mutex
	port         emulator.Port
	skew         time.Duration
	zone         *time.Location
	deadline     time.Duration
	lastID       uint64
	revoked      bool
	kicked       bool
	roleLacks    Permissions
	endpoint     string
	windows      map[string]*window // nil unless limits are enforced
	users        map[string]user
	channels     map[string]*channel
	interactions map[string]*interaction
	deliveries   []*delivery
	commands     []command
	calls        []*emulator.Call
	gateway      gateway
}

var _ emulator.FormPlatform = (*Server)(nil)

// New starts a server, which stops with the test.
func New(t emulator.T) *Server {
	t.Helper()
	closed, cancel := context.WithCancel(context.Background())
	s := &Server{
		t:            t,
		token:        base64.RawURLEncoding.EncodeToString([]byte(botID)) + ".G" + rand.Text()[:5] + "." + (rand.Text() + rand.Text())[:38],
		closed:       closed,
		zone:         time.UTC,
		deadline:     callbackDeadline,
		users:        map[string]user{},
		channels:     map[string]*channel{},
		interactions: map[string]*interaction{},
		gateway:      newGateway(),
	}
	s.routes = s.newRoutes()
	s.port.Handler = s.routes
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

// newID returns a snowflake: ids rise, and tell when they were made.
func (s *Server) newID() string {
	s.lastID = max(s.lastID+1, uint64(s.now().UnixMilli()-epoch)<<22)
	return strconv.FormatUint(s.lastID, 10)
}

// URL implements emulator.Platform.
func (s *Server) URL() string { return "http://" + s.port.Addr() }

// Token implements emulator.Platform.
func (s *Server) Token() string { return s.token }

// BotName implements emulator.Platform.
func (s *Server) BotName() string { return "@" + botUser.Username }

// ApplicationID is the id that an invite link must carry.
func (s *Server) ApplicationID() string { return appID }

// Changed implements emulator.Platform.
func (s *Server) Changed() <-chan struct{} { return s.changes.Changed() }

// Calls implements emulator.Platform. A Method is a verb and a path as Discord's
// OpenAPI file writes it, and Params has the whole JSON body as "payload_json".
func (s *Server) Calls() []emulator.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return emulator.Copies(s.calls)
}

// Inject implements emulator.Platform. A fault in receiving drops the open
// sockets, and hits the dials that follow.
func (s *Server) Inject(f emulator.Fault) (clearFault func()) {
	defer s.change()()
	clearFault = s.faults.Add(f)
	if f.Op == emulator.OpReceive {
		s.dropSockets()
	}
	return clearFault
}

// RevokeToken implements emulator.Platform.
func (s *Server) RevokeToken() {
	defer s.change()()
	s.revoked = true
	s.closeSockets(closeAuthentication)
}

// RestoreToken implements emulator.Platform.
func (s *Server) RestoreToken() {
	defer s.change()()
	s.revoked = false
}

// Down implements emulator.Platform. Sessions can be resumed after Up.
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

// Age moves the server's clock on. An interaction is too old to answer after
// three seconds, a nonce or a session with no socket is forgotten after three
// minutes, and the count of identifies after a day, when an attachment's URL also expires.
func (s *Server) Age(d time.Duration) {
	defer s.change()()
	s.skew += d
}

// SetZone sets the reader's time zone, which is UTC at first. Unlike the other
// platforms, Discord is given no text for a time, so only the reader's app words it.
func (s *Server) SetZone(zone *time.Location) {
	defer s.change()()
	s.zone = zone
}

// SetInteractionsEndpoint sets the application's Interactions Endpoint URL. While
// there is one, no interaction reaches a socket. The emulator never calls it.
func (s *Server) SetInteractionsEndpoint(url string) {
	defer s.change()()
	s.endpoint = url
}
