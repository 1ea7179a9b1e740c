package discord

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	identifiesPerDay = 1000
	// Discord does not publish how long a session outlives its socket.
	sessionLife = 3 * time.Minute
)

// gateway is the state behind the sockets.
type gateway struct {
	sockets        map[*socket]bool
	sessions       map[string]*session
	interval       time.Duration
	silent         bool
	contentEnabled bool
	budget         window
	stats          Stats
}

// Stats counts what clients have done on the sockets.
type Stats struct {
	// Identifies and Resumes count those that succeeded.
	Identifies, Resumes int
	// Intents are the latest session's.
	Intents int
}

func newGateway() gateway {
	return gateway{sockets: map[*socket]bool{}, sessions: map[string]*session{}, interval: 41250 * time.Millisecond}
}

// patience is how long a socket may go without a heartbeat.
func (g *gateway) patience() time.Duration { return max(g.interval*3/2, 5*time.Second) }

type session struct {
	id      string
	intents int
	frames  []frame
	heard   int64
	socket  *socket
	left    time.Time
}

func (ses *session) dispatch(name string, data json.RawMessage) int64 {
	seq := int64(len(ses.frames) + 1)
	f := frame{Op: opDispatch, Data: data, Seq: &seq, Name: &name}
	ses.frames = append(ses.frames, f)
	if ses.socket != nil {
		ses.socket.send(f)
	}
	return seq
}

var invalidSession = frame{Op: opInvalid, Data: json.RawMessage("false")}

func (s *Server) accepts(token string) bool {
	return !s.revoked && strings.TrimPrefix(token, "Bot ") == s.token
}

func (s *Server) budget() *window {
	if now := s.now(); !now.Before(s.gateway.budget.ends) {
		s.gateway.budget = window{ends: now.Add(24 * time.Hour)}
	}
	return &s.gateway.budget
}

func (s *Server) getGateway(request) reply {
	const form = `{"url":"ws://%s/socket/","shards":1,"session_start_limit":{"total":%d,"remaining":%d,"reset_after":%d,"max_concurrency":1}}`
	b := s.budget()
	return reply{
		status: http.StatusOK,
		body:   fmt.Appendf(nil, form, s.port.Addr(), identifiesPerDay, max(0, identifiesPerDay-b.used), b.ends.Sub(s.now()).Milliseconds()),
	}
}

func (s *Server) identify(c *socket, data json.RawMessage) (code int) {
	var id struct {
		Token      string    `json:"token"`
		Intents    *int      `json:"intents"`
		Properties *struct{} `json:"properties"`
	}
	switch {
	case json.Unmarshal(data, &id) != nil || id.Properties == nil:
		return closeDecode
	case !s.accepts(id.Token):
		return closeAuthentication
	case id.Intents == nil || *id.Intents < 0 || *id.Intents >= 1<<26:
		return closeBadIntents
	case *id.Intents&(intentMembers|intentPresences) != 0, *id.Intents&intentContent != 0 && !s.gateway.contentEnabled:
		return closePrivileged
	case s.spend("identify", 1, 5*time.Second) > 0:
		c.send(invalidSession)
		return 0
	}
	if s.budget().used++; s.budget().used > identifiesPerDay {
		s.revoked = true
		s.closeSockets(closeAuthentication)
		return closeAuthentication
	}
	ses := &session{id: strings.ToLower(rand.Text()), intents: *id.Intents, socket: c}
	c.session, s.gateway.sessions[ses.id] = ses, ses
	s.gateway.stats.Identifies++
	s.gateway.stats.Intents = ses.intents
	var guilds list[guild]
	if !s.kicked {
		guilds = append(guilds, guild{ID: guildID, Unavailable: true})
	}
	const form = `{"v":10,"user":%s,"guilds":%s,"session_id":%q,"resume_gateway_url":"ws://%s/socket/resume","application":{"id":%q,"flags":0}}`
	ses.dispatch("READY", fmt.Appendf(nil, form, encode(botUser), encode(guilds), ses.id, s.port.Addr(), appID))
	if !s.kicked && ses.intents&intentGuilds != 0 {
		ses.dispatch("GUILD_CREATE", encode(s.guild()))
	}
	return 0
}

func (s *Server) resume(c *socket, data json.RawMessage) (code int) {
	var from struct {
		Token   string `json:"token"`
		Session string `json:"session_id"`
		Seq     int    `json:"seq"`
	}
	if json.Unmarshal(data, &from) != nil {
		return closeDecode
	}
	ses := s.gateway.sessions[from.Session]
	switch {
	case !s.accepts(from.Token):
		return closeAuthentication
	case ses == nil || !c.forResume || ses.socket == nil && s.now().Sub(ses.left) > sessionLife:
		delete(s.gateway.sessions, from.Session)
		c.send(invalidSession)
		return 0
	case from.Seq < 0 || from.Seq > len(ses.frames):
		delete(s.gateway.sessions, from.Session)
		return closeSequence
	case ses.socket != nil:
		ses.socket.drop()
	}
	c.session, ses.socket = ses, c
	s.gateway.stats.Resumes++
	for _, f := range ses.frames[from.Seq:] {
		if *f.Name != "RESUMED" {
			c.send(f)
		}
	}
	ses.dispatch("RESUMED", json.RawMessage("{}"))
	return 0
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gateway.stats
}

// SetHeartbeat sets the interval that new sockets are told.
func (s *Server) SetHeartbeat(interval time.Duration) {
	defer s.change()()
	s.gateway.interval = interval
}

// SpendIdentifies uses up some of the day's 1,000, as earlier processes would have.
// One past the last resets the token.
func (s *Server) SpendIdentifies(n int) {
	defer s.change()()
	s.budget().used += n
}

// EnableMessageContent switches the privileged intent on, as the developer portal does.
func (s *Server) EnableMessageContent() {
	defer s.change()()
	s.gateway.contentEnabled = true
}
