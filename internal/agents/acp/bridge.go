// Package acp drives an agent that speaks the Agent Client Protocol from a task's
// mailbox, and turns its permission requests into cards.
//
// A message is given to the agent at most once. The agent is allowed a call only
// once, and only after the claim on that call's approval has won.
package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

// gatewayTimeout is how long a bridge that is starting or ending waits for a gateway that is away.
const gatewayTimeout = 30 * time.Second

// Options say which agent to run, and how.
type Options struct {
	Link agents.Link
	// Name is what the person calls the agent.
	Name      string
	Argv, Env []string
	Dir       string
	// Places are what the agent is kept from.
	Places protect.Places
	// Prompt, Room and Title may be empty.
	Prompt, Room, Title string
	// Fresh leaves the last conversation in this folder unresumed.
	Fresh   bool
	Version string
	// CancelTimeout is how long a cancelled turn may go on before the agent is restarted. Zero means 30 seconds.
	CancelTimeout time.Duration
	// Stderr gets the agent's own, and the bridge's notes. It must be safe for concurrent use.
	Stderr io.Writer

	// slot names the conversation to the agent, which is started before it has a session or a task.
	slot string
}

// bridge belongs to the goroutine that called Run.
type bridge struct {
	Options
	state   *state
	outbox  *outbox
	session *session
	agent   *process
	// turn is nil between turns.
	turn <-chan turnEnd
}

// Run drives the agent until ctx ends, which is no error, or until the agent does, which is an *ExitError.
func Run(ctx context.Context, o Options) error {
	state, err := lockState(o)
	if err != nil {
		return err
	}
	defer state.lock.Close()
	o.slot = "run-" + agents.Fingerprint(state.file)[:16]
	b := &bridge{Options: o, state: state, outbox: newOutbox(ctx, o)}
	defer b.outbox.close()
	b.session = &session{Options: o, outbox: b.outbox}
	if b.agent, err = launch(ctx, o, b.session); err == nil {
		if err = b.open(ctx); err == nil {
			err = b.converse(ctx)
		}
		err = b.leave(ctx, err)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (o Options) note(format string, args ...any) {
	_, _ = fmt.Fprintln(o.Stderr, "gateway:", card.RevealLine(mask.Text(fmt.Sprintf(format, args...))))
}

// open takes up the last conversation in this folder, or starts one.
func (b *bridge) open(ctx context.Context) error {
	last, err := b.lastTask(ctx)
	if err != nil {
		return err
	}
	cutOff := last.ID != "" && last.EndedAt.IsZero()
	// The same prompt for a conversation that was cut off is a supervisor's restart, not new work.
	fresh := b.Fresh || b.Prompt != "" && (!cutOff || b.state.Prompt != agents.Fingerprint(b.Prompt))
	if fresh || b.state.Title == "" {
		b.state.saved = saved{Task: b.state.Task, Prompt: agents.Fingerprint(b.Prompt), Next: b.Prompt}
		b.setTitle(b.Prompt)
	} else if b.Title != "" {
		b.setTitle("")
	}
	greeting, err := b.openSession(ctx)
	if err != nil {
		return err
	}
	if cutOff && !fresh { // if it was stopped meanwhile, its mailbox will say so
		greeting = "The agent was restarted, which ended anything that it was doing. " + greeting
		return b.adopt(last.ID, client.NewUpdate{Text: greeting, Post: true})
	}
	ctx, cancel := context.WithTimeout(ctx, gatewayTimeout)
	defer cancel()
	if last.ID != "" {
		if err := b.finishTask(ctx, ""); err != nil {
			return err
		}
	}
	return b.startTask(ctx, greeting)
}

func (b *bridge) setTitle(prompt string) {
	b.state.Title, b.state.Untitled = b.Title, b.Title == "" && prompt == ""
	if b.Title == "" {
		b.state.Title = agents.Title(b.Dir, prompt)
	}
}

func (b *bridge) lastTask(ctx context.Context) (client.Task, error) {
	if b.state.Task == "" {
		return client.Task{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, gatewayTimeout)
	defer cancel()
	last, err := b.Link.ReadTask(ctx, agents.Forever, b.state.Task)
	if client.RefusalCode(err) == client.CodeNotFound {
		return client.Task{}, nil
	}
	return last, err
}

// openSession resumes the saved session if there is one and the agent can, and says which it did.
func (b *bridge) openSession(ctx context.Context) (greeting string, err error) {
	greeting = "Ready. Reply to give it work."
	if b.state.Session != "" {
		err := b.agent.resume(ctx, b.state.Session, b.Dir)
		if err == nil {
			b.session.setID(b.state.Session)
			return "Reply to go on with the conversation, or send /new.", nil
		}
		if ctx.Err() != nil {
			return "", err
		}
		b.note("the last conversation is not resumed: %v", err)
		greeting = "It cannot take up the last conversation, so a reply starts a new one."
	}
	id, err := b.agent.newSession(ctx, b.Dir)
	if err != nil {
		return "", err
	}
	b.state.Session = id
	b.session.setID(id)
	return greeting, nil
}

func (b *bridge) startTask(ctx context.Context, greeting string) error {
	spec, key := client.NewTask{Title: b.state.Title, Room: b.Room, Thread: true, Renewable: true}, rand.Text()
	task, err := agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Task, error) {
		return b.Link.StartTask(ctx, spec, key)
	})
	if err != nil {
		return fmt.Errorf("start a task: %w", err)
	}
	b.state.Given = nil
	return b.adopt(task.ID, client.NewUpdate{Text: greeting, Quiet: true})
}

// adopt makes the task the one that the session's words and requests go to.
func (b *bridge) adopt(taskID string, greeting client.NewUpdate) error {
	b.state.Task = taskID
	b.session.setTask(taskID)
	err := errors.Join(b.state.save(), b.Link.SetTask(string(b.state.Session), taskID), b.Link.SetTask(b.slot, taskID))
	if err != nil {
		return err
	}
	if b.state.Next == "" {
		b.outbox.update(taskID, greeting)
	}
	b.note("%s is running as the task %s. Talk to it in your chat or inbox.", b.Name, taskID)
	return nil
}

// finishTask ends the task once all that was said under it has been sent.
func (b *bridge) finishTask(ctx context.Context, summary string) error {
	b.session.flush()
	b.outbox.drain(ctx)
	_, err := agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Task, error) {
		return b.Link.EndTask(ctx, b.state.Task, summary)
	})
	if err != nil {
		return fmt.Errorf("finish the task: %w", err)
	}
	b.session.setTask("")
	return nil
}

// leave ends the agent and its task, and returns why that came about.
func (b *bridge) leave(ctx context.Context, cause error) error {
	interrupted := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gatewayTimeout)
	defer cancel()
	if b.turn != nil {
		b.agent.cancel(b.state.Session)
	}
	b.session.stopAsking()
	exit := b.agent.stop()
	if errors.Is(cause, errGone) {
		cause = exit
	}
	taskID := b.session.task()
	if taskID == "" {
		return cause
	}
	summary := "Ended from its terminal."
	if !interrupted {
		summary = ""
		b.session.flush()
		b.outbox.post(taskID, fmt.Sprintf("⚠️ The conversation has ended: %v.", cause))
	}
	// What the agent got must not be called unread.
	if err := errors.Join(b.acknowledge(ctx, b.state.Given), b.finishTask(ctx, summary)); err != nil {
		b.note("%v", err)
	}
	return cause
}
