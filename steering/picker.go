package steering

import (
	"fmt"
	"slices"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// offer keeps a message while its sender picks its task.
func offer(tx *store.Tx, a mediation.Action, m Message, live []task.Task) (mediation.Result, error) {
	m.Status, m.Reason = NeedsTarget, severalTasks
	m.More = len(live) > maxListed
	for _, t := range live[:min(len(live), maxListed)] {
		m.Offered = append(m.Offered, t.ID)
	}
	if err := m.save(tx); err != nil {
		return mediation.Result{}, err
	}
	return mediation.Result{Kept: m.ID}, a.Answer(tx, m.ID)
}

const (
	verbPick    mediation.Verb = "to"
	verbDiscard mediation.Verb = "discard"
)

// receipts is the Subject of messages: their receipts, and the picker that may come first.
type receipts struct{ *Service }

func (receipts) Kind() string { return messageKind }

func (receipts) TaskOf(tx *store.Tx, id string) (string, error) {
	m, err := findMessage(tx, id)
	return m.TaskID, err
}

func (receipts) Offer(*store.Tx, directory.Room) error { return nil }

func (receipts) Reply(*store.Tx, mediation.Action) (mediation.Result, error) {
	return mediation.Result{Steers: true}, nil
}

func (receipts) Render(tx *store.Tx, id string, room directory.Room) (view mediation.View, err error) {
	m, err := findMessage(tx, id)
	if err != nil || room.Closed {
		return mediation.Unavailable(id), err
	}
	view.Live = m.Reason != withdrawn // there is nothing left to answer
	if m.Reason == severalTasks {
		view.Card, err = picker(tx, m)
		return view, err
	}
	if m.Stop {
		said, err := stopped(tx, m, room.Person)
		view.Card.Body = []card.Block{card.Line(said.Say...)}
		return view, err
	}
	r, err := receiptOf(tx, m)
	if err != nil {
		return view, err
	}
	relayed, err := r.Relayed(tx, room.Person, room)
	// Only the first line is the Body: what is cut from a Body comes as a file.
	words := r.Words(room.Person.Location())
	view.Card = card.Card{Body: words[:1], Status: append(words[1:], relayed...)}
	if len(view.Card.Status) == 0 {
		view.Reaction = r.mark()
	}
	return view, err
}

func picker(tx *store.Tx, m Message) (card.Card, error) {
	c := card.Card{Heading: "Which task is this for?", Ref: m.ID}
	c.Status = []card.Block{card.Sentence("Your message is kept until you pick.")}
	if m.Stop {
		c.Heading, c.Status = "Which task should stop?", nil
	}
	c.Status = append(c.Status, m.leftOut()...)
	if m.More {
		c.Status = append(c.Status,
			card.Sentence("These are the newest. For another, use its own card or the web inbox."))
	}
	var buttons []card.Button
	for i, id := range m.Offered {
		t, err := task.Load(tx, id)
		if err != nil {
			return c, err
		}
		number := fmt.Sprintf("%d. ", i+1)
		c.Body = append(c.Body, card.Line(card.Words(number), excerpt(t.Title)))
		label := card.Brief(card.RevealLine(t.Title), 32)
		if slices.ContainsFunc(buttons, func(b card.Button) bool { return b.Label == label }) {
			label = number + label
		}
		buttons = append(buttons, card.Button{Label: label, Data: mediation.ButtonData(verbPick, m.ID, id)})
	}
	c.Buttons = slices.Collect(slices.Chunk(buttons, (len(buttons)+3)/4))
	none := card.Button{Label: "✖️ None", Data: mediation.ButtonData(verbDiscard, m.ID, "")}
	c.Buttons = append(c.Buttons, []card.Button{none})
	return c, nil
}

// stopped says what came of a picker for the task to stop.
func stopped(tx *store.Tx, m Message, viewer directory.Person) (mediation.Result, error) {
	if m.TaskID == "" {
		return mediation.Say("Nothing was stopped."), nil
	}
	t, err := task.Load(tx, m.TaskID)
	prefix := []card.Span{card.Words("🛑 Told to stop: ")}
	if t.State == task.Finished {
		prefix = card.Dated("Already finished, ", t.EndedAt, viewer.Location(), ": ")
	}
	return mediation.Result{Say: append(prefix, excerpt(t.Title))}, err
}

func (r receipts) Press(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	m, err := findMessage(tx, a.Subject)
	switch {
	case err != nil:
	case m.SenderID != a.Person.ID || m.roomID != a.Room.ID:
		err = errNoSuchButton
	case m.Reason != severalTasks || a.Verb == "":
	case a.Verb == verbDiscard:
		m.refuse(discarded)
		err = m.save(tx)
	case a.Verb != verbPick || !slices.Contains(m.Offered, a.Arg):
		err = errNoSuchButton
	case m.Stop:
		err = stopPicked(tx, a, &m)
	default:
		err = r.route(tx, senderOf(a), &m, a.Arg)
	}
	switch {
	case err != nil:
		return mediation.Result{}, err
	case m.Stop:
		return stopped(tx, m, a.Person)
	}
	receipt, err := sayReceipt(tx, m, a)
	if err != nil {
		return receipt, err
	}
	warning, err := warnIfBlocked(tx, m, a)
	if len(warning.Say) > 0 {
		return warning, err
	}
	return receipt, err
}

func stopPicked(tx *store.Tx, a mediation.Action, m *Message) error {
	t, err := task.Admitted(tx, a.Person, a.Room, a.Arg)
	if err != nil {
		return err
	}
	if _, err := stopFor(tx, a, t); err != nil {
		return err
	}
	m.TaskID, m.Reason = t.ID, ""
	return m.save(tx)
}
