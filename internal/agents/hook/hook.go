// Package hook answers the hooks of coding agents. The agent that runs a hook is its host.
//
// Each call writes exactly one answer. It allows a tool call only after it has
// claimed an approval of that very call. A call that a rule denies or routes is
// held before the tool, and refused on anything but such an approval. After a
// failure the hook refuses what the rules or the Stop that it last heard would
// stop, and leaves the rest to the host, as if there were no hook. A message is
// acknowledged only once it has been written, so it may be given twice but is
// never dropped.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/coding"
)

// Neutral is the answer that decides nothing, for every host. It is not empty,
// because Gemini would then take stderr for the answer.
const Neutral = "{}\n"

// FiredFile is touched in the link's folder by every call, which shows that the host runs its hooks.
const FiredFile = "hook-fired"

const (
	// DefaultGrace is how long a card stays out of chat while the host's own prompt can be answered.
	DefaultGrace = 30 * time.Second
	// DefaultDeadline ends a wait well before the host's timeout, since no host fails closed.
	DefaultDeadline = 23 * time.Hour
	// DefaultTimeout bounds one call to the gateway, so that a hung one delays the agent little.
	DefaultTimeout = 5 * time.Second
	defaultOutage  = time.Minute
)

// Options describe one call of a hook.
type Options struct {
	// Agent has hooks.
	Agent *coding.Agent
	// Link may return the folder together with an error.
	Link func() (agents.Link, error)
	// Places says what the agent is kept from. What it returns with an error is used all the same.
	Places func() (protect.Places, error)
	Getenv func(string) string
	// Grace is how long a card stays out of chat while the person is at the desk.
	Grace time.Duration
	// Deadline bounds a wait for a person, and Timeout any other step.
	Deadline, Timeout time.Duration
	// Outage is how long a wait outlasts the loss of the gateway. Zero means a minute.
	Outage time.Duration
}

// call is one run of the hook.
type call struct {
	Options
	coding.Payload
	moment coding.Moment
	kind   coding.Kind
	link   agents.Link
	folder string
	task   string
	until  time.Time
	// rules are those that were last heard.
	rules client.RuleSet
	// dirInDoubt says that the call may work in another folder than Dir.
	dirInDoubt bool
	// bridged says that `gateway run` drives the agent. The task is then that bridge's, or none.
	bridged bool
	// unreadable says why Payload has only what could be salvaged.
	unreadable error

	stdout   io.Writer
	answered bool
	// said is the text of that answer.
	said string
}

// Run reads one event and writes one answer, whatever goes wrong. Its error is only for a log.
func Run(ctx context.Context, o Options, stdin io.Reader, stdout io.Writer) error {
	o.Outage = cmp.Or(o.Outage, defaultOutage)
	c := &call{Options: o, stdout: stdout, until: time.Now().Add(o.Deadline)}
	err := recovered(func() error { return c.run(ctx, stdin) })
	if err != nil && !c.answered && c.folder != "" {
		err = errors.Join(err, recovered(func() error { return c.fallBack(err) }))
	}
	if !c.answered {
		_, failure := io.WriteString(stdout, Neutral)
		err = errors.Join(err, failure)
	}
	return err
}

// recovered turns a panic into an error, since a host runs the tool when its hook crashes.
func recovered(fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return fn()
}

