package telegram

import (
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

type press struct {
	at    time.Time
	toast *emulator.Toast
}

// NewUser implements emulator.Platform.
func (s *Server) NewUser(name string) emulator.User {
	defer s.change()()
	u := user{ID: firstUserID + int64(len(s.users)), FirstName: name}
	id := formatID(u.ID)
	s.users[id] = u
	s.chats[id] = &chat{info: chatInfo{ID: u.ID, Type: "private", FirstName: name}}
	return emulator.User{ID: id, Name: name, DM: emulator.Place{Chat: id}}
}

func (s *Server) user(u emulator.User) user {
	s.t.Helper()
	found, ok := s.users[u.ID]
	if !ok {
		s.t.Fatalf("there is no user %q", u.ID)
	}
	return found
}

// NewGroup implements emulator.Platform. The bot hears all that is said there,
// unless SetPrivacy is on.
func (s *Server) NewGroup(title string) string {
	defer s.change()()
	return formatID(s.addGroup(firstGroup, "supergroup", title).info.ID)
}

// NewBasicGroup makes a group that is not yet a supergroup.
func (s *Server) NewBasicGroup(title string) string {
	defer s.change()()
	return formatID(s.addGroup(firstBasic, "group", title).info.ID)
}

func (s *Server) addGroup(firstID int64, kind, title string) *chat {
	c := &chat{info: chatInfo{ID: firstID - int64(len(s.chats)), Type: kind, Title: title}, started: true}
	s.chats[formatID(c.info.ID)] = c
	return c
}

// Upgrade turns a basic group into a supergroup, which has a new id and none of
// the messages. Each of the two chats gets a notice; the later one is returned.
func (s *Server) Upgrade(u emulator.User, group string) (supergroup string, notice emulator.Event) {
	s.t.Helper()
	defer s.change()()
	old := s.chat(group)
	upgraded := s.addGroup(firstGroup, "supergroup", old.info.Title)
	old.movedTo = upgraded.info.ID
	last, first := old.add(s.user(u), 0, 0, s.now()), upgraded.add(s.user(u), 0, 0, s.now())
	last.wire.MigrateTo, first.wire.MigrateFrom = upgraded.info.ID, old.info.ID
	s.push(last.view.ID, "message", encode(last.wire), true)
	return formatID(upgraded.info.ID), s.push(first.view.ID, "message", encode(first.wire), true)
}

// SetPrivacy sets the mode in which, of a group's messages, the bot hears only
// commands and replies to itself.
func (s *Server) SetPrivacy(on bool) {
	defer s.change()()
	s.privacy = on
}

// NewThread implements emulator.Platform, with a topic, in a private chat too.
// The bot opens it, so that its opening message is easy to mistake for a card.
func (s *Server) NewThread(chat string) emulator.Place {
	s.t.Helper()
	defer s.change()()
	c := s.chat(chat)
	c.info.IsForum = c.info.Type == "supergroup"
	return emulator.Place{Chat: chat, Thread: c.addTopic("Topic "+formatID(len(c.posts)+1), s.now()).view.ID}
}

// Say implements emulator.Platform.
func (s *Server) Say(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	return s.write(u, at, "", func(m *message) { m.Text, m.Entities = typed(text) })
}

// Reply implements emulator.Platform.
func (s *Server) Reply(u emulator.User, to emulator.Message, text string) emulator.Event {
	s.t.Helper()
	return s.write(u, to.Place, to.ID, func(m *message) { m.Text, m.Entities = typed(text) })
}

// Mention implements emulator.Platform.
func (s *Server) Mention(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	return s.Say(u, at, s.BotName()+" "+text)
}

// Command implements emulator.Platform. It is a message like any other, and in a
// group the app's menu adds the bot's name.
func (s *Server) Command(u emulator.User, at emulator.Place, line string) emulator.Event {
	s.t.Helper()
	name, rest, _ := strings.Cut(line, " ")
	if at.Chat != u.DM.Chat {
		name += s.BotName()
	}
	return s.Say(u, at, "/"+name+" "+rest)
}

// typed returns text as a person's client sends it.
func typed(text string) (string, []Entity) {
	f, _ := format(strings.ToValidUTF8(text, "\uFFFD"), nil)
	return f.text, f.entities
}

func (s *Server) write(u emulator.User, at emulator.Place, replyTo string, fill func(*message)) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c := s.chat(at.Chat)
	c.started = true
	p := c.add(s.user(u), parseID(at.Thread), parseID(replyTo), s.now())
	fill(&p.wire)
	return s.pushPost("message", c, p)
}

