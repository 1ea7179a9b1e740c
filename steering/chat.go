package steering

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/keyboard"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// maxListed is as many tasks as a picker's buttons can hold on every platform.
const maxListed = 8

const blockedText = "⚠️ The agent is waiting for the answer to a question, and reads your message only after that. " +
	"To answer in your own words, tap Other or Answer on the question's card."

const applauseText = "In a shared chat a +1 or an emoji is taken for talk among colleagues, so it was not passed on. " +
	"To steer the task, use words."

// applause matches a text of nothing but +1 and emoji.
var applause = regexp.MustCompile(`^(?:\+1|[\p{So}\p{Sk}\s!])+$`)

var _ mediation.Listener = (*Service)(nil)

func senderOf(a mediation.Action) sender {
	return sender{person: &a.Person, room: a.Room, actor: a.Person.Actor(a.Via)}
}

// HandleText implements mediation.Listener.
func (s *Service) HandleText(tx *store.Tx, a mediation.Action, taskID string) (mediation.Result, error) {
	textOnly := len(a.Files)+len(a.Quotes)+len(a.LeftOut) == 0
	if a.Overheard && textOnly && applause.MatchString(keyboard.Plain(a.Text)) {
		return mediation.Refuse(applauseText), nil
	}
	from := senderOf(a)
	m := messageOf(tx, a)
	if taskID == "" {
		live, err := task.Live(tx, a.Person, a.Room, maxListed+1)
		switch {
		case err != nil:
			return mediation.Result{}, err
		case len(live) == 0:
			return mediation.Refuse("No task is running here, so your message was not passed on. " +
				"Only a card's buttons decide; typed text never does."), nil
		case len(live) > 1 && m.whyInvalid() == "":
			return offer(tx, a, m, live)
		default:
			taskID = live[0].ID
		}
	}
	if err := s.route(tx, from, &m, taskID); err != nil {
		return mediation.Result{}, err
	}
	// A receipt's card would refuse the sender in front of their colleagues.
	if a.Room.ID == "" || a.Overheard && !m.accepted() {
		return sayReceipt(tx, m, a)
	}
	if err := a.Answer(tx, m.ID); err != nil {
		return mediation.Result{}, err
	}
	return warnIfBlocked(tx, m, a)
}

// messageOf returns what a person has sent, for no task yet.
func messageOf(tx *store.Tx, a mediation.Action) Message {
	m := senderOf(a).newMessage(tx, a.Text)
	m.Posted, m.Incoming, m.Quotes, m.LeftOut = a.Posted, a.Files, a.Quotes, a.LeftOut
	return m
}

// warnIfBlocked tells a sender whose agent reads nothing until a question is answered.
func warnIfBlocked(tx *store.Tx, m Message, a mediation.Action) (mediation.Result, error) {
	result := mediation.Result{Kept: m.ID, Hint: true}
	if m.Status != Queued {
		return result, nil
	}
	blocked, err := consent.AwaitsAnswer(tx, m.TaskID, a.Person, a.Room)
	if blocked {
		result.Say = mediation.Say(blockedText).Say
	}
	return result, err
}

// sayReceipt gives a receipt as text, where there is no card for it.
func sayReceipt(tx *store.Tx, m Message, a mediation.Action) (mediation.Result, error) {
	r, err := receiptOf(tx, m)
	result := mediation.Result{Say: r.Words(a.Person.Location())[0].Spans, Refused: !m.accepted()}
	for _, line := range m.leftOut() {
		result.Say = slices.Concat(result.Say, []card.Span{card.Words(" ")}, line.Spans)
	}
	return result, err
}

// Commands implements mediation.Listener.
func (*Service) Commands() []mediation.Command {
	return []mediation.Command{
		{Name: "tasks", Help: "List the running tasks"},
		{Name: "stop", Help: "Stop the task that you reply to, or pick one", AboutTask: true},
		{Name: "new", Help: "Start a fresh conversation with an agent that is run from chat", AboutTask: true},
		{Name: "away", Help: "Say that you have left your desk"},
		{Name: "back", Help: "Say that you are back at your desk"},
	}
}

// Command implements mediation.Listener.
func (s *Service) Command(tx *store.Tx, name string, a mediation.Action, taskID string) (mediation.Result, error) {
	switch name {
	case "away", "back":
		return presenceCommand(tx, a, name == "away")
	case "new":
		return s.renew(tx, a, taskID)
	}
	if name == "stop" && ids.Kind(a.Text) == task.Kind {
		taskID, a.Text = a.Text, ""
	}
	if name == "stop" && taskID != "" {
		t, err := task.Admitted(tx, a.Person, a.Room, taskID)
		if err != nil {
			return mediation.Result{}, err
		}
		return stopFor(tx, a, t)
	}
	live, err := task.Live(tx, a.Person, a.Room, maxListed+1)
	switch {
	case err != nil:
		return mediation.Result{}, err
	case len(live) == 0:
		return mediation.Say("No task is running here."), nil
	case name == "tasks":
		return fittedList(live), nil
	case len(live) == 1 && a.Text == "":
		return stopFor(tx, a, live[0])
	}
	// Words after the command may mean another task than the only one, so those are asked about too.
	m := senderOf(a).newMessage(tx, "")
	m.Stop = true
	return offer(tx, a, m, live)
}

// renew passes "/new" on as a message, to a task whose agent knows what that means.
func (s *Service) renew(tx *store.Tx, a mediation.Action, taskID string) (mediation.Result, error) {
	live, err := task.Live(tx, a.Person, a.Room, maxWoken)
	live = slices.DeleteFunc(live, func(t task.Task) bool { return !t.Renewable || taskID != "" && t.ID != taskID })
	a.Text = strings.TrimSpace("/new " + a.Text)
	switch {
	case err != nil:
		return mediation.Result{}, err
	case len(live) == 0:
		return mediation.Refuse(
			"Nothing was started. That command is for an agent that is running under \"gateway run\"."), nil
	case len(live) > 1:
		return offer(tx, a, messageOf(tx, a), live[:min(len(live), maxListed)])
	}
	return s.HandleText(tx, a, live[0].ID)
}
