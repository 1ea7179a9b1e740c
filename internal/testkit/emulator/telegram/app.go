package telegram

import (
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

var _ emulator.App = (*Server)(nil)

// EditText implements emulator.App. For a file it changes the caption.
func (s *Server) EditText(_ emulator.User, sent emulator.Event, text string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c, p := s.written(sent)
	if p.wire.Text != "" {
		p.wire.Text, p.wire.Entities = typed(text)
	} else {
		p.wire.Caption, p.wire.CaptionEntities = typed(text)
	}
	return s.pushEdit(c, p)
}

// Touch reports an edit that changes nothing, as Telegram may when a message gets its first reaction.
func (s *Server) Touch(sent emulator.Event) emulator.Event {
	s.t.Helper()
	defer s.change()()
	return s.pushEdit(s.written(sent))
}

func (s *Server) pushEdit(c *chat, p *post) emulator.Event {
	p.wire.EditDate = s.now().Unix()
	return s.pushPost("edited_message", c, p)
}

// written finds the person's message that an event brought.
func (s *Server) written(e emulator.Event) (*chat, *post) {
	s.t.Helper()
	c := s.queue.all[e.Delivery-1].chat
	if c == nil || c.post(parseID(e.ID)) == nil {
		s.t.Fatalf("%+v is no message that a person wrote", e)
	}
	return c, c.post(parseID(e.ID))
}

// Forward implements emulator.App. The comment is an ordinary message that goes first.
func (s *Server) Forward(
	u emulator.User, at emulator.Place, comment string, author emulator.User, text string,
) []emulator.Event {
	s.t.Helper()
	var events []emulator.Event
	if comment != "" {
		events = append(events, s.Say(u, at, comment))
	}
	return append(events, s.write(u, at, "", func(m *message) {
		m.Text, m.Entities = typed(text)
		m.ForwardOrigin = &forwardOrigin{Type: "user", Date: m.Date - 60, Sender: s.user(author)}
	}))
}

// Quote replies to a message, with a part of it picked out.
func (s *Server) Quote(u emulator.User, to emulator.Message, part, text string) emulator.Event {
	s.t.Helper()
	before, _, found := strings.Cut(to.Text, part)
	if !found {
		s.t.Fatalf("%q is not in %q", part, to.Text)
	}
	return s.write(u, to.Place, to.ID, func(m *message) {
		m.Text, m.Entities = typed(text)
		m.Quote = &textQuote{Text: part, Position: width(before), IsManual: true}
	})
}

// Paste implements emulator.App. It splits as the desktop app does, and so white space at a cut is lost.
func (s *Server) Paste(u emulator.User, at emulator.Place, text string) []emulator.Event {
	s.t.Helper()
	var events []emulator.Event
	for text != "" {
		part := firstPart(text)
		events = append(events, s.Say(u, at, part))
		text = text[len(part):]
	}
	return events
}

// firstPart ends at the best break in the second half of what a message holds, or else at the limit.
func firstPart(text string) string {
	units := utf16.Encode([]rune(text))
	if len(units) <= maxText {
		return text
	}
	most := strings.TrimSuffix(string(utf16.Decode(units[:maxText])), "\uFFFD")
	for _, gap := range []string{"\n\n", "\n", " "} {
		at := strings.LastIndex(most, gap)
		if at > 0 && width(most[:at]) > maxText/2 {
			return most[:at]
		}
	}
	return most
}

// Speak implements emulator.App.
func (s *Server) Speak(u emulator.User, at emulator.Place, audio []byte) emulator.Event {
	s.t.Helper()
	return s.write(u, at, "", func(m *message) {
		m.Voice = &voice{fileID: s.keep(at.Chat, "voice", audio), Duration: 2, MediaType: "audio/ogg", Size: len(audio)}
	})
}

// SendOther implements emulator.App, with a story. A bot learns only whose it is.
func (s *Server) SendOther(u emulator.User, at emulator.Place) emulator.Event {
	s.t.Helper()
	return s.write(u, at, "", func(m *message) { m.Story = &story{Chat: s.chat(u.DM.Chat).info, ID: 1} })
}

// Reactions implements emulator.App.
func (s *Server) Reactions(sent emulator.Event) []string {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	c, p := s.written(sent)
	return c.firstOfAlbum(p).reactions
}

// firstOfAlbum returns the message that holds the reactions to p.
func (c *chat) firstOfAlbum(p *post) *post {
	if p.wire.MediaGroup == "" {
		return p
	}
	inAlbum := func(other *post) bool { return other != nil && other.wire.MediaGroup == p.wire.MediaGroup }
	return c.posts[slices.IndexFunc(c.posts, inAlbum)]
}

// reactionEmoji are some of the few dozen that Telegram allows. It has no tick and no hourglass.
var reactionEmoji = []string{"👍", "👎", "👌", "👀", "✍", "🤔", "🫡", "🔥", "🎉"}

func (s *Server) setMessageReaction(r *request) (any, *refusal) {
	var reactions []struct{ Type, Emoji string }
	if refused := r.object("reaction", "reaction types", &reactions); refused != nil {
		return nil, refused
	}
	c, refused := s.writable(r)
	if refused != nil {
		return nil, refused
	}
	p := c.post(r.number("message_id"))
	switch {
	case p == nil:
		return nil, badRequest("message to react not found")
	case len(reactions) > 1:
		return nil, badRequest("REACTIONS_TOO_MANY")
	}
	var shown []string
	for _, reaction := range reactions {
		if reaction.Type != "emoji" || !slices.Contains(reactionEmoji, reaction.Emoji) || !c.allows(emulator.MayReact) {
			return nil, badRequest("REACTION_INVALID")
		}
		shown = append(shown, reaction.Emoji)
	}
	c.firstOfAlbum(p).reactions = shown
	return true, nil
}
