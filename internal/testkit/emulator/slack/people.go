package slack

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

func (s *Server) newChat(prefix, kind, user string) string {
	c := &chat{id: s.nextID(prefix), kind: kind, user: user, forbidden: map[emulator.Permission]bool{}}
	s.chats[c.id] = c
	return c.id
}

func (s *Server) mustChat(id string) *chat {
	s.t.Helper()
	if s.chats[id] == nil {
		s.t.Fatalf("there is no chat %q", id)
	}
	return s.chats[id]
}

// NewUser implements emulator.Platform.
func (s *Server) NewUser(name string) emulator.User {
	defer s.change()()
	id := s.nextID("U")
	return emulator.User{ID: id, Name: name, DM: emulator.Place{Chat: s.newChat("D", "im", id)}}
}

// NewGroup implements emulator.Platform. It makes a public channel.
func (s *Server) NewGroup(string) string {
	defer s.change()()
	return s.newChat("C", "channel", "")
}

// NewPrivateChannel is NewGroup for a private channel.
func (s *Server) NewPrivateChannel() string {
	defer s.change()()
	return s.newChat("C", "group", "")
}

// NewThread implements emulator.Platform. The app was never told of its parent,
// which is another bot's.
func (s *Server) NewThread(chat string) emulator.Place {
	s.t.Helper()
	defer s.change()()
	c, parent := s.mustChat(chat), &message{ts: s.nextTS(), user: "USLACKBOT", text: "A reminder", subtype: "bot_message"}
	c.messages = append(c.messages, parent)
	return emulator.Place{Chat: chat, Thread: parent.ts}
}

func (s *Server) say(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	m := &message{thread: at.Thread, user: u.ID}
	m.write(text)
	return s.addTyped(at.Chat, m)
}

func (s *Server) addTyped(chat string, m *message) emulator.Event {
	s.t.Helper()
	posted := s.add(s.mustChat(chat), m)
	if e := s.event(posted); e != nil {
		e.user, e.chat = m.user, chat
	}
	return posted
}

// Say implements emulator.Platform.
func (s *Server) Say(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	return s.say(u, at, typed(text))
}

// Reply implements emulator.Platform. A reply is a message in the thread.
func (s *Server) Reply(u emulator.User, to emulator.Message, text string) emulator.Event {
	s.t.Helper()
	return s.Say(u, emulator.Place{Chat: to.Chat, Thread: to.ID}, text)
}

// Mention implements emulator.Platform.
func (s *Server) Mention(u emulator.User, at emulator.Place, text string) emulator.Event {
	s.t.Helper()
	return s.say(u, at, botMention+typed(text))
}

// Command implements emulator.Platform. An app's slash command does not work in
// a thread, so there the person types "!" and the line. Elsewhere it works in any
// chat, even one that the bot is not in.
func (s *Server) Command(u emulator.User, at emulator.Place, line string) emulator.Event {
	s.t.Helper()
	if at.Thread != "" {
		return s.Say(u, at, "!"+line)
	}
	defer s.change()()
	if s.need("commands") != nil {
		s.t.Fatalf("%s is not a command without the commands scope", s.command)
	}
	h := happening{kind: "slash_commands", user: u.ID, chat: at.Chat, trigger: rand.Text(), response: rand.Text()}
	name := "general"
	if strings.HasPrefix(at.Chat, "D") {
		name = "directmessage"
	}
	h.id, h.payload = h.trigger, object{
		"team_id": teamID, "api_app_id": appID, "channel_id": at.Chat, "channel_name": name, "user_id": u.ID, "user_name": u.Name,
		"command": s.command, "text": escape.Replace(line), "trigger_id": h.trigger, "response_url": s.responseURL(h),
	}
	return s.deliver(h)
}

func (s *Server) responseURL(h happening) string {
	return "http://" + s.port.Addr() + "/actions/" + h.response
}

func (s *Server) interaction(u emulator.User, chat, kind string, payload object) happening {
	h := happening{kind: "interactive", user: u.ID, chat: chat, trigger: rand.Text(), payload: payload}
	payload["type"], payload["api_app_id"], payload["trigger_id"] = kind, appID, h.trigger
	payload["team"] = object{"id": teamID, "domain": "example"}
	payload["user"] = object{"id": u.ID, "username": u.Name, "name": u.Name, "team_id": teamID}
	return h
}

