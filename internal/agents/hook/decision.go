package hook

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

// unheardPath is the file that holds what this agent, or subagent, has yet to be told.
func (c *call) unheardPath() string { return c.file("unheard-" + agents.Fingerprint(c.Subagent)[:24]) }

func (c *call) hasUnheard() bool { return load(c.unheardPath()) != "" }

// tellLater keeps text for the next hook that can inform the model. No host takes any with an approval,
// so the model reads it with the tool's result, which is the first that it hears of the approval.
func (c *call) tellLater(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	ctx, cancel := c.withTimeout(context.WithoutCancel(ctx))
	defer cancel()
	return c.locked(ctx, func() error { return save(c.unheardPath(), paragraphs(load(c.unheardPath()), text)) })
}

func (c *call) forgetUnheard() {
	_ = os.Remove(c.unheardPath()) // if it stays, the model only reads it twice
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// tellDenial refuses the call with all that people have said of it: the reason, any notes,
// and the replies that wait in the mailbox.
func (c *call) tellDenial(ctx context.Context, r client.Request) error {
	if r.Decision != nil && r.Decision.By.Type == "rule" {
		text := paragraphs(c.describeEdit(r), ruleDenial(r.Decision.By.Name, r.Decision.Reason))
		return c.deny(c.truncate(text, r.ID))
	}
	err := c.locked(ctx, func() error {
		box, err := c.link.Mailbox(ctx, c.task, 0)
		if err != nil {
			return err
		}
		waiting := c.ownMessages(box)
		replied := slices.ContainsFunc(waiting, client.Message.FromPerson)
		err = c.respondWith(ctx, coding.Deny, c.truncate(c.denial(r, replied), r.ID), waiting)
		if replied && err == nil {
			err = save(c.denialPath(r.ID), c.said)
		}
		return err
	})
	if c.answered {
		return err
	}
	return errors.Join(err, c.deny(c.truncate(c.denial(r, false), r.ID)))
}

// denialPath is the file that keeps a denial which carried replies, in case the dialog at the desk was quicker.
func (c *call) denialPath(requestID string) string {
	return c.file("denial-" + card.SafeName(requestID))
}

// retellDenial saves from loss the replies that went with a denial which the host no longer waited for.
func (c *call) retellDenial(ctx context.Context, requestID string) error {
	said := load(c.denialPath(requestID))
	if said == "" {
		return nil
	}
	return c.tellLater(ctx, "This came from chat after the call had been allowed at the desk:\n"+said)
}

// denial words a person's. It forbids other ways only if nobody has said what to do instead.
func (c *call) denial(r client.Request, replied bool) string {
	edit, notes := c.describeEdit(r), agents.FormatNotes(r)
	switch {
	case r.Decision != nil && r.Decision.Reason != "":
		return paragraphs(edit, "Your user denied this, saying: "+r.Decision.Reason, notes)
	case notes != "" || replied:
		return paragraphs(edit, "Your user denied this.", notes)
	}
	return paragraphs(edit, "Your user denied this. "+noWorkaround)
}
