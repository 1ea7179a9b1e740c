package api

import (
	"context"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

func wireTask(tx *store.Tx, t task.Task) (client.Task, error) {
	away, err := t.Away(tx)
	return client.Task{
		ID: t.ID, State: client.TaskState(t.State), Generation: t.Generation, Silent: t.Silent(), Away: away,
		Agent: t.AgentName, Title: t.Title,
		ParentID: t.ParentID, Room: t.Room, Mode: t.Mode, Latest: t.Latest, CreatedAt: t.CreatedAt, EndedAt: t.EndedAt,
	}, err
}

func (s *service) startTask(ctx context.Context, in *createInput[client.NewTask]) (*creation[client.Task], error) {
	b := in.Body
	spec := task.Spec{
		Title: b.Title, ParentID: b.ParentID, Room: b.Room, Mode: b.Mode,
		ChatOptions: task.ChatOptions{Quiet: b.Quiet, Thread: b.Thread, Renewable: b.Renewable},
	}
	return createAs(ctx, s.DB, wireTask, func(tx *store.Tx, who directory.Caller) (task.Task, bool, error) {
		return task.Start(tx, *who.Agent, spec, in.Key)
	})
}

type listTasksInput struct {
	State string `query:"state" enum:"active,sealed,cancelling,finished,cancelled"`
	Paging
}

func listTasks(tx *store.Tx, who directory.Caller, in *listTasksInput) (client.Page[client.Task], error) {
	return pageWithWire(tx, wireTask)(task.List(tx, who, task.State(in.State), in.Cursor, in.Limit))
}

func getTask(tx *store.Tx, who directory.Caller, in *idInput) (client.Task, error) {
	return withWire(tx, wireTask)(task.Get(tx, who, in.ID))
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

func (s *service) updateTask(ctx context.Context, in *keyedInput[client.NewUpdate]) (client.Task, error) {
	update, err := steering.NewUpdateDraft("text", in.Body.Text)
	if err != nil {
		return client.Task{}, err
	}
	if in.Body.Quiet && in.Body.Post {
		return client.Task{}, fault.Invalid("quiet", "does not go with post")
	}
	update.Title, update.Post, update.Quiet = in.Body.Title, in.Body.Post, in.Body.Quiet
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (client.Task, error) {
		return withWire(tx, wireTask)(steering.AddUpdate(tx, *who.Agent, in.ID, update, in.Key))
	})
}

func sealTask(tx *store.Tx, who directory.Caller, in *bodyInput[client.Seal]) (client.Task, error) {
	return withWire(tx, wireTask)(steering.Seal(tx, *who.Agent, in.ID, in.Body.Generation))
}

func reopenTask(tx *store.Tx, who directory.Caller, in *idInput) (client.Task, error) {
	return withWire(tx, wireTask)(steering.Reopen(tx, *who.Agent, in.ID))
}

func (s *service) finishTask(ctx context.Context, in *bodyInput[client.Finish]) (_ client.Task, err error) {
	var summary steering.UpdateDraft
	if in.Body.Summary != "" {
		if summary, err = steering.NewUpdateDraft("summary", in.Body.Summary); err != nil {
			return client.Task{}, err
		}
	}
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (client.Task, error) {
		if err := s.checkSummary(tx, *who.Agent, in.ID, in.Body.Summary); err != nil {
			return client.Task{}, err
		}
		return withWire(tx, wireTask)(steering.Finish(tx, *who.Agent, in.ID, summary, in.Body.Force))
	})
}

func cancelTask(tx *store.Tx, who directory.Caller, in *idInput) (client.Task, error) {
	return withWire(tx, wireTask)(steering.Cancel(tx, who, in.ID))
}
