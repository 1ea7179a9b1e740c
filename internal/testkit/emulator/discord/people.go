package discord

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const botMention = "<@" + botID + ">"

// Say implements emulator.Platform. In a server, the bot cannot read the text
// unless it is mentioned there.
func (s *Server) Say(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	return s.say(u, at, text, "", false)
}

// Mention implements emulator.Platform.
func (s *Server) Mention(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	return s.Say(u, at, botMention+" "+text)
}

// Reply implements emulator.Platform. The reply mentions the bot, as is the default.
func (s *Server) Reply(u emulator.User, to emulator.Message, text string) emulator.Event {
	s.t.Helper()
	return s.say(u, to.Place, text, to.ID, true)
}

// ReplyQuietly is Reply with the mention switched off.
func (s *Server) ReplyQuietly(u emulator.User, to emulator.Message, text string) emulator.Event {
	s.t.Helper()
	return s.say(u, to.Place, text, to.ID, false)
}

func (s *Server) say(u emulator.User, at emulator.Place, text, replyTo string, ping bool, files ...emulator.File) emulator.Event {
	s.t.Helper()
	defer s.change()()
	if n := width(strings.TrimSpace(text)); n > 4000 || n+len(files) == 0 {
		s.t.Fatalf("nobody can send a message of %d characters", width(text))
	}
	c := s.channelAt(at)
	m := s.newMessage(c, s.users[u.ID])
	m.Content = strings.TrimSpace(text)
	for _, f := range files {
		m.Attachments = append(m.Attachments, s.newAttachment(f))
	}
	if replyTo != "" {
		m.answer(replyTo)
	}
	if ping || strings.Contains(text, botMention) {
		m.Mentions = list[user]{botUser}
	}
	return s.track(s.post(c, &m))
}

// Delete implements emulator.Platform.
func (s *Server) Delete(m emulator.Message) {
	s.t.Helper()
	defer s.change()()
	c := s.remove(m)
	s.announce("MESSAGE_DELETE", c.intent(), c, fmt.Appendf(nil, `{"id":%q,%s}`, m.ID, c.address()))
}

// DeleteInBulk deletes messages of one channel in one event, as a moderator's bot does.
func (s *Server) DeleteInBulk(messages ...emulator.Message) {
	s.t.Helper()
	defer s.change()()
	var c *channel
	var ids []string
	for _, m := range messages {
		c, ids = s.remove(m), append(ids, m.ID)
	}
	s.announce("MESSAGE_DELETE_BULK", intentGuildMessages, c, fmt.Appendf(nil, `{"ids":%s,%s}`, encode(ids), c.address()))
}

func (s *Server) remove(m emulator.Message) *channel {
	s.t.Helper()
	c := s.channelAt(m.Place)
	if c.find(m.ID) == nil {
		s.t.Fatalf("there is no message %s to delete", m.ID)
	}
	c.messages = slices.DeleteFunc(c.messages, func(other *message) bool { return other.ID == m.ID })
	return c
}

// address returns the JSON members by which an event names the channel.
func (c *channel) address() string {
	if c.GuildID == "" {
		return fmt.Sprintf(`"channel_id":%q`, c.ID)
	}
	return fmt.Sprintf(`"channel_id":%q,"guild_id":%q`, c.ID, c.GuildID)
}
