package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/mediation/card"
)

// longestPoll is short enough for the proxies that cut a silent connection after a minute.
const longestPoll = 30 * time.Second

type inboxFlags struct {
	wait   time.Duration
	peek   bool
	folder string
}

// mail is a mailbox as it is printed.
type mail struct {
	client.Mailbox
	// Saved gives the path of each attachment, by its id.
	Saved map[string]string `json:"saved_files,omitempty"`
}

func (a *app) inboxCommand() *cobra.Command {
	var (
		f    inboxFlags
		wait string
	)
	cmd := &cobra.Command{
		Use:   "inbox ID",
		Short: "Print a task's messages, and mark them as read",
		Long: `Print a task's messages, oldest first and up to 100, and only then mark them as read.
A person's text is printed as it is. Each line of another task's message starts with
[task ID], and has no person's authority. A line that starts with [possible repeat]
goes before a message that may have been read before a restore. A wait outlasts a
restart of the gateway.

Exit status: 0 also if there are no messages, 2 usage or gateway error, 3 the task
was stopped or has ended, 130 interrupted.`,
		Example: `  said=$(gateway task inbox "$id") || exit
  gateway task inbox "$id" --wait 10m --save-files ./received
  gateway task inbox "$id" --peek --json | jq '.items | length'`,
		Args:    taskAnd(),
		PreRunE: notEmpty("wait", "save-files"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if wait != "" {
				if f.wait, err = config.ParseDuration(wait); err != nil {
					return usage(cmd, "--wait: %v", err)
				}
			}
			return a.inbox(cmd.Context(), taskID(args), f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&wait, "wait", "", "how long to wait for a message, as a `duration` such as 30s or 2h")
	flags.BoolVar(&f.peek, "peek", false, "leave the messages unread")
	flags.StringVar(&f.folder, "save-files", "", "save the messages' files in this `folder`")
	return cmd
}

func (a *app) inbox(ctx context.Context, id string, f inboxFlags) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	var m mail
	m.Mailbox, err = a.awaitMail(ctx, c, id, f.wait)
	if err == nil && f.folder != "" {
		m.Saved, err = saveFiles(ctx, c, f.folder, m.Items)
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	if err == nil && (a.json || len(m.Items) > 0) {
		err = a.print(m, a.verbatim(m.text()))
	}
	if err != nil {
		return err
	}
	if len(m.Items) > 0 && !f.peek {
		var read []string
		for _, message := range m.Items {
			read = append(read, message.ID)
		}
		_, err := retry(ctx, laterCall, func(ctx context.Context) (client.Task, error) {
			return c.Acknowledge(ctx, id, read...)
		})
		if err != nil {
			return fmt.Errorf("the messages may not be marked as read, and may come again: %w", err)
		}
	}
	if agents.Ended(m.State) {
		a.progress("%s", taskStatus(client.Task{State: m.State}))
		return exitUndecided
	}
	return nil
}

// awaitMail reads a mailbox until it has a message, the task stops or the time is up.
func (a *app) awaitMail(ctx context.Context, c *client.Client, id string, wait time.Duration) (client.Mailbox, error) {
	until := time.Now().Add(wait)
	box, err := retry(ctx, firstCall, bind2(c.Mailbox, id, 0))
	if err != nil {
		return box, err
	}
	waiting := func() bool { return len(box.Items) == 0 && !agents.Ended(box.State) && time.Now().Before(until) }
	if waiting() {
		a.progress("Waiting for a message, until %s.", clock(until))
	}
	for failures := 0; err != nil || waiting(); {
		timeout := min(max(time.Until(until), 0), longestPoll)
		if failures > 0 {
			timeout = 0 // so as to say at once that the gateway is back
		}
		box, err = c.Mailbox(ctx, id, timeout)
		switch {
		case err == nil && failures > 0:
			a.progress("The gateway is back.")
			failures = 0
		case err == nil:
		case ctx.Err() != nil || refused(err) || time.Since(until) > retryFor:
			return box, explain(err)
		default:
			failures++
			if failures == 1 {
				a.progress("Lost the gateway; trying again. (%v)", explain(err))
			}
			backoff.Sleep(ctx, agents.Backoff.Delay(failures))
		}
	}
	return box, nil
}

// lineBreaks normalises every character that some program reads as the end of a line.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n", "\f", "\n",
	"\x1c", "\n", "\x1d", "\n", "\x1e", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

func (m mail) text() string {
	var lines []string
	for _, message := range m.Items {
		if message.PossiblyRead {
			lines = append(lines, agents.RepeatWarning)
		}
		if !message.FromPerson() {
			// Every line is marked, or a later one could pass for a person's.
			for line := range strings.SplitSeq(lineBreaks.Replace(message.Text), "\n") {
				lines = append(lines, "[task "+message.FromTask+"] "+line)
			}
		} else if message.Text != "" {
			lines = append(lines, message.Text)
		}
		for _, file := range message.Attachments {
			if path, saved := m.Saved[file.ID]; saved {
				lines = append(lines, "[file] "+path)
			} else {
				lines = append(lines, "[file not saved] "+file.Name+": "+file.ID)
			}
		}
		for _, file := range message.FailedFiles {
			lines = append(lines, card.RevealLine("[file failed] "+file.Name+": "+file.Cause))
		}
	}
	return strings.Join(lines, "\n")
}

func saveFiles(
	ctx context.Context, c *client.Client, folder string, messages []client.Message,
) (map[string]string, error) {
	saved := map[string]string{}
	for _, message := range messages {
		for _, file := range message.Attachments {
			data, err := retry(ctx, laterCall, bind(c.Download, file.ID))
			if err == nil {
				saved[file.ID], err = saveFile(folder, file, data)
			}
			if err != nil {
				return nil, fmt.Errorf("save %s: %w", file.Name, err)
			}
		}
	}
	return saved, nil
}

// saveFile replaces nothing: if another file has the name, this one gets its id in front.
func saveFile(folder string, file client.Attachment, data []byte) (path string, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	for _, name := range []string{file.Name, file.ID + "-" + file.Name} {
		path = filepath.Join(folder, card.SafeName(name))
		if err = writeNew(path, data); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		if there, err := readFile(path, int64(len(data))); err == nil && bytes.Equal(there, data) {
			return path, nil
		}
	}
	return "", err
}

func writeNew(path string, data []byte) error {
	file, err := config.CreateFile(path)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path) // half a file must not pass for the whole
	}
	return err
}
