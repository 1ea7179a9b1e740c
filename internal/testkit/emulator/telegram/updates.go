package telegram

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	firstUpdateID = 800_000_001
	pressLife     = 150 * time.Second
	updateLife    = 24 * time.Hour
	idLife        = 7 * 24 * time.Hour
)

var errOtherPoller = conflict("terminated by other getUpdates request; make sure that only one bot instance is running")

type update struct {
	id      int
	kind    string
	payload json.RawMessage
	expires time.Time
	acked   bool
	// chat is set for a person's message.
	chat *chat
}

// queue holds the updates for the bot, and what Telegram remembers of its polls.
type queue struct {
	all      []*update // by Event.Delivery, from 1
	pending  []*update
	nextID   int
	lastPush time.Time
	allowed  []string // empty means the default kinds
	webhook  string

	waiting    chan *refusal // wakes the waiting poll; nil on it means "look again"
	rival      time.Duration // how soon a second poller comes back, if there is one
	lastOffset int
	lastPoll   time.Time
}

func (q *queue) interrupt(with *refusal) {
	if q.waiting != nil {
		q.waiting <- with
		q.waiting = nil
	}
}

// push records an update and, if it is visible to the bot and of a kind that the
// bot subscribes to, queues it. One that is not queued is lost for good.
func (s *Server) push(id, kind string, payload json.RawMessage, visible bool) emulator.Event {
	q, now := &s.queue, s.now()
	u := &update{kind: kind, payload: payload, expires: now.Add(updateLife)}
	if kind == "callback_query" {
		u.expires = now.Add(pressLife)
	}
	q.all = append(q.all, u)
	if visible && (len(q.allowed) == 0 || slices.Contains(q.allowed, kind)) {
		if !q.lastPush.IsZero() && now.Sub(q.lastPush) > idLife {
			q.nextID /= 2
		}
		u.id, q.lastPush = q.nextID, now
		q.nextID++
		q.pending = append(q.pending, u)
		q.interrupt(nil)
	}
	return emulator.Event{ID: id, Delivery: len(q.all)}
}

