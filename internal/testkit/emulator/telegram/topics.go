package telegram

import (
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const maxTopicName = 128

// addTopic returns the message that opens a new topic.
func (c *chat) addTopic(name string, now time.Time) *post {
	p := c.add(botUser, 0, 0, now)
	p.wire.ThreadID, p.wire.IsTopicMessage = p.wire.ID, true
	p.wire.TopicCreated = &topicCreated{Name: name, IconColor: 0x6FB9F0}
	return p
}

func (s *Server) createForumTopic(r *request) (any, *refusal) {
	c, refused := s.writable(r)
	name := strings.TrimSpace(r.params["name"])
	switch {
	case refused != nil:
		return nil, refused
	case !c.makesTopics && c.info.IsForum:
		return nil, badRequest("not enough rights to create a topic")
	case !c.makesTopics:
		return nil, badRequest("the chat is not a forum")
	case name == "" || width(name) > maxTopicName:
		return nil, badRequest("TOPIC_TITLE_INVALID")
	}
	opening := c.addTopic(name, s.now()).wire
	return struct {
		ID int `json:"message_thread_id"`
		*topicCreated
	}{opening.ID, opening.TopicCreated}, nil
}

// AllowTopics lets the bot make topics in a chat. A group becomes a forum with the
// bot as an admin, who hears everything.
func (s *Server) AllowTopics(chat string) {
	s.t.Helper()
	defer s.change()()
	c := s.chat(chat)
	c.makesTopics, c.info.IsForum = true, c.info.Type == "supergroup"
}

// TopicName returns the name of a topic.
func (s *Server) TopicName(at emulator.Place) string {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.topic(at).wire.TopicCreated.Name
}

// CloseTopic makes a topic take no more messages from the bot.
func (s *Server) CloseTopic(at emulator.Place) {
	s.t.Helper()
	defer s.change()()
	s.topic(at).closed = true
}

// DeleteTopic deletes a topic and its messages. Telegram does not tell the bot.
func (s *Server) DeleteTopic(at emulator.Place) {
	s.t.Helper()
	defer s.change()()
	c, id := s.chat(at.Chat), s.topic(at).wire.ID
	for i, p := range c.posts {
		if p != nil && p.wire.IsTopicMessage && p.wire.ThreadID == id {
			c.posts[i] = nil
		}
	}
}

func (s *Server) topic(at emulator.Place) *post {
	s.t.Helper()
	c, id := s.chat(at.Chat), parseID(at.Thread)
	if !c.hasTopic(id) {
		s.t.Fatalf("there is no topic %+v", at)
	}
	return c.post(id)
}
