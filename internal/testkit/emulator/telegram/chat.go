package telegram

import (
	"strconv"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

type chat struct {
	info    chatInfo
	started bool // a bot cannot write first
	blocked bool
	// makesTopics says that the bot may make topics.
	makesTopics bool
	// fromBot is withheld from the bot alone, and fromMembers from all who are no admins.
	fromBot, fromMembers withheld
	// movedTo is the supergroup that a basic group has become.
	movedTo int64
	// posts is indexed by message id, from 1, and so ids repeat across chats.
	// A deleted message leaves nil.
	posts []*post
}

// post is a message by anyone.
type post struct {
	wire    message // without the message that it replies to
	replyTo int
	// closed is set on the message that opens a closed topic.
	closed bool
	view   emulator.Message
	// reactions and toast are what the bot gave to a person's message.
	reactions []string
	toast     *emulator.Toast
}

// byBot reports whether the bot wrote the message, which it did not if it opens a topic.
func (p *post) byBot() bool { return p.wire.From.ID == botID && p.wire.TopicCreated == nil }

func (c *chat) post(id int) *post {
	if id < 1 || id > len(c.posts) {
		return nil
	}
	return c.posts[id-1]
}

func (c *chat) hasTopic(id int) bool {
	p := c.post(id)
	return p != nil && p.wire.TopicCreated != nil
}

// add appends an empty message. Both topic and replyTo may be zero.
func (c *chat) add(from user, topic, replyTo int, now time.Time) *post {
	id := len(c.posts) + 1
	p := &post{
		wire:    message{ID: id, From: &from, Chat: c.info, Date: now.Unix(), ThreadID: topic, IsTopicMessage: topic != 0},
		replyTo: replyTo,
		view: emulator.Message{
			Place:   emulator.Place{Chat: formatID(c.info.ID), Thread: formatID(topic)},
			ID:      formatID(id),
			ReplyTo: formatID(replyTo),
		},
	}
	switch parent := c.post(replyTo); {
	case parent == nil:
		// In a topic, a message that is no reply points at the opening message.
		p.replyTo = topic
	case topic == 0 && c.info.Type == "supergroup":
		// A chain of replies has a thread id too, which is not a topic's.
		if p.wire.ThreadID = parent.wire.ThreadID; p.wire.ThreadID == 0 {
			p.wire.ThreadID = replyTo
		}
	}
	c.posts = append(c.posts, p)
	return p
}

// show returns a message as the API gives it, with its parent one level deep.
func (c *chat) show(p *post) message {
	m := p.wire
	if parent := c.post(p.replyTo); parent != nil {
		m.ReplyTo = new(parent.wire)
	}
	return m
}

func formatID[N int | int64](id N) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(int64(id), 10)
}

func parseID(id string) int {
	n, _ := strconv.Atoi(id)
	return n
}

// Messages implements emulator.Platform.
func (s *Server) Messages(chat string) []emulator.Message {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	var shown []emulator.Message
	for _, p := range s.chat(chat).posts {
		if p != nil && p.byBot() {
			shown = append(shown, p.view)
		}
	}
	return shown
}

// Message implements emulator.Platform.
func (s *Server) Message(chat, id string) (emulator.Message, bool) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.chat(chat).post(parseID(id)); p != nil && p.byBot() {
		return p.view, true
	}
	return emulator.Message{}, false
}

// Entities returns the formatting that a message has now.
func (s *Server) Entities(m emulator.Message) []Entity {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.chat(m.Chat).post(parseID(m.ID))
	if p == nil {
		return nil
	}
	if p.wire.Text == "" {
		return p.wire.CaptionEntities
	}
	return p.wire.Entities
}

// chat finds a chat that a test names.
func (s *Server) chat(id string) *chat {
	s.t.Helper()
	c := s.chats[id]
	if c == nil {
		s.t.Fatalf("there is no chat %q", id)
	}
	return c
}
