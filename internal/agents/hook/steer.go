package hook

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

const (
	// maxText is in bytes, and leaves room for a note. Claude Code cuts a hook's
	// text at 10,000 characters, and Codex at about as many bytes.
	maxText = 9000

	filesFolder = "files"
)

// ownMessages leaves a subagent none, or it would keep them from the agent that they were meant for.
func (c *call) ownMessages(box client.Mailbox) []client.Message {
	if c.Subagent != "" {
		return nil
	}
	return box.Items
}

func (c *call) hasNews(box client.Mailbox) bool { return len(c.ownMessages(box)) > 0 || c.hasUnheard() }

// deliver gives the agent what it has not heard and the messages that wait, if there are any.
func (c *call) deliver(ctx context.Context, box client.Mailbox, how coding.Verdict) error {
	if !c.hasNews(box) {
		return nil
	}
	return c.locked(ctx, func() error {
		// Another hook may have delivered them meanwhile.
		box, err := c.link.Mailbox(ctx, c.task, 0)
		if err != nil || !c.hasNews(box) {
			return err
		}
		unheard := load(c.unheardPath())
		err = c.respondWith(ctx, how, c.truncate(unheard, agents.Fingerprint(unheard)[:24]), c.ownMessages(box))
		if c.answered {
			c.forgetUnheard()
		}
		return err
	})
}

// respondWith answers with the text and as many messages as fit, and then acknowledges those. It needs the lock.
func (c *call) respondWith(ctx context.Context, how coding.Verdict, text string, messages []client.Message) error {
	var ids []string
	var fromPerson bool
	for _, m := range messages {
		words := c.formatMessage(ctx, m)
		if text != "" && len(text)+len(words) > maxText {
			text = paragraphs(text, "More messages are waiting, and will follow.")
			break
		}
		text = paragraphs(text, words)
		ids = append(ids, m.ID)
		fromPerson = fromPerson || m.FromPerson()
	}
	// Whoever types a prompt is at the desk, and reads the answer there.
	if fromPerson && (c.moment != coding.Prompted || !c.byPerson()) {
		if err := save(c.file(steeredFile), ""); err != nil {
			return err
		}
	}
	if err := c.respond(coding.Answer{Verdict: how, Text: text}); err != nil || len(ids) == 0 {
		return err
	}
	// Downloads may have used up the time, and the message must not be given again for that.
	ctx, cancel := c.withTimeout(context.WithoutCancel(ctx))
	defer cancel()
	_, err := c.link.Acknowledge(ctx, c.task, ids...)
	return err
}

func (c *call) formatMessage(ctx context.Context, m client.Message) string {
	// Files may take longer than the gateway's answers.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.Outage)
	defer cancel()
	text, _ := c.link.FormatMessage(ctx, m, c.file(filesFolder)) // the text names the files that were not saved
	return c.truncate(text, m.ID)
}

// truncate cuts a text that the host would, and says where all of it is.
func (c *call) truncate(text, id string) string {
	if len(text) <= maxText {
		return text
	}
	path := filepath.Join(c.folder, filesFolder, card.SafeName(id+".txt"))
	rest := "Read all of it in " + path + " before you act."
	if save(path, text) != nil {
		rest = "The rest could not be saved, so ask for it again."
	}
	return fmt.Sprintf("%s\n[The message goes on. %s]", strings.ToValidUTF8(text[:maxText], ""), rest)
}
