package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

func (s *service) addTasks() {
	post := func(action, id, summary string, body bodyRule) route {
		return route{method: http.MethodPost, path: "/v1/tasks/{id}/" + action, id: id, summary: summary, token: agentToken, body: body}
	}
	add(s, route{
		method: http.MethodPost, path: "/v1/tasks", id: "start-task", summary: "Start a task",
		token: agentToken, body: jsonBody, status: http.StatusCreated,
	}, s.startTask)
	add(s, route{method: http.MethodGet, path: "/v1/tasks", id: "list-tasks", summary: "List tasks, newest first", token: anyToken}, s.listTasks)
	add(s, route{method: http.MethodGet, path: "/v1/tasks/{id}", id: "get-task", summary: "Read a task", token: anyToken}, s.getTask)
	add(s, post("updates", "update-task", "Report progress", jsonBody), s.updateTask)
	add(s, post("seal", "seal-task", "Take no more messages", jsonBody), s.sealTask)
	add(s, post("reopen", "reopen-task", "Take messages again", noBody), s.reopenTask)
	add(s, post("finish", "finish-task", "End a task", optionalBody), s.finishTask)
	cancel := post("cancel", "cancel-task", "Stop a task", noBody)
	cancel.token = anyToken
	add(s, cancel, s.cancelTask)
}

func wireTask(tx *store.Tx, t task.Task) (client.Task, error) {
	away, err := t.Away(tx)
	return client.Task{
		ID: t.ID, State: client.TaskState(t.State), Generation: t.Generation, Silent: t.Silent(), Away: away, Agent: t.AgentName, Title: t.Title,
		ParentID: t.ParentID, Room: t.Room, Mode: t.Mode, Latest: t.Latest, CreatedAt: t.CreatedAt, EndedAt: t.EndedAt,
	}, err
}

type taskCall func(*store.Tx, directory.Caller) (task.Task, error)

// reply makes the call, and replies with the task as it is then.
func (call taskCall) reply(tx *store.Tx, who directory.Caller) (*reply[client.Task], error) {
	t, err := call(tx, who)
	if err != nil {
		return nil, err
	}
	out, err := wireTask(tx, t)
	return &reply[client.Task]{Body: out}, err
}

func (s *service) changeTask(ctx context.Context, change taskCall) (*reply[client.Task], error) {
	return as(ctx, s.DB.Write, change.reply)
}

func (s *service) startTask(ctx context.Context, in *createInput[client.NewTask]) (*creation[client.Task], error) {
	b := in.Body
	spec := task.Spec{
		Title: b.Title, ParentID: b.ParentID, Room: b.Room, Mode: b.Mode, Manner: task.Manner{Quiet: b.Quiet, Thread: b.Thread, Renewable: b.Renewable},
	}
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*creation[client.Task], error) {
		t, created, err := task.Start(tx, *who.Agent, spec, in.Key)
		if err != nil {
			return nil, err
		}
		out, err := wireTask(tx, t)
		return createdIf(created, out), err
	})
}

type listTasksInput struct {
	State  string `query:"state" enum:"active,sealed,cancelling,finished,cancelled"`
	Cursor string `query:"cursor" doc:"The value of next from the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (s *service) listTasks(ctx context.Context, in *listTasksInput) (*reply[client.Page[client.Task]], error) {
	return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.Page[client.Task]], error) {
		tasks, next, err := task.List(tx, who, task.State(in.State), in.Cursor, in.Limit)
		list := page(tasks, next, func(t task.Task) client.Task {
			out, wireErr := wireTask(tx, t)
			err = cmp.Or(err, wireErr)
			return out
		})
		return list, err
	})
}

func (s *service) getTask(ctx context.Context, in *idInput) (*reply[client.Task], error) {
	get := taskCall(func(tx *store.Tx, who directory.Caller) (task.Task, error) { return task.Get(tx, who, in.ID) })
	return as(ctx, s.DB.Read, get.reply)
}

// bodyInput is a body for the thing that the path names.
type bodyInput[T any] struct {
	ID   string `path:"id"`
	Body T
}

// keyedInput is a bodyInput that makes something.
type keyedInput[T any] struct {
	ID   string `path:"id"`
	Key  string `header:"Idempotency-Key" doc:"Up to 240 characters. A repeat makes nothing more."`
	Body T
}

func (s *service) updateTask(ctx context.Context, in *keyedInput[client.NewUpdate]) (*reply[client.Task], error) {
	report, err := steering.NewReport("text", in.Body.Text, in.Body.Post)
	switch {
	case err != nil:
		return nil, err
	case in.Body.Quiet && in.Body.Post:
		return nil, fault.Invalid("quiet", "does not go with post")
	case in.Body.Quiet:
		report = report.Quietly()
	}
	return s.changeTask(ctx, func(tx *store.Tx, who directory.Caller) (task.Task, error) {
		return steering.Tell(tx, *who.Agent, in.ID, report.Titled(in.Body.Title), in.Key)
	})
}

func (s *service) sealTask(ctx context.Context, in *bodyInput[client.Seal]) (*reply[client.Task], error) {
	return s.changeTask(ctx, func(tx *store.Tx, who directory.Caller) (task.Task, error) {
		return steering.Seal(tx, *who.Agent, in.ID, in.Body.Generation)
	})
}

func (s *service) reopenTask(ctx context.Context, in *idInput) (*reply[client.Task], error) {
	return s.changeTask(ctx, func(tx *store.Tx, who directory.Caller) (task.Task, error) {
		return steering.Reopen(tx, *who.Agent, in.ID)
	})
}

func (s *service) finishTask(ctx context.Context, in *bodyInput[client.Finish]) (_ *reply[client.Task], err error) {
	var summary steering.Report
	if in.Body.Summary != "" {
		if summary, err = steering.NewReport("summary", in.Body.Summary, false); err != nil {
			return nil, err
		}
	}
	return s.changeTask(ctx, func(tx *store.Tx, who directory.Caller) (task.Task, error) {
		if err := s.checkSummary(tx, *who.Agent, in.ID, in.Body.Summary); err != nil {
			return task.Task{}, err
		}
		return steering.Finish(tx, *who.Agent, in.ID, summary, in.Body.Force)
	})
}

func (s *service) cancelTask(ctx context.Context, in *idInput) (*reply[client.Task], error) {
	return s.changeTask(ctx, func(tx *store.Tx, who directory.Caller) (task.Task, error) { return steering.Cancel(tx, who, in.ID) })
}
