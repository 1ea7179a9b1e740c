package slack

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	ackDeadline = 3 * time.Second
	maxRetries  = 3
	retryWindow = 6 * time.Minute
	// answerGrace is how long after taking a press the app counts as having said nothing.
	answerGrace = 5 * time.Second
)

// happening is what every delivery of one event shares.
type happening struct {
	id, kind string
	payload  object
	// The rest is for what a person did.
	user, chat        string
	trigger, response string
	submitted         *view
}

// event is one delivery, with its retries.
type event struct {
	happening
	began time.Time
	// The latest attempt. socket is nil if it is over.
	socket   *socket
	envelope string
	sent     time.Time
	retries  int

	acked     time.Time
	toast     *emulator.Toast
	responses int
	opened    *view
}

// SetDeadline changes how long the app has to acknowledge an event or to open a
// dialog, for a test that must not depend on the speed of its machine.
func (s *Server) SetDeadline(d time.Duration) {
	defer s.change()()
	s.deadline = d
}

// publish delivers an Events API event.
func (s *Server) publish(id string, inner object) emulator.Event {
	return s.deliver(happening{id: id, kind: "events_api", payload: object{
		"type": "event_callback", "team_id": teamID, "api_app_id": appID,
		"event_id": s.nextID("Ev"), "event_time": s.now().Unix(), "event": inner,
	}})
}

func (s *Server) deliver(h happening) emulator.Event {
	e := &event{happening: h, began: s.now()}
	s.events = append(s.events, e)
	s.attempt(e)
	return emulator.Event{ID: h.id, Delivery: len(s.events)}
}

func (s *Server) attempt(e *event) {
	if len(s.sockets) == 0 {
		return
	}
	envelope := rand.Text()
	e.socket, e.envelope, e.sent = s.sockets[len(s.sockets)-1], envelope, s.now()
	frame := object{
		"type": e.kind, "envelope_id": envelope, "payload": e.payload,
		"accepts_response_payload": e.kind == "slash_commands" || e.submitted != nil,
	}
	if e.kind == "events_api" {
		frame["retry_attempt"], frame["retry_reason"] = e.retries, ""
		if e.retries > 0 {
			frame["retry_reason"] = "timeout"
		}
	}
	e.socket.send(frame)
	time.AfterFunc(s.deadline, func() {
		defer s.change()()
		if e.socket != nil && e.envelope == envelope {
			s.retry(e)
		}
	})
}

// retry ends an attempt. Only the Events API makes another: a press is lost.
func (s *Server) retry(e *event) {
	e.socket = nil
	if e.kind == "events_api" && e.acked.IsZero() && e.retries < maxRetries && s.now().Sub(e.began) < retryWindow && len(s.sockets) > 0 {
		e.retries++
		s.attempt(e)
	}
}

func (s *Server) acknowledge(k *socket, envelope string, payload json.RawMessage) {
	defer s.change()()
	for _, e := range s.events {
		if e.socket != k || e.envelope != envelope || s.silent || s.now().Sub(e.sent) > s.deadline {
			continue
		}
		e.socket, e.acked = nil, s.now()
		switch {
		case e.kind == "slash_commands":
			e.toast = commandAnswer(payload)
		case e.submitted != nil:
			e.toast = cmp.Or(e.submitted.answer(payload), e.toast)
		}
		if e.kind == "interactive" {
			time.AfterFunc(answerGrace, s.changes.Notify)
		}
	}
}

func (s *Server) event(e emulator.Event) *event {
	if e.Delivery < 1 || e.Delivery > len(s.events) {
		return nil
	}
	return s.events[e.Delivery-1]
}

// latest returns the newest delivery that matches, or nil.
func (s *Server) latest(match func(*event) bool) *event {
	for _, e := range slices.Backward(s.events) {
		if match(e) {
			return e
		}
	}
	return nil
}

// Acked implements emulator.Platform. What Slack does not tell the app counts as taken.
func (s *Server) Acked(e emulator.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.event(e)
	return found == nil || !found.acked.IsZero()
}

// Redeliver implements emulator.Platform. Slack itself repeats only messages.
func (s *Server) Redeliver(e emulator.Event) emulator.Event {
	defer s.change()()
	if found := s.event(e); found != nil {
		return s.deliver(found.happening)
	}
	return e
}

// Garble implements emulator.Platform.
func (s *Server) Garble() emulator.Event {
	defer s.change()()
	return s.publish(s.nextID("Ev"), object{"type": "message", "channel": 7, "ts": []string{}, "text": object{}})
}
