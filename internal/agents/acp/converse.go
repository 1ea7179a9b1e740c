package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/backoff"
)

const (
	longPoll = 25 * time.Second
	// queuedPoll paces the looks for Stop and /new at a mailbox that holds messages, since that never waits.
	queuedPoll           = 500 * time.Millisecond
	defaultCancelTimeout = 30 * time.Second
)

type mail struct {
	client.Mailbox
	err error
}

// converse acts on the mailbox and on the ends of turns, one at a time.
func (b *bridge) converse(ctx context.Context) (err error) {
	for queued := false; err == nil; {
		pause, wait := time.Duration(0), longPoll
		if b.turn == nil && b.state.Next != "" {
			wait = 0
		} else if b.turn != nil && queued {
			pause = queuedPoll
		}
		polling, cancel := context.WithCancel(ctx)
		arrived := make(chan mail, 1)
		go func(taskID string) {
			backoff.Sleep(polling, pause)
			arrived <- b.read(polling, taskID, wait)
		}(b.state.Task)
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-b.agent.gone():
			err = errGone
		case end := <-b.turn:
			err = b.endTurn(end)
		case box := <-arrived:
			queued, err = b.handle(ctx, box)
		}
		cancel()
	}
	return err
}

func (b *bridge) read(ctx context.Context, taskID string, wait time.Duration) mail {
	box, err := agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Mailbox, error) {
		return b.Link.Mailbox(ctx, taskID, wait)
	})
	if err != nil {
		err = fmt.Errorf("read the task's mailbox: %w", err)
	}
	return mail{box, err}
}

// handle reports whether it has left messages in the mailbox for the next turn.
func (b *bridge) handle(ctx context.Context, box mail) (queued bool, err error) {
	switch {
	case box.err != nil:
		return false, box.err
	case len(b.state.Given) > 0: // the last bridge died before it could say so
		return false, b.acknowledge(ctx, b.state.Given)
	case agents.Ended(box.State):
		return false, b.stop(ctx)
	case slices.ContainsFunc(box.Items, agents.StartsConversation):
		return false, b.renew(ctx, box.Items)
	case b.turn != nil:
		return len(box.Items) > 0, nil
	case len(box.Items) > 0 || b.state.Next != "":
		return false, b.startTurn(ctx, box.Items)
	}
	return false, nil
}

func (b *bridge) startTurn(ctx context.Context, messages []client.Message) error {
	text, ids, err := b.words(ctx, messages)
	if err != nil {
		return err
	}
	b.Link.Prompted(string(b.state.Session))
	b.Link.Prompted(b.slot)
	if prompt := firstWords(messages); b.state.Untitled && prompt != "" {
		b.setTitle(prompt)
		b.outbox.update(b.state.Task, client.NewUpdate{Title: b.state.Title, Text: thinking, Quiet: true})
	}
	// Saving first means that a crash here loses a prompt rather than repeats it.
	before := b.state.saved
	b.state.Next, b.state.Given = "", ids
	if err = b.state.save(); err == nil {
		b.session.beginTurn()
		b.turn, err = b.agent.prompt(ctx, b.state.Session, paragraphs(before.Next, text))
	}
	if err != nil {
		b.state.saved = before
		return errors.Join(err, b.state.save())
	}
	return b.acknowledge(ctx, ids)
}

// firstWords returns the first thing that a person wrote among the messages.
func firstWords(messages []client.Message) string {
	for _, m := range messages {
		if m.FromPerson() && m.Text != "" {
			return m.Text
		}
	}
	return ""
}

func (b *bridge) words(ctx context.Context, messages []client.Message) (text string, ids []string, err error) {
	folder := filepath.Join(b.Link.Conversation(string(b.state.Session)), "files")
	for _, m := range messages {
		words := m.Text
		// A person's plain words go as they are, so that the agent's own commands work.
		if !m.FromPerson() || len(m.Attachments)+len(m.FailedFiles) > 0 {
			if words, err = b.formatWithFiles(ctx, m, folder); err != nil {
				return "", nil, err
			}
		}
		text, ids = paragraphs(text, words), append(ids, m.ID)
	}
	return text, ids, nil
}

