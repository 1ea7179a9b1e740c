package discord

import (
	"encoding/json"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	intentGuilds         = 1 << 0
	intentMembers        = 1 << 1
	intentPresences      = 1 << 8
	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentContent        = 1 << 15
)

// delivery is one dispatch of an event to every session that asked for its kind.
type delivery struct {
	id, name string
	intent   int
	channel  *channel
	// privileged, if set, replaces data for a session that may read all text.
	data, privileged json.RawMessage
	seqs             map[*session]int64
	acked            bool
}

func (d *delivery) inLiveSession() bool {
	for ses := range d.seqs {
		if ses.socket != nil {
			return true
		}
	}
	return false
}

func (s *Server) announce(name string, intent int, c *channel, data json.RawMessage) {
	s.deliver(&delivery{name: name, intent: intent, channel: c, data: data})
}

func (s *Server) deliver(d *delivery) {
	d.seqs = map[*session]int64{}
	if s.kicked && d.channel != nil && d.channel.GuildID != "" || d.name == interactionCreate && s.endpoint != "" {
		return
	}
	for _, ses := range s.gateway.sessions {
		if ses.intents&d.intent != d.intent {
			continue
		}
		data := d.data
		if d.privileged != nil && ses.intents&intentContent != 0 {
			data = d.privileged
		}
		d.seqs[ses] = ses.dispatch(d.name, data)
	}
}

func (s *Server) track(d *delivery) emulator.Event {
	s.deliveries = append(s.deliveries, d)
	return emulator.Event{ID: d.id, Delivery: len(s.deliveries)}
}

// Acked implements emulator.Platform. An interaction is taken by its callback, and
// a second copy by the attempt at another. Discord has no receipt for a message:
// here it is taken once a heartbeat has passed it, or history has returned one
// that no socket got. While it waits for that, the emulator asks for heartbeats.
func (s *Server) Acked(e emulator.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.deliveries[e.Delivery-1]
	if d.acked || d.name == interactionCreate {
		return d.acked
	}
	for ses, seq := range d.seqs {
		if ses.heard >= seq {
			return true
		}
		if c := ses.socket; c != nil && !c.asked {
			c.asked = true
			time.AfterFunc(5*time.Millisecond, func() {
				defer s.change()()
				c.send(frame{Op: opHeartbeat})
			})
		}
	}
	return false
}

// Redeliver implements emulator.Platform.
func (s *Server) Redeliver(e emulator.Event) emulator.Event {
	defer s.change()()
	again := *s.deliveries[e.Delivery-1]
	if again.name != "" {
		again.acked = false
		s.deliver(&again)
	}
	return s.track(&again)
}

// Garble implements emulator.Platform.
func (s *Server) Garble() emulator.Event {
	defer s.change()()
	d := &delivery{id: s.newID(), name: "MESSAGE_CREATE", data: json.RawMessage(`{"id":{},"author":"nobody","content":[7]}`)}
	s.deliver(d)
	return s.track(d)
}
