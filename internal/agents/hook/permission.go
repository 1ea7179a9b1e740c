package hook

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/coding"
)

var errAtDesk = errors.New("the person is at the desk")

func (c *call) askPermission(ctx context.Context) error {
	switch {
	case c.Tool == "" || !bytes.HasPrefix(c.ToolInput, []byte("{")):
		return errors.New("the event lacks tool_name, or an object as tool_input")
	case c.kind == coding.Question:
		return nil // it needs answers, not consent
	}
	shortCtx, cancel := c.withTimeout(ctx)
	defer cancel()
	if c.task == "" && !c.bridged { // no earlier hook has heard the rules
		if _, err := c.mailbox(shortCtx); err != nil {
			return err
		}
	}
	if c.kind == coding.Patch {
		dir, known := c.patchDir()
		if known {
			c.Dir = dir
		}
		c.dirInDoubt = !known
	}
	// An earlier card for the command has not shown the address that it now wants to reach.
	if !coding.IsNetworkRequest(c.member("description")) {
		note, found := c.takeHeld()
		if found {
			return c.allowHeld(shortCtx, note)
		}
	}
	if c.bridged {
		return nil // the agent now asks the bridge
	}
	return c.ask(ctx, c.guard())
}

// allowHeld answers the host's own prompt with the approval that the call got before the tool.
func (c *call) allowHeld(ctx context.Context, note asked) error {
	box, err := c.mailbox(ctx)
	if err != nil {
		return err
	}
	if agents.Stopped(box.State) {
		return errors.Join(c.reportBlocked(ctx, note, "its task was stopped"), c.halt(ctx))
	}
	r, err := c.link.Get(ctx, note.Request)
	if err != nil {
		return err
	}
	if r.Run == nil || r.Run.State != client.RunRunning {
		return errors.New("its approval is not in force")
	}
	return c.allow(ctx, note)
}

// ask puts the call to the gateway. If the guard holds it, the card goes out at once, and
// the host's own prompt is no way round: anything but an answer is an error, which refuses the call.
func (c *call) ask(ctx context.Context, g guard) error {
	if g.refusal != "" {
		return c.deny(g.refusal)
	}
	tool := &client.Tool{Name: c.Tool, Input: c.ToolInput}
	ask := client.NewRequest{Title: c.title(), Detail: g.warning, Tool: tool, Editable: c.editable()}
	if !g.holds() {
		ask.NotifyAfter, ask.AwayOnly = c.Grace.Seconds(), c.Agent.Hooks.HidesPrompt
	}
	if c.dirInDoubt {
		ask.Detail = strings.TrimSpace(ask.Detail + " Its paths may start from another folder than the one shown.")
	}
	ask.AlwaysAsk = g.warning != "" || c.dirInDoubt || c.kind == coding.Plan || c.followsLink()
	r, err := c.create(ctx, ask)
	if err != nil {
		return c.refused(ctx, err)
	}
	note, err := c.saveNote(r.ID, rand.Text())
	if err == nil {
		r, err = c.await(ctx, r, ask.AwayOnly)
	}
	if err == nil {
		err = note.followEdit(r)
	}
	if err == nil && r.HasConsent() {
		if err = c.claim(ctx, note, tool, r.Changes); err == nil {
			news := paragraphs(c.describeApprovedEdit(r), agents.FormatNotes(r))
			return errors.Join(c.tellLater(ctx, news), c.allow(ctx, note))
		}
	}
	// Either may find that another hook has taken the note.
	if r.State == client.Denied && !note.held() && !c.Agent.Hooks.HidesPrompt {
		_ = os.Rename(note.path, note.path+deniedSuffix)
	} else {
		_ = os.Remove(note.path)
	}
	err = c.conclude(ctx, r, err)
	if err != nil || !g.holds() || c.answered {
		return err
	}
	if c.hasUnheard() {
		// Someone has said what to do, so the refusal need not.
		text := paragraphs("This needs your user's approval, and got none.", load(c.unheardPath()))
		c.forgetUnheard()
		return c.deny(c.truncate(text, r.ID))
	}
	if r.State == client.Approved {
		return errors.New("the request is approved, but the approval is void")
	}
	return fmt.Errorf("the request is %s", r.State)
}

func (c *call) title() string {
	switch files := c.files(); {
	case c.kind == coding.Plan:
		return coding.PlanTitle
	case c.kind == coding.Shell:
		return "Run " + oneLine(c.member("command")) + "?"
	case len(files) > 0:
		for i := range files {
			files[i] = filepath.Base(files[i])
		}
		return "Change " + oneLine(strings.Join(files, ", ")) + "?"
	default:
		return "Use " + oneLine(c.Tool) + "?"
	}
}