// formatWithFiles does not let a file that cannot be saved hold up the conversation.
func (b *bridge) formatWithFiles(ctx context.Context, m client.Message, folder string) (string, error) {
	saving, cancel := context.WithTimeout(ctx, gatewayTimeout)
	defer cancel()
	words, err := agents.Retry(saving, agents.Forever, func(ctx context.Context) (string, error) {
		return b.Link.FormatMessage(ctx, m, folder)
	})
	if err == nil || ctx.Err() != nil {
		return words, err
	}
	b.outbox.post(b.state.Task, fmt.Sprintf("⚠️ The agent gets your message without its files: %v.", err))
	return words, nil
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func (b *bridge) acknowledge(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Task, error) {
		return b.Link.Acknowledge(ctx, b.state.Task, ids...)
	})
	if err != nil {
		return fmt.Errorf("mark messages as read: %w", err)
	}
	b.state.Given = nil
	return b.state.save()
}

func (b *bridge) endTurn(end turnEnd) error {
	b.turn = nil
	if errors.Is(end.err, errGone) {
		return end.err
	}
	spoke, reasons := b.session.endTurn()
	b.state.Next = paragraphs(b.state.Next, reasons)
	switch {
	case end.err != nil:
		b.outbox.post(b.state.Task, fmt.Sprintf("⚠️ The turn failed: %v\n\nReply to go on.", end.err))
	case end.reason == sdk.StopReasonMaxTokens, end.reason == sdk.StopReasonMaxTurnRequests:
		b.outbox.post(b.state.Task, "⚠️ The agent reached its limit for one turn. Reply to go on.")
	case end.reason == sdk.StopReasonRefusal:
		b.outbox.post(b.state.Task, "⚠️ The agent refused that prompt.")
	case !spoke && reasons == "":
		b.outbox.post(b.state.Task, "The turn has ended. Reply to go on.")
	}
	return b.state.save()
}

// interrupt cancels the turn and its permission requests. It reports true if the
// agent would not stop, and so is now a new process with no session.
func (b *bridge) interrupt(ctx context.Context) (restarted bool, err error) {
	if b.turn != nil {
		b.agent.cancel(b.state.Session)
	}
	b.session.stopAsking()
	if b.turn != nil {
		select {
		case end := <-b.turn:
			if errors.Is(end.err, errGone) {
				return false, end.err
			}
		case <-time.After(cmp.Or(b.CancelTimeout, defaultCancelTimeout)):
			restarted = true
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	b.turn, b.state.Next = nil, ""
	if restarted {
		b.note("%s went on with a cancelled turn, so it is being restarted.", b.Name)
		_ = b.agent.stop() // how it ended is our doing
		agent, err := launch(ctx, b.Options, b.session)
		if err != nil {
			return false, err
		}
		b.agent = agent
	}
	b.session.endTurn()
	return restarted, nil
}

// stop confirms a person's Stop. A stopped task takes no messages, so the session goes on under a new one.
func (b *bridge) stop(ctx context.Context) error {
	greeting := "Reply to go on with the conversation, or send /new."
	restarted, err := b.interrupt(ctx)
	if err == nil && restarted {
		greeting, err = b.openSession(ctx)
	}
	if err == nil {
		err = b.finishTask(ctx, "")
	}
	if err != nil {
		return err
	}
	return b.startTask(ctx, "The last task was stopped. "+greeting)
}

// renew acts on /new. What follows it opens the new conversation, and what is queued before it is never read.
func (b *bridge) renew(ctx context.Context, messages []client.Message) error {
	if _, err := b.interrupt(ctx); err != nil {
		return err
	}
	b.agent.closeSession(ctx, b.state.Session)
	b.state.Session = ""
	greeting, err := b.openSession(ctx)
	if err != nil {
		return err
	}
	// Opening a session takes long enough for the person to have written again, or pressed Stop.
	box := b.read(ctx, b.state.Task, 0)
	if box.err != nil {
		return box.err
	}
	if slices.ContainsFunc(box.Items, agents.StartsConversation) {
		messages = box.Items
	}
	var opening []client.Message
	for _, m := range messages {
		if agents.StartsConversation(m) {
			m.Text, opening = strings.TrimSpace(strings.TrimPrefix(m.Text, "/new")), nil
		}
		opening = append(opening, m)
	}
	if agents.Ended(box.State) {
		opening = nil
	}
	if b.state.Next, b.state.Given, err = b.words(ctx, opening); err != nil {
		return err
	}
	b.setTitle(firstWords(opening))
	if err := b.state.save(); err != nil {
		return err
	}
	if err := b.acknowledge(ctx, b.state.Given); err != nil {
		return err
	}
	if err := b.finishTask(ctx, "A new conversation has taken its place."); err != nil {
		return err
	}
	return b.startTask(ctx, greeting)
}
