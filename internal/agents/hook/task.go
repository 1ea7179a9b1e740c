package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

const (
	lockFile  = "hook.lock"
	lockRetry = 5 * time.Millisecond

	haltText = "Your user pressed Stop in chat. Stop now: call no more tools, and end your turn."
)

// locked keeps the conversation's other hooks out while fn runs.
func (c *call) locked(ctx context.Context, fn func() error) error {
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(c.folder, lockFile))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("wait for another hook of this conversation: %w", err)
	}
	defer lock.Close()
	return fn()
}

// renewTask gives the conversation a new task, unless another hook has just done so.
func (c *call) renewTask(ctx context.Context) error {
	return c.locked(ctx, func() error {
		if current := c.link.TaskOf(c.Session); current != c.task && current != "" {
			c.task = current
			return nil
		}
		t, err := c.link.StartTask(ctx, client.NewTask{Title: agents.Title(c.Dir, c.Prompt), Quiet: true, Thread: true}, "")
		if err != nil {
			return err
		}
		c.task = t.ID
		return c.link.SetTask(c.Session, t.ID)
	})
}

// mailbox reads the conversation's mailbox. If it has no task, or only a finished one, it gets a new one.
func (c *call) mailbox(ctx context.Context) (client.Mailbox, error) {
	if c.task != "" {
		box, err := c.link.Mailbox(ctx, c.task, 0)
		if box.State != client.TaskFinished && client.RefusalCode(err) != "not_found" {
			return box, err
		}
	}
	if err := c.renewTask(ctx); err != nil {
		return client.Mailbox{}, err
	}
	return c.link.Mailbox(ctx, c.task, 0)
}

// halt stops the agent. The conversation keeps its cancelled task, so that every hook halts until the next prompt.
func (c *call) halt(ctx context.Context) error {
	if err := c.say(answer{verdict: halt, text: haltText}); err != nil {
		return err
	}
	return c.finish(ctx)
}

func (c *call) finish(ctx context.Context) error {
	_, err := c.link.EndTask(ctx, c.task, "")
	return err
}

func (c *call) endSession(ctx context.Context) error {
	if c.task == "" {
		return nil
	}
	ctx, cancel := c.brief(ctx)
	defer cancel()
	return errors.Join(c.withdraw(ctx, func(asked) bool { return true }), c.finish(ctx))
}
