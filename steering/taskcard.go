package steering

import (
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/markdown"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	verbStop mediation.Verb = "stop"
	// shownChildren and maxExcerpt keep a card, and a pop-up, short.
	shownChildren = 3
	maxExcerpt    = 60
	// maxOffered bounds the cards that a newly opened room is sent.
	maxOffered = 20
)

var errNoSuchButton = fault.New(fault.NotFound, "no such button")

// Card returns a task's status card as a person in the given zone sees it now.
func Card(tx *store.Tx, t task.Task, zone *time.Location) (card.Card, error) {
	c := card.Card{Heading: heading(t), Ref: t.ID}
	c.Body = []card.Block{card.Title(t.Title), card.Fact("Agent", t.AgentName)}
	if t.Mode != "work" {
		c.Body = append(c.Body[:1], card.Row(c.Body[1], card.Fact("Mode", t.Mode))...)
	}
	c.Status = latest(t)
	children, err := task.Children(tx, t.ID, shownChildren+1)
	for i, child := range children {
		line := card.Line(card.Words("↳ "+heading(child)+": "), excerpt(child.Title))
		if i == shownChildren {
			line = card.Sentence("… and more.")
		} else if child.Latest != "" {
			line.Spans = append(line.Spans, card.Words(" — "), excerpt(child.Latest))
		}
		c.Status = append(c.Status, line)
	}
	c.Status = append(c.Status, card.Line(statusLine(t, zone)...))
	if !t.Ended() && t.State != task.Cancelling {
		data := mediation.ButtonData(verbStop, t.ID, "")
		c.Buttons = [][]card.Button{{{Label: "🛑 Stop", Data: data, Tone: card.Negative}}}
	}
	return c, err
}

// latest shows the task's last update. The label keeps an agent's line from passing for the gateway's.
func latest(t task.Task) []card.Block {
	if t.Latest == "" {
		return nil
	}
	blocks := markdown.Blocks(t.Latest)
	if text := blocks[0].Content(); len(blocks) == 1 && text == t.Latest && !strings.Contains(text, "\n") {
		return []card.Block{card.Fact("Its agent says", text)}
	}
	return append([]card.Block{card.Sentence("Its agent says:")}, blocks...)
}

func heading(t task.Task) string {
	switch {
	case t.State == task.Finished:
		return "✅ Finished"
	case t.State == task.Cancelled:
		return "🛑 Stopped"
	case t.State == task.Cancelling:
		return "🛑 Stopping"
	case t.Silent():
		return "💤 Closed"
	case t.State == task.Sealed:
		return "🔒 Finishing"
	default:
		return "🔧 Working"
	}
}

func statusLine(t task.Task, zone *time.Location) []card.Span {
	say := func(text string) []card.Span { return []card.Span{card.Words(text)} }
	ended := func(before, after string) []card.Span { return card.Dated(before, t.EndedAt, zone, after) }
	switch {
	case t.State == task.Finished:
		return ended("Finished ", ".")
	case t.State == task.Cancelled && t.StoppedBy != "":
		return append(card.Quote("Stopped by ", t.StoppedBy, ". "), ended("It ended ", ".")...)
	case t.AgentRemoved:
		return ended("Cancelled ", ": its agent was removed.")
	case t.State == task.Cancelled:
		return ended("Cancelled by its agent, ", ".")
	case t.State == task.Cancelling:
		return card.Quote("Stopped by ", t.StoppedBy,
			". It can ask for nothing more, but its agent has yet to confirm.")
	case t.Silent():
		return card.Dated("Its agent has not been heard from since ", t.SilentSince, zone, ".")
	case t.State == task.Sealed:
		return say("It takes no more messages.")
	case t.ParentID != "":
		return say("It is steered through its parent.")
	default:
		return say("Reply to steer it.")
	}
}

// taskCards is the Subject of tasks.
type taskCards struct{}

func (taskCards) Kind() string { return task.Kind }

func (taskCards) TaskOf(_ *store.Tx, id string) (string, error) { return id, nil }

func (taskCards) Render(tx *store.Tx, id string, room directory.Room) (view mediation.View, err error) {
	t, err := task.Load(tx, id)
	if err != nil || !t.Audience.Reaches(room) {
		return mediation.Unavailable(id), err
	}
	// A task that ends before its card goes out still has its result to show.
	view.Live = !t.Ended() || tx.Now().Sub(t.EndedAt) < deliveryWindow
	view.Silent = t.Quiet
	if t.Thread {
		view.Thread = t.Title
	}
	view.Card, err = Card(tx, t, room.Person.Location())
	return view, err
}

func (taskCards) Press(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	if a.Verb != verbStop && a.Verb != "" {
		return mediation.Result{}, errNoSuchButton
	}
	t, err := task.Admitted(tx, a.Person, a.Room, a.Subject)
	if err != nil || a.Verb == "" {
		return mediation.Result{Say: statusLine(t, a.Person.Location())}, err
	}
	return stopFor(tx, a, t)
}

// stopFor stops a task for a person who is entitled to, and tells them how it stands.
func stopFor(tx *store.Tx, a mediation.Action, t task.Task) (result mediation.Result, err error) {
	if a.Room.Project != "" && a.Room.Project != t.Room {
		return mediation.Refuse("Nothing was stopped: " + roomMismatch.Explain() + "."), nil
	}
	result.Refused = t.Ended()
	if !result.Refused {
		t, err = stop(tx, t, a.Person.Actor(a.Via))
	}
	result.Say = []card.Span{excerpt(t.Title), card.Words(": ")}
	result.Say = append(result.Say, statusLine(t, a.Person.Location())...)
	return result, err
}

func (taskCards) Reply(*store.Tx, mediation.Action) (mediation.Result, error) {
	return mediation.Result{Steers: true}, nil
}

func (taskCards) Offer(tx *store.Tx, room directory.Room) error {
	live, err := task.Live(tx, room.Person, room, maxOffered)
	for i := len(live) - 1; err == nil && i >= 0; i-- {
		t := live[i]
		if t.Audience.Reaches(room) {
			err = mediation.Show(tx, t.ID, t.AgentID, mediation.Normal, room)
		}
	}
	return err
}
