package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

var errStopped = errors.New("your user has stopped this task; nothing is approved, so stop working and end your turn")

// task returns the task that the call belongs to, or errStopped.
func (c call) task(ctx context.Context) (string, error) {
	if c.Task != "" {
		t, err := c.ReadTask(ctx, retryPolicy, c.Task)
		if err == nil && agents.Stopped(t.State) {
			err = errStopped
		}
		return c.Task, err
	}
	if id := c.TaskOf(c.conversation); c.conversation != "" && id != "" {
		// A host may go on naming a conversation that has ended.
		switch t, err := c.ReadTask(ctx, retryPolicy, id); {
		case client.RefusalCode(err) == client.CodeNotFound:
		case err != nil:
			return "", err
		case t.State == client.TaskCancelling:
			return "", errStopped
		case t.EndedAt.IsZero():
			return id, nil
		}
	}
	return c.own.ensure(ctx, c.Link, c.Dir)
}

// ownTask stands for a client that has no other task. It starts at the first call that needs it.
type ownTask struct {
	mu   sync.Mutex
	link agents.Link
	// key outlives a failed start, whose task may exist all the same.
	key string
	id  string
}

func (o *ownTask) ensure(ctx context.Context, link agents.Link, dir string) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.link = link
	if o.id != "" {
		switch t, err := link.ReadTask(ctx, retryPolicy, o.id); {
		case err != nil && client.RefusalCode(err) != client.CodeNotFound:
			return "", err
		case agents.Stopped(t.State):
			// The client outlives the work that was stopped, so its next call starts afresh.
			return "", errors.Join(errStopped, o.end(ctx))
		case err == nil && t.EndedAt.IsZero():
			return o.id, nil
		}
		o.id, o.key = "", ""
	}
	if o.key == "" {
		o.key = rand.Text()
	}
	// Seen through even if the call is cancelled, or nobody would finish the task.
	t, err := agents.Retry(context.WithoutCancel(ctx), retryPolicy, func(ctx context.Context) (client.Task, error) {
		return link.StartTask(ctx, client.NewTask{Title: agents.Title(dir, ""), Quiet: true, Thread: true}, o.key)
	})
	o.id = t.ID
	return t.ID, err
}

// confirmStop ends the task if it is this one, once the model is being told of the Stop.
func (o *ownTask) confirmStop(ctx context.Context, id string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.id != id {
		return nil
	}
	return o.end(ctx)
}

// finish also withdraws the task's requests, whose answers nobody would hear.
func (o *ownTask) finish(ctx context.Context, asked *ledger) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, id := range asked.openIn(o.id) {
		_, _ = o.link.Cancel(ctx, id) // it may be settled, and otherwise expires
	}
	return o.end(ctx)
}

// end needs mu to be held.
func (o *ownTask) end(ctx context.Context) error {
	if o.id == "" {
		return nil
	}
	_, err := agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Task, error) {
		return o.link.FinishTask(ctx, o.id, client.Finish{Force: true})
	})
	if err != nil {
		return fmt.Errorf("finish the task %s: %w", o.id, err)
	}
	o.id, o.key = "", ""
	return nil
}