// pushPost tells the bot of a person's message, if it may hear it.
func (s *Server) pushPost(kind string, c *chat, p *post) emulator.Event {
	parent := c.post(p.replyTo)
	forBot := strings.HasPrefix(p.wire.Text, "/") || parent != nil && parent.byBot()
	heard := !s.privacy || c.makesTopics || c.info.Type == "private" || forBot
	e := s.push(p.view.ID, kind, encode(c.show(p)), heard)
	s.queue.all[e.Delivery-1].chat = c
	return e
}

// Press implements emulator.Platform.
func (s *Server) Press(u emulator.User, m emulator.Message, label string) emulator.Event {
	s.t.Helper()
	b, _ := m.Button(label)
	if b.Data == "" {
		s.t.Fatalf("there is no button %q to press among %v on %q", label, m.Buttons, m.Text)
	}
	return s.PressData(u, m, b.Data)
}

// PressData implements emulator.Platform. If the chat has no such message, the
// press carries an inaccessible one, whose date is zero.
func (s *Server) PressData(u emulator.User, m emulator.Message, data string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c := s.chat(m.Chat)
	q := callbackQuery{
		ID:           formatID(4_000_000_000_000_000_001 + int64(len(s.queue.all))),
		From:         s.user(u),
		Message:      message{ID: parseID(m.ID), Chat: c.info},
		ChatInstance: m.Chat,
		Data:         data,
	}
	if p := c.post(q.Message.ID); p != nil {
		q.Message = c.show(p)
	}
	s.presses[q.ID] = &press{at: s.now()}
	return s.push(q.ID, "callback_query", encode(q), true)
}

// Toast implements emulator.Platform.
func (s *Server) Toast(e emulator.Event) (emulator.Toast, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.presses[e.ID]; p != nil && p.toast != nil {
		return *p.toast, true
	}
	if e.Delivery > 0 && s.queue.all[e.Delivery-1].chat != nil {
		p := s.queue.all[e.Delivery-1].chat.post(parseID(e.ID))
		if p != nil && p.toast != nil {
			return *p.toast, true
		}
	}
	return emulator.Toast{}, false
}

// Delete implements emulator.Platform. Telegram does not tell the bot.
func (s *Server) Delete(m emulator.Message) {
	s.t.Helper()
	defer s.change()()
	if c, id := s.chat(m.Chat), parseID(m.ID); c.post(id) != nil {
		c.posts[id-1] = nil
	}
}

// Block implements emulator.Platform.
func (s *Server) Block(u emulator.User) emulator.Event { return s.setBlocked(u, u.DM.Chat, true) }

// Unblock implements emulator.Platform.
func (s *Server) Unblock(u emulator.User) emulator.Event { return s.setBlocked(u, u.DM.Chat, false) }

// Kick bans the bot from a group.
func (s *Server) Kick(u emulator.User, group string) emulator.Event {
	return s.setBlocked(u, group, true)
}

// Invite adds the bot to a group again.
func (s *Server) Invite(u emulator.User, group string) emulator.Event {
	return s.setBlocked(u, group, false)
}

func (s *Server) setBlocked(u emulator.User, chat string, blocked bool) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c := s.chat(chat)
	return s.changeMember(c, s.user(u), func() { c.blocked = blocked })
}
