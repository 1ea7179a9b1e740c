package discord

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// BotMention is the text that mentions the bot.
const BotMention = "<@" + botID + ">"

// Say implements emulator.Platform. In a server, the bot cannot read the text
// unless it is mentioned there.
func (s *Server) Say(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	return s.say(u, at, text, "", false)
}

// Mention implements emulator.Platform.
func (s *Server) Mention(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	return s.Say(u, at, BotMention+" "+text)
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
	if n := width(strings.TrimSpace(text)); n > 4000 || n+len(files) == 0 {
		s.t.Fatalf("nobody can send a message of %d characters", width(text))
	}
	return s.compose(u, at, func(m *message) {
		if replyTo != "" {
			m.answer(replyTo)
		}
		if ping {
			m.pinged = list[user]{botUser}
		}
		s.fill(m, Content{Text: text, Files: files})
	})
}

// compose posts a person's message once fill has written it.
func (s *Server) compose(u emulator.User, at emulator.Place, fill func(*message)) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c := s.channelAt(at)
	m := s.newMessage(c, s.users[u.ID])
	fill(&m)
	return s.track(s.post(c, &m))
}

var (
	userMention = regexp.MustCompile(`<@!?([0-9]+)>`)
	roleMention = regexp.MustCompile(`<@&([0-9]+)>`)
)

// mentioned lists the ids that a pattern finds, each once.
func mentioned(pattern *regexp.Regexp, content string) (ids []string) {
	for _, match := range pattern.FindAllStringSubmatch(content, -1) {
		if !slices.Contains(ids, match[1]) {
			ids = append(ids, match[1])
		}
	}
	return ids
}

func startsWithMention(text string) bool { return strings.HasPrefix(text, BotMention) }

// write sets a person's text, and whom it mentions.
func (s *Server) write(m *message, text string) {
	m.Content = strings.TrimSpace(text)
	m.Mentions, m.MentionRoles = slices.Clone(m.pinged), mentioned(roleMention, text)
	for _, id := range mentioned(userMention, text) {
		if u, known := s.users[id]; known {
			m.Mentions = append(m.Mentions, u)
		} else if id == botID && m.pinged == nil {
			m.Mentions = append(m.Mentions, botUser)
		}
	}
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
