package discord

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

var _ emulator.App = (*Server)(nil)

// written finds a person's message.
func (s *Server) written(sent emulator.Event) (*channel, *message) {
	s.t.Helper()
	for _, c := range s.channels {
		if m := c.find(sent.ID); m != nil {
			return c, m
		}
	}
	s.t.Fatalf("there is no message %s", sent.ID)
	return nil, nil
}

// EditText implements emulator.App. A mention of the bot that began the message stays.
func (s *Server) EditText(u emulator.User, sent emulator.Event, text string) emulator.Event {
	s.t.Helper()
	if startsWithMention(s.contentOf(sent)) && !startsWithMention(text) {
		text = BotMention + " " + text
	}
	return s.Rewrite(u, sent, text)
}

func (s *Server) contentOf(sent emulator.Event) string {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	_, m := s.written(sent)
	return m.Content
}

// Rewrite is EditText for the whole text.
func (s *Server) Rewrite(u emulator.User, sent emulator.Event, text string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c, m := s.written(sent)
	if m.Author.ID != u.ID || m.Flags&(voiceMessage|hasSnapshot) != 0 {
		s.t.Fatalf("%s cannot edit the message %s", u.Name, sent.ID)
	}
	s.write(m, text)
	m.Edited = new(s.now())
	return s.track(s.announceMessage("MESSAGE_UPDATE", c, m))
}

// Pin pins a message. Discord reports that as an update, as it does a link's preview.
func (s *Server) Pin(sent emulator.Event) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c, m := s.written(sent)
	m.Pinned = true
	return s.track(s.announceMessage("MESSAGE_UPDATE", c, m))
}

// Forward implements emulator.App. A forward does not name its author, and its
// comment follows as a message of its own, with nothing to link the two.
func (s *Server) Forward(u emulator.User, at emulator.Place, comment string, _ emulator.User, text string) []emulator.Event {
	s.t.Helper()
	return s.ForwardContent(u, at, comment, Content{Text: text})
}

// Content is what a message holds. Embeds, Components and Poll are JSON as Discord sends it.
type Content struct {
	Text                     string
	Files                    []emulator.File
	Embeds, Components, Poll json.RawMessage
}

func (s *Server) fill(m *message, content Content) {
	s.t.Helper()
	s.write(m, content.Text)
	for _, f := range content.Files {
		m.Attachments = append(m.Attachments, s.newAttachment(f))
	}
	m.Poll = content.Poll
	if content.Embeds != nil && json.Unmarshal(content.Embeds, &m.Embeds) != nil ||
		content.Components != nil && json.Unmarshal(content.Components, &m.Components) != nil {
		s.t.Fatalf("embeds and components are JSON arrays")
	}
}

// SendContent posts a message, as a reply to another person's unless replyTo is zero.
func (s *Server) SendContent(u emulator.User, at emulator.Place, replyTo emulator.Event, content Content) emulator.Event {
	s.t.Helper()
	return s.compose(u, at, func(m *message) {
		if replyTo.ID != "" {
			m.answer(replyTo.ID)
		}
		s.fill(m, content)
	})
}

// ForwardContent is Forward for a message with more than text.
func (s *Server) ForwardContent(u emulator.User, at emulator.Place, comment string, content Content) []emulator.Event {
	s.t.Helper()
	defer s.change()()
	c := s.channelAt(at)
	var original message
	s.fill(&original, content)
	original.Timestamp = s.now()
	forward := s.newMessage(c, s.users[u.ID])
	forward.Flags = hasSnapshot
	forward.Reference = &reference{Type: forwardReference, MessageID: s.newID(), ChannelID: s.newID()}
	forward.Snapshots = []snapshot{{original.wireContent}}
	events := []emulator.Event{s.track(s.post(c, &forward))}
	if comment != "" {
		m := s.newMessage(c, s.users[u.ID])
		s.write(&m, comment)
		events = append(events, s.track(s.post(c, &m)))
	}
	return events
}

// Paste implements emulator.App. The app makes a file of text that is too long.
func (s *Server) Paste(u emulator.User, at emulator.Place, text string) []emulator.Event {
	s.t.Helper()
	if width(text) <= 2000 {
		return []emulator.Event{s.Say(u, at, text)}
	}
	return s.Upload(u, at, nil, "", emulator.File{Name: "message.txt", Data: []byte(text)})
}

// Speak implements emulator.App.
func (s *Server) Speak(u emulator.User, at emulator.Place, audio []byte) emulator.Event {
	s.t.Helper()
	return s.compose(u, at, func(m *message) {
		a := s.newAttachment(emulator.File{Name: "voice-message.ogg", Data: audio})
		a.ContentType, a.Seconds, a.Waveform = "audio/ogg", 2.5, "ACBAYEAgAA=="
		m.Flags, m.Attachments = voiceMessage, list[attachment]{a}
	})
}

// SendOther implements emulator.App, with a sticker.
func (s *Server) SendOther(u emulator.User, at emulator.Place) emulator.Event {
	s.t.Helper()
	return s.compose(u, at, func(m *message) {
		m.Stickers = fmt.Appendf(nil, `[{"id":%q,"name":"Wave","format_type":3}]`, s.newID())
	})
}

// Reactions implements emulator.App.
func (s *Server) Reactions(sent emulator.Event) []string {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	_, m := s.written(sent)
	return slices.Clone(m.reactions)
}
