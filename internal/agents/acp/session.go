package acp

import (
	"context"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// flushDelay is how long words that come between turns are gathered, since nothing marks their end.
const flushDelay = 2 * time.Second

const thinking = "Thinking…"

// session takes what the agent sends. The library drops the connection if
// updates pile up, so nothing that holds mu waits for the gateway.
type session struct {
	unsupported
	Options
	outbox *outbox
	askers sync.WaitGroup

	mu     sync.Mutex
	id     sdk.SessionId
	taskID string
	// muted lasts until a session's first prompt, since one that is loaded replays its history.
	muted, inTurn, spoke bool
	reply                strings.Builder
	calls                map[sdk.ToolCallId]*call
	reasons              string
	// closed refuses permission requests, from a Stop until the next turn.
	closed bool
}

func (s *session) setID(id sdk.SessionId) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id, s.muted, s.closed, s.calls = id, true, true, map[sdk.ToolCallId]*call{}
}

func (s *session) setTask(taskID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taskID = taskID
}

func (s *session) task() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taskID
}

func (s *session) beginTurn() {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.muted, s.closed, s.inTurn, s.spoke = false, false, true, false
	s.outbox.status(s.taskID, thinking)
}

// endTurn posts the reply, withdraws what the turn still asks, and returns what came with its decisions.
func (s *session) endTurn() (spoke bool, reasons string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.postReply()
	for id, c := range s.calls {
		c.withdraw()
		// A command may go on in the background, and end later.
		c.earlier = true
		if len(c.runs) == 0 {
			delete(s.calls, id)
		}
	}
	reasons, s.reasons, s.inTurn = s.reasons, "", false
	return s.spoke, reasons
}

// stopAsking cancels every open permission request, and those that come before the next turn.
func (s *session) stopAsking() {
	s.mu.Lock()
	s.closed = true
	for _, c := range s.calls {
		c.withdraw()
	}
	s.mu.Unlock()
	s.askers.Wait()
}

func (s *session) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.postReply()
}

func (s *session) postReply() {
	if text := strings.TrimSpace(s.reply.String()); text != "" && s.taskID != "" {
		s.outbox.post(s.taskID, text)
		s.spoke = true
	}
	s.reply.Reset()
}

// SessionUpdate implements sdk.Client.
func (s *session) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n.SessionId != s.id || s.muted || s.id == "" {
		return nil
	}
	switch u := n.Update; {
	case u.AgentMessageChunk != nil:
		if !s.inTurn && s.reply.Len() == 0 {
			time.AfterFunc(flushDelay, s.flush)
		}
		s.reply.WriteString(blockText(u.AgentMessageChunk.Content))
	case u.ToolCall != nil:
		if s.reply.Len() > 0 && !strings.HasSuffix(s.reply.String(), "\n\n") {
			s.reply.WriteString("\n\n")
		}
		c := s.current(u.ToolCall.ToolCallId)
		c.mergeUpdate(startOf(u.ToolCall))
		if strings.TrimSpace(c.title) != "" {
			s.outbox.statusSoon(s.taskID, c.title)
		}
		s.settle(c)
	case u.ToolCallUpdate != nil:
		c := s.calls[u.ToolCallUpdate.ToolCallId]
		if c == nil {
			c = s.current(u.ToolCallUpdate.ToolCallId)
		}
		c.mergeUpdate(changeOf(u.ToolCallUpdate))
		s.settle(c)
	}
	return nil
}

// current returns this turn's call with the id. Some agents use the same ids in every turn.
func (s *session) current(id sdk.ToolCallId) *call {
	if c := s.calls[id]; c == nil || c.earlier {
		s.calls[id] = &call{id: id, described: make(chan struct{})}
	}
	return s.calls[id]
}

// settle reports the outcome of a call that has one, and forgets the call.
func (s *session) settle(c *call) {
	if c.status != sdk.ToolCallStatusCompleted && c.status != sdk.ToolCallStatusFailed {
		return
	}
	c.withdraw()
	for _, run := range c.runs {
		s.outbox.report(run.requestID, c.outcome(run.claimID))
	}
	delete(s.calls, c.id)
}

func blockText(block sdk.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	default:
		return "[something that is not text]"
	}
}