// create makes a request that lasts as long as the hook waits. It does not read the
// task first, since a grant's answer should take as few calls as it can.
func (c *call) create(ctx context.Context, ask client.NewRequest) (client.Request, error) {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	ask.Attended, ask.Origin, ask.ExpiresIn = true, agents.Origin(c.Dir), max(1, time.Until(c.until).Seconds())
	ask.TaskID = c.task
	if c.task != "" {
		r, err := c.link.Create(ctx, ask, "")
		if client.RefusalCode(err) == "" || client.RefusalCode(err) == client.CodeAtDesk {
			return r, err
		}
	}
	if _, err := c.mailbox(ctx); err != nil {
		return client.Request{}, err
	}
	ask.TaskID = c.task
	return c.link.Create(ctx, ask, "")
}

// await waits for a request or its edit to be settled and, with whileAway, only as long as the person is away.
func (c *call) await(ctx context.Context, r client.Request, whileAway bool) (client.Request, error) {
	if r.State != client.Pending {
		return r, nil
	}
	ctx, cancel := context.WithDeadline(ctx, c.until)
	defer cancel()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	if whileAway {
		shortCtx, cancel := c.withTimeout(ctx)
		defer cancel()
		if box, err := c.link.Mailbox(shortCtx, c.task, 0); err != nil {
			return r, err
		} else if !box.Away {
			return r, errAtDesk
		}
		go func() { giveUp(c.awaitReturn(ctx)) }()
	}
	lost := outage{limit: c.Outage}
	r, err := c.link.Follow(ctx, r, func(latest client.Request, err error) {
		if lost.exceeded(err) {
			giveUp(err)
		} else if c.editRefusal(latest) != "" {
			giveUp(errEditRefused) // at once, so that nobody is asked to approve it
		}
	})
	if c.editRefusal(r) != "" {
		return r, errEditRefused
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r, err
}

func (c *call) awaitReturn(ctx context.Context) error {
	for {
		if box, err := c.link.MailboxWhileAway(ctx, c.task, longPoll); err == nil && !box.Away {
			return errAtDesk
		}
		// An unread message ends each wait at once.
		if !backoff.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

func (c *call) claim(ctx context.Context, note asked, tool *client.Tool, changes client.Changes) error {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	claim := client.Claim{ClaimID: note.Claim, Tool: tool, Changes: changes, Heartbeat: new(false)}
	_, err := agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Claimed, error) {
		return c.link.Claim(ctx, note.Request, claim)
	})
	return err
}

func (c *call) allow(ctx context.Context, note asked) error {
	a := coding.Answer{Verdict: coding.Allow}
	if c.kind == coding.Plan {
		a.Input = c.ToolInput
	}
	// Claude Code holds any new input to its own settings again, so one that it already has is left out.
	if note.Edited != nil && !c.isEditOf(note) {
		a.Input = c.withCommand(*note.Edited).ToolInput
	}
	err := c.respond(a)
	if err == nil {
		return nil
	}
	return errors.Join(err, c.reportBlocked(ctx, note, "the agent no longer waited"))
}

func (c *call) reportBlocked(ctx context.Context, note asked, why string) error {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	outcome := client.Outcome{ClaimID: note.Claim, State: client.RunBlocked, Reason: why}
	_, err := c.link.Report(ctx, note.Request, outcome)
	return err
}

// conclude deals with a request that has not led to allow, and the error that ended the wait, if one did.
func (c *call) conclude(ctx context.Context, r client.Request, cause error) error {
	ctx, cancel := c.withTimeout(context.WithoutCancel(ctx))
	defer cancel()
	if cause != nil {
		if err := c.link.Withdraw(ctx, r.ID); err != nil {
			return errors.Join(cause, err)
		}
		if errors.Is(cause, errEditRefused) {
			return c.refuseEdit(ctx, r)
		}
		// A denial that came just as the wait ended still counts.
		r, _ = c.link.Get(ctx, r.ID)
	}
	if r.State == client.Denied {
		return c.tellDenial(ctx, r)
	}
	_ = c.tellLater(ctx, agents.FormatNotes(r)) // they stay on the card
	if box, _ := c.link.Mailbox(ctx, c.task, 0); agents.Stopped(box.State) {
		return c.halt(ctx)
	}
	if errors.Is(cause, errAtDesk) {
		return nil
	}
	return cause
}

// refused deals with a request that could not be made.
func (c *call) refused(ctx context.Context, err error) error {
	switch client.RefusalCode(err) {
	case client.CodeAtDesk:
		return nil
	case client.CodeTaskStopped:
		ctx, cancel := c.withTimeout(ctx)
		defer cancel()
		return c.halt(ctx)
	default:
		return err
	}
}
