package mediation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	digestKind = "dig"
	// A digest stands for at least minDigest cards, and at most maxDigest.
	minDigest = 20
	maxDigest = 1000
	// It quotes the start of its newest few.
	maxQuoted    = 5
	quotedLength = 120
)

// isNews reports whether a digest could stand for the delivery.
func (d *delivery) isNews() bool { return d.urgency == Background && d.fresh && d.sends == 0 }

// collapse queues one digest in place of a room's backlog of news, and reports whether there was one.
func collapse(tx *store.Tx, room directory.Room) (bool, error) {
	count, err := store.Scalar[int](tx, countNews, room.ID, tx.Now(), minDigest)
	if err != nil || count < minDigest {
		return false, err
	}
	id := ids.New(digestKind)
	if err := tx.Exec(collapseNews, room.ID, tx.Now(), maxDigest, id); err != nil {
		return false, err
	}
	return true, show(tx, id, "", Normal, room, Destination{})
}

// digests is the Subject of the messages that each stand for a backlog. A digest is
// stored only as its id, on the deliveries that it stands for.
type digests struct{ hub *Hub }

func (digests) Kind() string { return digestKind }

func (s digests) Render(tx *store.Tx, id string, room directory.Room) (View, error) {
	subjects, err := store.All(tx, store.Value[string], selectDigested, id)
	if err != nil {
		return View{}, err
	}
	var texts []string
	silent := true
	for _, subject := range subjects {
		view, err := s.hub.render(tx, subject, room)
		if err != nil {
			return View{}, err
		}
		if view.Live {
			texts = append(texts, textOf(view.Card))
			silent = silent && view.Silent
		}
	}
	whole := []byte(strings.Join(texts, "\n\n----------\n\n") + "\n")
	load := func(*store.Tx) ([]byte, error) { return whole, nil }
	file := Attachment{Name: "messages.txt", Size: int64(len(whole)), Load: load}
	return View{Card: digestCard(texts), Live: len(texts) > 0, Silent: silent, Attachments: []Attachment{file}}, nil
}

func textOf(c card.Card) string {
	return strings.TrimSpace(c.Heading + "\n" + card.PlainText(slices.Concat(c.Body, c.Status)))
}

func digestCard(texts []string) card.Card {
	c := card.Card{Heading: fmt.Sprintf("📚 %d messages in one", len(texts))}
	c.Body = []card.Block{card.Sentence("Notifications, updates and finished tasks piled up. The newest:")}
	for _, text := range texts[max(0, len(texts)-maxQuoted):] {
		start := card.Brief(strings.Join(strings.Fields(text), " "), quotedLength)
		c.Body = append(c.Body, card.Line(card.Words("• "), card.Literal(start)))
	}
	c.Body = append(c.Body, card.Sentence("Read them all in messages.txt or in the web inbox."))
	return c
}

// TaskOf implements OfTask. A reply steers a task only if all that the digest stands for is that task's.
func (s digests) TaskOf(tx *store.Tx, id string) (string, error) {
	subjects, err := store.All(tx, store.Value[string], selectDigested, id)
	var shared string
	for _, subject := range subjects {
		task, err := s.hub.taskOf(tx, subject)
		if err != nil || task == "" || shared != "" && task != shared {
			return "", err
		}
		shared = task
	}
	return shared, err
}

// Reply implements Responder.
func (s digests) Reply(tx *store.Tx, a Action) (Result, error) {
	task, err := s.TaskOf(tx, a.Subject)
	if err != nil || task != "" {
		return Result{Steers: true}, err
	}
	return Refuse("That message is about no single task, so your reply was not passed on. " +
		"Reply to the card of the task that you mean."), nil
}

// Press implements Responder. A digest has no buttons.
func (digests) Press(*store.Tx, Action) (Result, error) { return Result{}, errNotFound }

// Offer implements Responder.
func (digests) Offer(*store.Tx, directory.Room) error { return nil }

// forgetEmptyDigest removes a digest that no longer stands for anything.
func forgetEmptyDigest(tx *store.Tx, id string) error {
	if id == "" {
		return nil
	}
	needed, err := store.Exists(tx, selectAnyDigested, id)
	if err != nil || needed {
		return err
	}
	return Forget(tx, id)
}