// Press implements emulator.Platform. A link button tells the app too.
func (s *Server) Press(u emulator.User, m emulator.Message, label string) emulator.Event {
	s.t.Helper()
	button, found := m.Button(label)
	if !found {
		s.t.Fatalf("there is no button %q in %v", label, m.Buttons)
	}
	return s.press(u, m, button)
}

// PressData implements emulator.Platform.
func (s *Server) PressData(u emulator.User, m emulator.Message, data string) emulator.Event {
	return s.press(u, m, emulator.Button{Label: "Made up", Data: data})
}

func (s *Server) press(u emulator.User, m emulator.Message, button emulator.Button) emulator.Event {
	defer s.change()()
	ts, ids := s.nextTS(), controlIDs{"stale", "stale"}
	container := object{"type": "message", "channel_id": m.Chat, "message_ts": m.ID, "is_ephemeral": false}
	payload := object{"container": container, "channel": object{"id": m.Chat}}
	if c := s.chats[m.Chat]; c != nil && c.find(m.ID) != nil {
		current := c.find(m.ID)
		wire := c.wire(current, true)
		if payload["message"] = wire; wire["thread_ts"] != nil {
			container["thread_ts"] = wire["thread_ts"]
		}
		if current.shown != nil && current.shown.ids[button] != (controlIDs{}) {
			ids = current.shown.ids[button]
		}
	}
	action := object{
		"type": "button", "block_id": ids.block, "action_id": ids.action, "action_ts": ts,
		"text": object{"type": "plain_text", "text": button.Label},
	}
	if button.Data != "" {
		action["value"] = button.Data
	}
	h := s.interaction(u, m.Chat, "block_actions", payload)
	h.id, h.response = ts, rand.Text()
	payload["actions"], payload["response_url"] = []object{action}, s.responseURL(h)
	return s.deliver(h)
}

// Delete implements emulator.Platform. A message with replies leaves a tombstone.
func (s *Server) Delete(m emulator.Message) {
	s.t.Helper()
	defer s.change()()
	c := s.mustChat(m.Chat)
	gone := c.find(m.ID)
	switch {
	case gone == nil:
		s.t.Fatalf("there is no message %q", m.ID)
	case len(c.repliesTo(m.ID)) > 0:
		*gone = message{ts: m.ID, user: "USLACKBOT", text: "This message was deleted.", subtype: "tombstone"}
		s.announce(c, s.nextTS(), object{"subtype": "message_changed", "hidden": true, "message": c.wire(gone, false)})
	default:
		c.messages = slices.DeleteFunc(c.messages, func(other *message) bool { return other == gone })
		s.announce(c, s.nextTS(), object{"subtype": "message_deleted", "hidden": true, "deleted_ts": m.ID})
	}
}

// Block implements emulator.Platform. Nobody can block an app on Slack, so this
// closes the DM as deactivating its person would. The app is not told.
func (s *Server) Block(u emulator.User) emulator.Event {
	return s.setClosed(u.DM.Chat, "channel_not_found", "", "")
}

// Unblock implements emulator.Platform.
func (s *Server) Unblock(u emulator.User) emulator.Event { return s.setClosed(u.DM.Chat, "", "", "") }

// Archive archives a channel.
func (s *Server) Archive(u emulator.User, chat string) emulator.Event {
	return s.setClosed(chat, "is_archived", "channel_archive", u.ID)
}

// Unarchive undoes Archive.
func (s *Server) Unarchive(u emulator.User, chat string) emulator.Event {
	return s.setClosed(chat, "", "channel_unarchive", u.ID)
}

// Kick removes the bot from a channel, whose messages then no longer reach it.
func (s *Server) Kick(chat string) { s.setClosed(chat, "not_in_channel", "channel_leave", botUserID) }

// Invite undoes Kick.
func (s *Server) Invite(chat string) emulator.Event {
	return s.setClosed(chat, "", "channel_join", botUserID)
}

func (s *Server) setClosed(chat, code, subtype, user string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c := s.mustChat(chat)
	if c.closed = code; subtype == "" {
		return emulator.Event{}
	}
	return s.add(c, &message{user: user, subtype: subtype, text: subtype})
}
