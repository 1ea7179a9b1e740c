package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

const (
	lockFile  = "hook.lock"
	lockRetry = 5 * time.Millisecond

	// stoppedFile names the task whose Stop was heard last.
	stoppedFile = "stopped"

	haltText = "Your user pressed Stop in chat. Stop now: call no more tools, and end your turn."
)

// locked keeps the conversation's other hooks out while fn runs.
func (c *call) locked(ctx context.Context, fn func() error) error {
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return err
	}
	lock := flock.New(c.file(lockFile))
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
		spec := client.NewTask{Title: agents.Title(c.Dir, c.Prompt), Quiet: true, Thread: true}
		t, err := c.link.StartTask(ctx, spec, "")
		if err != nil {
			return err
		}
		c.task = t.ID
		return c.link.SetTask(c.Session, t.ID)
	})
}

// mailbox reads the conversation's mailbox. If it has no task, or only a finished one, it gets a new one.
func (c *call) mailbox(ctx context.Context) (client.Mailbox, error) {
	if c.bridged { // the messages and the task are the bridge's
		return client.Mailbox{}, c.fetchRules(ctx)
	}
	if c.task != "" {
		box, err := c.readMailbox(ctx)
		if box.State != client.TaskFinished && client.RefusalCode(err) != client.CodeNotFound {
			return box, err
		}
		if c.stopped() { // a Stop outlasts the gateway's record of it
			return client.Mailbox{State: client.TaskCancelled}, nil
		}
	}
	if err := c.renewTask(ctx); err != nil {
		return client.Mailbox{}, err
	}
	return c.readMailbox(ctx)
}

// readMailbox also takes up the agent's rules, which come along if they have changed.
func (c *call) readMailbox(ctx context.Context) (client.Mailbox, error) {
	box, err := c.link.MailboxWithRules(ctx, c.task, c.rules.Version)
	if client.RefusalCode(err) == client.CodeInvalidParams {
		// The gateway has not been upgraded or restarted yet, and Stop must hold meanwhile.
		return c.link.Mailbox(ctx, c.task, 0)
	}
	if box.Rules != nil {
		c.takeRules(*box.Rules)
	}
	return box, err
}

// stopped reports whether a hook has heard that the conversation's present task was stopped.
func (c *call) stopped() bool {
	return c.task != "" && load(c.file(stoppedFile)) == c.task
}

func (c *call) noteStop() error {
	if c.stopped() {
		return nil
	}
	return save(c.file(stoppedFile), c.task)
}

// halt stops the agent. The conversation keeps its cancelled task,
// so that every hook halts until a person's next prompt.
func (c *call) halt(ctx context.Context) error {
	noteErr := c.noteStop()
	if err := c.respond(coding.Answer{Verdict: coding.Halt, Text: haltText}); err != nil {
		return err
	}
	return errors.Join(noteErr, c.finish(ctx))
}

func (c *call) finish(ctx context.Context) error {
	_, err := c.link.EndTask(ctx, c.task, "")
	return err
}

func (c *call) endSession(ctx context.Context) error {
	if c.task == "" {
		return nil
	}
	return errors.Join(c.withdraw(ctx, func(asked) bool { return true }), c.finish(ctx))
}