func (s *Server) getUpdates(r *request) (any, *refusal) {
	q := &s.queue
	if r.ctx.Err() != nil {
		return nil, errNoReply
	}
	if q.webhook != "" {
		return nil, conflict("can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	q.subscribe(r)
	offset, limit := r.number("offset"), 100
	if r.params["limit"] != "" {
		limit = min(max(r.number("limit"), 1), 100)
	}
	timeout := time.Duration(min(max(r.number("timeout"), 0), 50)) * time.Second
	// Telegram slows down a bot that keeps asking from the same offset.
	if since := s.now().Sub(q.lastPoll); offset == q.lastOffset {
		if since < 3*time.Second {
			timeout = max(timeout, 3*time.Second)
		}
		if since < 500*time.Millisecond {
			limit = 1
		}
	}
	q.lastOffset, q.lastPoll = offset, s.now()

	q.forget(offset, s.now())
	if len(q.pending) == 0 && timeout > 0 {
		if refused := s.await(r, timeout); refused != nil {
			return nil, refused
		}
	}
	batch := []json.RawMessage{}
	for _, u := range q.pending[:min(limit, len(q.pending))] {
		batch = append(batch, fmt.Appendf(nil, `{"update_id":%d,%q:%s}`, u.id, u.kind, u.payload))
	}
	return batch, nil
}

// subscribe keeps the previous list unless the call brings a readable one.
func (q *queue) subscribe(r *request) {
	var kinds []string
	if r.object("allowed_updates", "", &kinds) == nil && kinds != nil {
		q.allowed = kinds
	}
}

func (q *queue) forget(offset int, now time.Time) {
	if offset < 0 {
		q.pending = q.pending[max(0, len(q.pending)+offset):]
	}
	// An offset far ahead of the queue is ignored.
	for offset <= q.nextID+10 && len(q.pending) > 0 && q.pending[0].id < offset {
		q.pending[0].acked = true
		q.pending = q.pending[1:]
	}
	q.pending = slices.DeleteFunc(q.pending, func(u *update) bool { return now.After(u.expires) })
}

// await holds a poll until there is news. Only a poll that waits ends an older one.
func (s *Server) await(r *request, timeout time.Duration) (refused *refusal) {
	q := &s.queue
	q.interrupt(errOtherPoller)
	wake := make(chan *refusal, 1)
	q.waiting = wake
	var atTimeout *refusal
	if q.rival > 0 && q.rival < timeout {
		timeout, atTimeout = q.rival, errOtherPoller
	}
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	s.unlocked(func() {
		select {
		case refused = <-wake:
		case <-timer.C:
			refused = atTimeout
		case <-r.ctx.Done():
			refused = errNoReply
		}
	})
	if q.waiting == wake {
		q.waiting = nil
	}
	return refused
}

func (s *Server) getWebhookInfo(*request) (any, *refusal) {
	return webhookInfo{URL: s.queue.webhook, Pending: len(s.queue.pending)}, nil
}

func (s *Server) setWebhook(r *request) (any, *refusal) {
	url := r.params["url"]
	if url != "" && !strings.HasPrefix(url, "https://") {
		return nil, badRequest("bad webhook: An HTTPS URL must be provided for webhook")
	}
	s.queue.subscribe(r)
	s.queue.setWebhook(url, r.flag("drop_pending_updates"))
	return true, nil
}

func (s *Server) deleteWebhook(r *request) (any, *refusal) {
	s.queue.setWebhook("", r.flag("drop_pending_updates"))
	return true, nil
}

func (q *queue) setWebhook(url string, dropPending bool) {
	q.webhook = url
	if url != "" {
		q.interrupt(conflict("terminated by setWebhook request"))
	}
	if dropPending {
		q.pending = nil
	}
}

// SetWebhook sets a webhook as another program would. An empty url deletes it.
func (s *Server) SetWebhook(url string) {
	defer s.change()()
	s.queue.setWebhook(url, false)
}

// Subscribe leaves a list of update kinds behind, as an earlier program would.
func (s *Server) Subscribe(kinds ...string) {
	defer s.change()()
	s.queue.allowed = kinds
}

// SecondPoller plays another program with the same token, which polls now and
// again each time it has been displaced for the given pause. It takes no updates.
func (s *Server) SecondPoller(pause time.Duration) (stop func()) {
	defer s.change()()
	s.queue.rival = max(pause, time.Nanosecond)
	s.queue.interrupt(errOtherPoller)
	return func() {
		defer s.change()()
		s.queue.rival = 0
	}
}

// SilencePolls leaves polls unanswered, like a dead link, until resume is called.
func (s *Server) SilencePolls() (resume func()) {
	return s.Inject(emulator.Fault{Op: emulator.OpReceive, Kind: emulator.Hang})
}

// Polling reports whether a poll is waiting for updates.
func (s *Server) Polling() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue.waiting != nil
}

// Push queues an update of any kind, such as "message", with this JSON as its content.
func (s *Server) Push(kind, payload string) emulator.Event {
	s.t.Helper()
	if !json.Valid([]byte(payload)) {
		s.t.Fatalf("an update must be JSON: %s", payload)
	}
	defer s.change()()
	return s.push("", kind, json.RawMessage(payload), true)
}

// Garble implements emulator.Platform.
func (s *Server) Garble() emulator.Event {
	return s.Push("message", `{"message_id":"unreadable","chat":[],"text":7}`)
}

// Redeliver implements emulator.Platform. The copy has a new update id, since no
// poll can go back past its offset.
func (s *Server) Redeliver(e emulator.Event) emulator.Event {
	defer s.change()()
	u := s.queue.all[e.Delivery-1]
	if u.kind == "callback_query" {
		// Open for a new answer, so that a test can see what the repeat is told.
		s.presses[e.ID] = &press{at: s.now()}
	}
	again := s.push(e.ID, u.kind, u.payload, true)
	s.queue.all[again.Delivery-1].chat = u.chat
	return again
}

// Acked implements emulator.Platform.
func (s *Server) Acked(e emulator.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue.all[e.Delivery-1].acked
}
