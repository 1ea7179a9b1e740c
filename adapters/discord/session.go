package discord

import (
	"sync"

	"github.com/gateway/gateway/mediation"
)

// session is a stream of events, which can outlive a socket.
type session struct {
	id, address string
	// self is the bot's user id.
	self    string
	account mediation.Account
	// received is the last event that was queued, from which a resume starts.
	received int64
	// attempts counts the resumes tried since one worked.
	attempts int

	mu      sync.Mutex
	waiting map[int64]bool
}

// hold marks an event as not yet committed, until release.
func (s *session) hold(seq int64) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = map[int64]bool{}
	}
	s.waiting[seq] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, seq)
	}
}

// taken is what a heartbeat reports, which is all the receipt that a message gets.
// It stops short of the first one that is not committed.
func (s *session) taken() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	seq := s.received
	for waiting := range s.waiting {
		seq = min(seq, waiting-1)
	}
	return seq
}
