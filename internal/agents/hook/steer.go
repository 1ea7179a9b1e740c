package hook

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

const (
	// maxText is in bytes, and leaves room for a note. Claude Code cuts a hook's
	// text at 10,000 characters, and Codex at about as many bytes.
	maxText = 9000

	filesFolder = "files"
)

// deliver gives the agent the messages that wait, if any do, and then acknowledges them.
func (c *call) deliver(ctx context.Context, box client.Mailbox, how coding.Verdict) error {
	// A subagent would keep the message from the agent that it was meant for.
	if len(box.Items) == 0 || c.Subagent != "" {
		return nil
	}
	return c.locked(ctx, func() error {
		// Another hook may have delivered them meanwhile.
		box, err := c.link.Mailbox(ctx, c.task, 0)
		if err != nil || len(box.Items) == 0 {
			return err
		}
		a := coding.Answer{Verdict: how}
		var ids []string
		var fromPerson bool
		for i, m := range box.Items {
			text := c.formatMessage(ctx, m)
			if i > 0 && len(a.Text)+len(text) > maxText {
				a.Text += "More messages are waiting, and will follow."
				break
			}
			a.Text += text + "\n\n"
			ids = append(ids, m.ID)
			fromPerson = fromPerson || m.FromPerson()
		}
		// Whoever types a prompt is at the desk, and reads the answer there.
		if fromPerson && (c.moment != coding.Prompted || !c.byPerson()) {
			if err := save(c.file(steeredFile), ""); err != nil {
				return err
			}
		}
		a.Text = strings.TrimSuffix(a.Text, "\n\n")
		if err := c.respond(a); err != nil {
			return err
		}
		// Downloads may have used up the time, and the message must not be given again for that.
		ctx, cancel := c.withTimeout(context.WithoutCancel(ctx))
		defer cancel()
		_, err = c.link.Acknowledge(ctx, c.task, ids...)
		return err
	})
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