func (c *call) run(ctx context.Context, stdin io.Reader) error {
	data, readErr := read(ctx, stdin, c.Timeout)
	link, linkErr := c.Link()
	if link.Folder == "" {
		return cmp.Or(readErr, linkErr)
	}
	in, parseErr := parse(data)
	c.unreadable = cmp.Or(readErr, parseErr)
	if c.unreadable != nil {
		in = c.salvage(data)
	}
	c.Payload, c.link, c.rules = in, link, loadRules(link.Folder)
	c.kind = coding.FindTool(c.Tool).Kind
	for _, event := range c.Agent.Hooks.Events {
		if event.Name == c.Event {
			c.moment = event.Moment
		}
	}
	bridge := c.Getenv(agents.BridgedVariable)
	c.bridged = bridge != ""
	c.folder, c.task = link.Conversation(c.Session), link.TaskOf(cmp.Or(bridge, c.Session))
	if !c.bridged {
		// Only a check of the set-up depends on it.
		_ = save(filepath.Join(link.Folder, FiredFile), time.Now().UTC().Format(time.RFC3339Nano)+"\n")
	}
	switch {
	case linkErr != nil && (c.unreadable != nil || c.bridged):
		return errors.Join(c.unreadable, linkErr)
	case c.unreadable != nil:
		return errors.Join(c.unreadable, c.catchUp(ctx))
	case c.bridged:
		return c.handleBridged(ctx)
	}
	modeErr := c.noteMode()
	if linkErr != nil {
		return linkErr
	}
	return errors.Join(c.handle(ctx), modeErr)
}

// catchUp hears the rules and a Stop, by which fallBack answers an event that cannot be read.
func (c *call) catchUp(ctx context.Context) error {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	if c.task == "" || c.bridged {
		return c.fetchRules(ctx)
	}
	box, err := c.readMailbox(ctx)
	if agents.Stopped(box.State) {
		return c.noteStop()
	}
	return err
}

// handleBridged leaves messages, Stop and the agent's own prompts to `gateway run`.
// That bridge never hears of a call that the agent allows itself, so the guard stays here.
func (c *call) handleBridged(ctx context.Context) error {
	shortCtx, cancel := c.withTimeout(ctx)
	defer cancel()
	switch c.moment {
	case coding.BeforeTool, coding.Permission:
		return c.handle(ctx)
	case coding.AfterTool:
		return c.report(shortCtx)
	case coding.TurnEnded:
		return c.withdraw(shortCtx, asked.byMainAgent)
	default:
		return nil
	}
}

// noteMode tells the conversation's MCP server and shell whether it is in plan mode.
func (c *call) noteMode() error {
	switch {
	case c.moment == coding.SessionEnded:
		return c.link.SetPlanning(c.Session, false)
	case c.Mode == "" || c.Subagent != "":
		return nil
	default:
		return c.link.SetPlanning(c.Session, c.Mode == planMode)
	}
}

func (c *call) handle(ctx context.Context) error {
	shortCtx, cancel := c.withTimeout(ctx)
	defer cancel()
	switch c.moment {
	case coding.Prompted:
		return c.beginTurn(shortCtx)
	case coding.BeforeTool:
		return c.beforeTool(ctx)
	case coding.Permission:
		return c.askPermission(ctx)
	case coding.AfterTool:
		return c.afterTool(shortCtx)
	case coding.TurnEnded:
		return c.endTurn(ctx)
	case coding.SubagentEnded:
		return c.withdraw(shortCtx, func(a asked) bool { return c.Subagent != "" && a.Subagent == c.Subagent })
	case coding.SessionEnded:
		return c.endSession(shortCtx)
	default:
		return nil
	}
}

// respond writes the answer. There is no second try, since part of the first may have been read.
func (c *call) respond(a coding.Answer) error {
	line, err := json.Marshal(c.Agent.Hooks.Encode(c.Event, a))
	if err != nil {
		return err
	}
	c.answered, c.said = true, a.Text
	_, err = c.stdout.Write(append(line, '\n'))
	return err
}

func (c *call) deny(reason string) error {
	return c.respond(coding.Answer{Verdict: coding.Deny, Text: reason})
}

// withTimeout returns the context for a step that does not wait for a person.
func (c *call) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, c.Timeout)
}

// file returns the path of one of the conversation's files.
func (c *call) file(name string) string { return filepath.Join(c.folder, name) }

// load returns what save wrote, or "" if it cannot be read.
func load(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// save writes a note for later calls. It does not flush, which would cost every tool call a commit.
func save(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
