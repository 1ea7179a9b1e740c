package inbox

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/steering"
)

// steerVerb fills the place of a verb in the reply box's data. A task takes any reply as a message.
const steerVerb mediation.Verb = "steer"

func taskPath(id string) string { return "/tasks/" + id }

type taskLink struct{ Page, Label string }

// linkTo returns nil unless there is a task that the person may see.
func (v visit) linkTo(id, label string) (*taskLink, error) {
	_, err := task.Get(v.tx, v.caller(), id)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &taskLink{Page: taskPath(id), Label: label}, nil
}

func (v visit) taskCard(t task.Task) (cardView, error) {
	c, err := steering.Card(v.tx, t, v.zone)
	view := arrange(c)
	view.ID, view.State, view.At, view.Form = t.ID, string(t.State), v.moment(t.CreatedAt), v.form(taskPath(t.ID))
	if t.Silent() {
		view.State = "silent"
	}
	return view, err
}

func (v visit) taskRows(tasks []task.Task) (rows []cardView, err error) {
	for _, t := range tasks {
		c, err := v.taskCard(t)
		if err != nil {
			return nil, err
		}
		c.Page, c.Agent, c.Latest = taskPath(t.ID), t.AgentName, card.RevealLine(t.Latest)
		rows = append(rows, c)
	}
	return rows, nil
}

type tasksView struct {
	Running, Earlier []cardView
	Paging           paging
}

// tasksPage puts what runs first, however long ago it began. A child is on its parent's page.
func tasksPage(v visit) (page, error) {
	var running []task.Task
	for _, state := range []task.State{task.Active, task.Sealed, task.Cancelling} {
		if v.cursor() != "" {
			break
		}
		some, _, err := task.List(v.tx, v.caller(), state, "", openPageSize)
		if err != nil {
			return page{}, err
		}
		running = append(running, some...)
	}
	running = slices.DeleteFunc(running, func(t task.Task) bool { return t.ParentID != "" || t.Silent() })
	slices.SortFunc(running, func(a, b task.Task) int { return strings.Compare(b.ID, a.ID) })
	earlier, next, err := task.List(v.tx, v.caller(), "", v.cursor(), openPageSize)
	if err != nil {
		return page{}, err
	}
	earlier = slices.DeleteFunc(earlier, func(t task.Task) bool {
		return t.ParentID != "" || slices.ContainsFunc(running, func(shown task.Task) bool { return shown.ID == t.ID })
	})
	view := &tasksView{Paging: v.paging("/tasks", next)}
	view.Running, err = v.taskRows(running)
	if err == nil {
		view.Earlier, err = v.taskRows(earlier)
	}
	return page{Title: "Tasks", Tab: "tasks", Self: pageAt("/tasks", v.cursor()), Tasks: view}, err
}

type taskView struct {
	Card         cardView
	Children     []cardView
	Conversation []entry
	// Longer says that the conversation began before its first entry here.
	Longer bool
	Reply  replyView
}

type replyView struct {
	Button, Draft string
	// Closed hides the box of a task that will never take a person's message.
	Closed bool
	Form   form
}

func taskPage(v visit) (page, error) { return v.taskPage(v.http.PathValue("id")) }

func (v visit) taskPage(id string) (page, error) {
	t, err := task.Get(v.tx, v.caller(), id)
	if err != nil {
		return page{}, err
	}
	view := &taskView{}
	if view.Card, err = v.taskCard(t); err != nil {
		return page{}, err
	}
	if view.Card.Task, err = v.linkTo(t.ParentID, "Go to its parent"); err != nil {
		return page{}, err
	}
	children, err := task.Children(v.tx, t.ID, openPageSize)
	if err != nil {
		return page{}, err
	}
	if view.Children, err = v.taskRows(children); err != nil {
		return page{}, err
	}
	view.Reply = replyView{
		Button: mediation.ButtonData(steerVerb, t.ID, ""), Closed: t.ParentID != "" || t.CheckOpen() != nil,
		Form: view.Card.Form,
	}
	entries, err := v.conversation(t)
	leftOut := max(len(entries)-conversationSize, 0)
	view.Conversation, view.Longer = entries[leftOut:], leftOut > 0
	return page{Title: view.Card.Title(), Tab: "tasks", Self: taskPath(t.ID), Task: view}, err
}

// draftPage is the task's page, with a refused message back in its box.
func (v visit) draftPage(a mediation.Action) (page, error) {
	p, err := v.taskPage(a.Subject)
	if err != nil {
		return p, err
	}
	p.Task.Reply.Draft, p.Task.Reply.Closed = a.Text, false
	return p, nil
}
