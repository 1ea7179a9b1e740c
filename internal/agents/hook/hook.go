// Package hook answers the hooks of coding agents.
//
// Each call writes exactly one answer. It allows a tool call only after it has
// claimed an approval of that very call; after any failure it leaves the matter
// to the host, as if there were no hook. A message is acknowledged only once it
// has been written, so it may be given twice but is never dropped.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gateway/gateway/internal/agents"
)

// Neutral is the answer that decides nothing, for every host. It is not empty,
// because Gemini would then take stderr for the answer.
const Neutral = "{}\n"

const (
	// DefaultPatience bounds one call to the gateway, so that a hung one delays the agent little.
	DefaultPatience = 5 * time.Second
	defaultOutage   = time.Minute
)

// Options describe one call of a hook.
type Options struct {
	Host Host
	// Link may return the folder together with an error.
	Link   func() (agents.Link, error)
	Getenv func(string) string
	// Grace is how long a card stays out of chat while the person is at the desk.
	Grace time.Duration
	// Deadline bounds a wait for a person, and Patience any other step.
	Deadline, Patience time.Duration
	// Outage is how long a wait outlasts the loss of the gateway. Zero means a minute.
	Outage time.Duration
}

// call is one run of the hook.
type call struct {
	Options
	dialect
	input
	link   agents.Link
	folder string
	task   string
	until  time.Time

	stdout   io.Writer
	answered bool
}

// Run reads one event and writes one answer, whatever goes wrong. Its error is only for a log.
func Run(ctx context.Context, o Options, stdin io.Reader, stdout io.Writer) (err error) {
	o.Outage = cmp.Or(o.Outage, defaultOutage)
	c := &call{Options: o, stdout: stdout, until: time.Now().Add(o.Deadline)}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if !c.answered {
			_, failure := io.WriteString(stdout, Neutral)
			err = errors.Join(err, failure)
		}
	}()
	var known bool
	if c.dialect, known = o.Host.dialect(); !known {
		return fmt.Errorf("%q is not an agent with hooks; name %s, %s or %s", o.Host, ClaudeCode, Codex, Gemini)
	}
	// Even a hook that stands aside reads, or its host may report a broken pipe.
	data, readErr := read(ctx, stdin, o.Patience)
	if o.Getenv(agents.BridgedVariable) != "" {
		return nil
	}
	if c.link, err = o.Link(); c.link.Folder != "" {
		// Only a check of the set-up depends on it.
		_ = save(filepath.Join(c.link.Folder, FiredFile), time.Now().UTC().Format(time.RFC3339Nano)+"\n")
	}
	if err = cmp.Or(readErr, err); err != nil {
		return err
	}
	if c.input, err = parse(data); err != nil {
		return err
	}
	c.folder, c.task = c.link.Conversation(c.Session), c.link.TaskOf(c.Session)
	return c.handle(ctx)
}

func (c *call) handle(ctx context.Context) error {
	switch c.moments[c.Event] {
	case prompted:
		return c.beginTurn(ctx)
	case beforeTool:
		return c.beforeTool(ctx)
	case permission:
		return c.askPermission(ctx)
	case afterTool:
		return c.afterTool(ctx)
	case turnEnded:
		return c.endTurn(ctx)
	case sessionEnded:
		return c.endSession(ctx)
	default:
		return nil
	}
}

// say writes the answer. There is no second try, since part of the first may have been read.
func (c *call) say(a answer) error {
	line, err := c.encode(c.Event, a).line()
	if err != nil {
		return err
	}
	c.answered = true
	_, err = c.stdout.Write(line)
	return err
}

// brief returns the context for a step that does not wait for a person.
func (c *call) brief(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, c.Patience)
}

// save writes a note for later calls. It does not flush, which would cost every tool call a commit.
func save(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
