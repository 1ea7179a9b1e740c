package emulator

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// patience only ends a test that would otherwise hang.
const patience = 45 * time.Second

// Signal wakes everyone who waits for a change. The zero value is ready to use.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Changed returns a channel that the next Notify closes.
func (s *Signal) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Notify announces a change.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Source announces its changes. A Platform is one, and so is a Signal.
type Source interface{ Changed() <-chan struct{} }

// Wait returns once cond holds, trying it again after each change in src.
func Wait(t T, src Source, what string, cond func() bool) {
	t.Helper()
	if !wait(src, cond) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func wait(src Source, cond func() bool) bool {
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for {
		changed := src.Changed()
		if cond() {
			return true
		}
		select {
		case <-changed:
		case <-timeout.C:
			return false
		}
	}
}

// WaitMessage waits until one of the bot's messages in a chat matches, and
// returns the newest that does.
func WaitMessage(t T, p Platform, chat string, match func(Message) bool) Message {
	t.Helper()
	var shown []Message
	var newest Message
	found := wait(p, func() bool {
		shown = p.Messages(chat)
		for _, newest = range slices.Backward(shown) {
			if match(newest) {
				return true
			}
		}
		return false
	})
	if !found {
		t.Fatalf("gave up waiting for a message in chat %s, which shows %+v", chat, shown)
	}
	return newest
}

// WaitToast waits for the answer to a press.
func WaitToast(t T, p Platform, press Event) (toast Toast) {
	t.Helper()
	Wait(t, p, "the answer to press "+press.ID, func() (ok bool) {
		toast, ok = p.Toast(press)
		return ok
	})
	return toast
}

// The reactions that stand for receipts.
const (
	Queued = "👀"
	Read   = "👌"
)

// Reaction returns the bot's reactions to a person's message. Slack's names become the emoji.
func Reaction(p Platform, sent Event) string {
	names := strings.Join(p.(App).Reactions(sent), "")
	return strings.NewReplacer("eyes", Queued, "ok_hand", Read).Replace(names)
}

// WaitReaction waits for the emoji to be the bot's only reaction to a person's message.
func WaitReaction(t T, p Platform, sent Event, emoji string) {
	t.Helper()
	Wait(t, p, "the reaction "+emoji, func() bool { return Reaction(p, sent) == emoji })
}

// WaitAcked waits until an event is acknowledged.
func WaitAcked(t T, p Platform, e Event) {
	t.Helper()
	Wait(t, p, "the acknowledgement of event "+e.ID, func() bool { return p.Acked(e) })
}
