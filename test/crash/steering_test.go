//go:build unix

package crash

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// task is what the outside knows of one task.
type task struct {
	id, title string
	replies   list[reply]
	// sent is the receipt of the one message that came through the API, whose text is the title.
	sent client.Receipt
	// seen and read give, by their texts, the ids that its agent found in the mailbox and that it acknowledged.
	seen map[string]string
	read map[string]bool
	// forced says that its agent finished without reading everything.
	forced bool
}

// reply is a steering message from a chat. Each seat sends a task at most one.
type reply struct {
	event
	seat seat
	text string
	card emulator.Message
}

// steering is a task that people write to while its agent reads, acknowledges and finishes.
func (w *world) steering(s script) {
	made, ok := succeed(w, s.title, func(ctx context.Context) (client.Task, error) {
		return w.agent.StartTask(ctx, client.NewTask{Title: s.title}, s.title)
	})
	if !ok {
		return
	}
	k := &task{id: made.ID, title: s.title, seen: map[string]string{}, read: map[string]bool{}, forced: s.oneIn(3)}
	w.tasks.add(k)
	w.work.add("tasks")

	// The agent finishes once this many have written, so the last ones race it.
	var toHear atomic.Int64
	toHear.Store(int64(len(w.seats) - s.IntN(2)))
	actions := []func(){func() { w.attend(k, &toHear) }, func() {
		defer toHear.Add(-1)
		k.sent, _ = succeed(w, "a message to "+k.title, func(ctx context.Context) (client.Receipt, error) {
			return w.owner.Send(ctx, k.id, client.NewMessage{Text: k.title}, k.title)
		})
	}}
	for _, at := range w.seats {
		delay := s.upTo(time.Second)
		actions = append(actions, func() {
			defer toHear.Add(-1)
			if card, found := w.glance(at, k.id, "Stop"); found {
				w.pause(delay)
				text := fmt.Sprintf("%s from %s", k.title, at)
				e := w.did(at.app, at.Reply(at.user, card, text))
				k.replies.add(reply{e, at, text, card})
				w.within(moment, e.acked)
				w.step()
			}
		})
	}
	together(actions...)
}

// attend is the task's agent.
func (w *world) attend(k *task, toHear *atomic.Int64) {
	w.must(nothingLost, k.title+" to finish", func() bool {
		box, _ := attempt(w, func(ctx context.Context) (client.Mailbox, error) {
			return w.agent.Mailbox(ctx, k.id, 200*time.Millisecond)
		})
		for _, m := range box.Items {
			w.take(k, m)
		}
		if toHear.Load() > 0 {
			return false
		}
		_, a := persist(w, "the end of "+k.title, func(ctx context.Context) (client.Task, error) {
			return w.agent.FinishTask(ctx, k.id, client.Finish{Force: k.forced})
		})
		return a == answer{}
	})
}

func (w *world) take(k *task, m client.Message) {
	switch earlier := k.seen[m.Text]; {
	case !strings.HasPrefix(m.Text, k.title):
		w.findings.add(tellsTruth, "%s got %q, which was a reply to another card", k.title, m.Text)
	case earlier != "" && earlier != m.ID:
		w.findings.add(tellsTruth, "%s got %q twice", k.title, m.Text)
	case k.read[m.Text]:
		w.findings.add(nothingLost, "%s got %q again after acknowledging it", k.title, m.Text)
	}
	if k.seen[m.Text] = m.ID; k.forced && len(k.read) >= 2 {
		return
	}
	_, k.read[m.Text] = succeed(w, "the acknowledgement of "+m.Text, func(ctx context.Context) (client.Task, error) {
		return w.agent.Acknowledge(ctx, k.id, m.ID)
	})
	w.work.add("messages read")
}

// truthful reports whether a message's final status fits what its task's agent saw and did.
func (k *task) truthful(text, status string) bool {
	switch status {
	case "read":
		return k.read[text]
	case "unread":
		return k.forced && !k.read[text]
	case "needs_manual_target":
		return k.seen[text] == ""
	}
	return false
}

// receiptStatus gives, for the words or the reaction of a receipt, the status that the API would.
var receiptStatus = map[string]string{
	"Queued for": "queued", "Read by": "read", "Never read": "unread", "Not delivered": "needs_manual_target",
	emulator.Queued: "queued", emulator.Read: "read",
}

// statusIn returns what a message says of the reply, or "" if it is not its receipt.
func (r reply) statusIn(m emulator.Message) string {
	if m.ReplyTo != r.ID && m.Thread != r.card.ID {
		return ""
	}
	for words, status := range receiptStatus {
		if strings.Contains(m.Text, words) {
			return status
		}
	}
	return ""
}
