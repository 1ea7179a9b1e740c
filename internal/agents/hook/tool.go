package hook

import (
	"context"
	"errors"
	"fmt"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

// maxReason bounds a reason that quotes the host.
const maxReason = 140

func (c *call) beforeTool(ctx context.Context) error {
	if c.kind == coding.Patch {
		_ = c.notePatch() // without the note, the patch is always asked about
	}
	c.forgetDenied()
	shortCtx, cancel := c.withTimeout(ctx)
	defer cancel()
	box, err := c.mailbox(shortCtx)
	if err != nil {
		return err
	}
	if agents.Stopped(box.State) {
		return c.halt(shortCtx)
	}
	g := c.guard()
	switch {
	case g.holds():
		return c.ask(ctx, g)
	case c.Agent.Tools[c.Tool].Kind == coding.Question && box.Away:
		return c.askQuestions(ctx)
	case c.Agent.Hooks.InformsBeforeTool:
		return c.deliver(shortCtx, box, coding.Inform)
	default:
		return nil
	}
}

func (c *call) afterTool(ctx context.Context) error {
	reportErr := c.report(ctx)
	box, err := c.mailbox(ctx)
	switch {
	case err != nil:
	case agents.Stopped(box.State):
		err = c.halt(ctx)
	case c.Agent.Hooks.NeverAsks && c.Agent.Tools[c.Tool].Kind == coding.Shell:
		err = errors.Join(c.deliver(ctx, box, coding.Inform), c.showCommand(ctx))
	default:
		err = c.deliver(ctx, box, coding.Inform)
	}
	return errors.Join(reportErr, err)
}

// report puts the outcome on the call's card or, if it was answered at the desk, withdraws that.
// No hook hears the answer at the desk, so only now can a person be told that their denial stopped nothing.
func (c *call) report(ctx context.Context) error {
	a, found := c.takeNote()
	if !found {
		return nil
	}
	if a.Edited != nil && !a.denied() && !c.isEditOf(a) {
		return c.reportUnedited(ctx, a)
	}
	outcome := agents.Shorten(c.Agent.Hooks.Outcome(c.Payload))
	if outcome.State != client.RunRunning {
		outcome.ClaimID, outcome.Reason = a.Claim, agents.OneLine(outcome.Reason, maxReason)
		if _, err := c.link.Report(ctx, a.Request, outcome); err == nil {
			return nil
		}
	}
	// A card whose approval was claimed stays as it is.
	if err := c.link.Withdraw(ctx, a.Request); err != nil {
		return err
	}
	r, err := c.link.Get(ctx, a.Request)
	if err != nil || r.State != client.Denied {
		return err
	}
	text := "The denial of “" + r.Title + "” came too late. The call had been allowed at the desk, and it ran."
	_, err = c.link.UpdateTask(ctx, c.task, client.NewUpdate{Text: text, Post: true}, "")
	return errors.Join(err, c.retellDenial(ctx, r.ID))
}

// showCommand puts an outcome on the task's card, for a host whose calls have no cards of their own.
func (c *call) showCommand(ctx context.Context) error {
	text := "Ran"
	switch outcome := c.Agent.Hooks.Outcome(c.Payload); {
	case outcome.ExitCode != nil:
		text = fmt.Sprintf("Exit status %d from", *outcome.ExitCode)
	case outcome.State == client.RunRunning:
		text = "Started in the background"
	case outcome.Reason != "" || outcome.Signal != "":
		text = "Did not finish"
	case outcome.State == client.RunFailed:
		text = "Could not run"
	}
	text += ": " + oneLine(c.member("command"))
	_, err := c.link.UpdateTask(ctx, c.task, client.NewUpdate{Text: text, Quiet: true}, "")
	return err
}

func oneLine(text string) string { return agents.OneLine(text, 80) }
