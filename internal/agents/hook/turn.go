package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

const (
	// steeredFile exists while a message from chat is owed the agent's answer.
	steeredFile = "steered"
	// continuesFile counts how often the turn has been prolonged.
	continuesFile = "carry-ons"
	// respondedFile marks what the agent had said when the turn was last prolonged.
	respondedFile = "responded"

	// maxUpdate leaves room under the gateway's limit for a closing note.
	maxUpdate = 30_000
	longPoll  = 30 * time.Second
	pause     = 500 * time.Millisecond
)

// beginTurn ends a Stop, and withdraws the cards that were left open, only at a person's own prompt.
func (c *call) beginTurn(ctx context.Context) error {
	c.link.Prompted(c.Session)
	box, err := c.mailbox(ctx)
	switch {
	case err != nil:
		return err
	case !c.byPerson() && agents.Stopped(box.State):
		return c.halt(ctx)
	case !c.byPerson():
		return c.deliver(ctx, box, coding.Inform)
	}
	_ = os.RemoveAll(c.file(patchesFolder)) // a note that stays only makes for more asking
	if agents.Stopped(box.State) {
		if err := c.finish(ctx); err != nil {
			return err
		}
		return c.renewTask(ctx)
	}
	return errors.Join(c.withdraw(ctx, asked.byMainAgent), c.deliver(ctx, box, coding.Inform))
}

// endTurn passes the agent's last message on, and keeps it going if there is or comes a reply.
func (c *call) endTurn(ctx context.Context) error {
	if c.Subagent != "" {
		return nil
	}
	continues := c.continues()
	mayContinue := c.Agent.Hooks.MaxContinues == nil || continues < c.Agent.Hooks.MaxContinues(c.Getenv)
	box, err := c.closeTurn(ctx, mayContinue)
	if err == nil && mayContinue && !agents.Stopped(box.State) && !c.hasUnheard() {
		box, err = c.awaitReply(ctx)
	}
	if err != nil {
		return err
	}
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	switch {
	case agents.Stopped(box.State):
		return errors.Join(c.noteStop(), c.finish(ctx))
	case !mayContinue || !c.hasNews(box):
		return nil
	}
	if err := save(c.file(continuesFile), strconv.Itoa(continues+1)); err != nil {
		return err
	}
	if c.PromptResponse != "" {
		// If this fails, the person only reads something twice.
		_ = save(c.file(respondedFile), mark(c.PromptResponse))
	}
	return c.deliver(ctx, box, coding.Continue)
}

func (c *call) continues() int {
	if !c.Continued {
		return 0
	}
	n, _ := strconv.Atoi(load(c.file(continuesFile)))
	return n
}

// closeTurn clears up after a turn and puts its last message on the task's card.
func (c *call) closeTurn(ctx context.Context, mayContinue bool) (client.Mailbox, error) {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	box, err := c.mailbox(ctx)
	if err != nil || box.State == client.TaskCancelled {
		return box, err
	}
	if err := c.withdraw(ctx, asked.byMainAgent); err != nil {
		return box, err
	}
	response := c.newResponse()
	text := mask.Text(strings.TrimSpace(cmp.Or(c.LastMessage, response)))
	if short := card.Brief(text, maxUpdate); short != text {
		text = closeFence(short) + "\n\nThe rest is too long for chat, and is in the terminal."
	}
	text = cmp.Or(text, "The turn has ended.")
	steered := os.Remove(c.file(steeredFile)) == nil
	post := box.Away || steered
	switch waiting := len(box.Items) > 0; {
	case agents.Stopped(box.State):
	case !mayContinue && (post || waiting):
		post = true
		text = closeFence(text) +
			"\n\nThe agent takes no more replies in a row. Yours is kept for its next prompt at the desk."
	case box.Away && !waiting:
		text = fmt.Sprintf("%s\n\nWaiting for your reply until %s. A later one is kept for the next prompt.",
			closeFence(text), card.When(c.until, time.Local))
	}
	_, err = c.link.UpdateTask(ctx, c.task, client.NewUpdate{Text: text, Post: post, Quiet: !post}, "")
	if client.RefusalCode(err) != "" {
		return box, nil // that is no reason to leave a message unread
	}
	return box, err
}

// newResponse returns what the agent has said since a hook kept it going.
// PromptResponse repeats all that came before.
func (c *call) newResponse() string {
	path := c.file(respondedFile)
	before := load(path)
	_ = os.Remove(path) // if it stays, it matches nothing
	digits, _, _ := strings.Cut(before, " ")
	n, _ := strconv.Atoi(digits)
	if n > 0 && n <= len(c.PromptResponse) && mark(c.PromptResponse[:n]) == before {
		return c.PromptResponse[n:]
	}
	return c.PromptResponse
}

// mark stands for a text, which may hold secrets, by its length and digest.
func mark(text string) string { return fmt.Sprint(len(text), " ", agents.Fingerprint(text)) }

// closeFence keeps what follows the text out of a block of code that was left open.
func closeFence(text string) string {
	if strings.Count("\n"+text, "\n```")%2 == 1 {
		return text + "\n```"
	}
	return text
}

// awaitReply returns the mailbox once it has a message, the task is over, the person is at the desk or the time is up.
func (c *call) awaitReply(ctx context.Context) (client.Mailbox, error) {
	lost := outage{limit: c.Outage}
	for wait := time.Duration(0); ; {
		// The first read does not wait, so a hung gateway holds up nobody at the desk.
		pollCtx, cancel := context.WithTimeout(ctx, wait+c.Timeout)
		box, err := c.link.MailboxWhileAway(pollCtx, c.task, wait)
		cancel()
		left := time.Until(c.until)
		switch exceeded := lost.exceeded(err); {
		case err == nil && (len(box.Items) > 0 || !box.Away || agents.Ended(box.State) || left <= 0):
			return box, nil
		case err == nil:
		case wait == 0, exceeded, left <= 0, client.RefusalCode(err) != "", !backoff.Sleep(ctx, pause):
			return box, err
		}
		wait = min(left, longPoll)
	}
}

// outage times how long the gateway has been out of reach.
type outage struct {
	limit time.Duration
	since time.Time
}

// exceeded takes the result of a call, and reports whether calls have now been failing for too long.
func (o *outage) exceeded(err error) bool {
	if err == nil {
		o.since = time.Time{}
		return false
	}
	if o.since.IsZero() {
		o.since = time.Now()
	}
	return time.Since(o.since) >= o.limit
}
