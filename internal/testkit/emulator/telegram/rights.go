package telegram

import (
	"encoding/json"
	"maps"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// withheld is a set of permissions that are turned off.
type withheld map[emulator.Permission]bool

// flags returns the permissions as the API lists them.
func (w withheld) flags() map[string]bool {
	flags := map[string]bool{
		"can_send_messages":     !w[emulator.MayPost],
		"can_send_documents":    !w[emulator.MayPost] && !w[emulator.MayAttach],
		"can_react_to_messages": !w[emulator.MayReact],
	}
	for _, name := range []string{
		"can_send_audios", "can_send_photos", "can_send_videos", "can_send_video_notes", "can_send_voice_notes",
		"can_send_polls", "can_send_other_messages", "can_add_web_page_previews", "can_edit_tag", "can_change_info",
		"can_invite_users", "can_pin_messages", "can_manage_topics",
	} {
		flags[name] = false
	}
	return flags
}

// isAdmin reports whether the bot is an admin, which a restricted member cannot be.
func (c *chat) isAdmin() bool {
	return c.makesTopics && c.info.Type != "private" && len(c.fromBot) == 0
}

func (c *chat) allows(p emulator.Permission) bool {
	return c.isAdmin() || !c.fromBot[p] && !c.fromMembers[p]
}

// membership is the bot's place in a chat.
func (c *chat) membership() member {
	switch {
	case c.blocked:
		return member{User: botUser, Status: "kicked", UntilDate: new(0)}
	case len(c.fromBot) > 0:
		flags := c.fromBot.flags()
		flags["is_member"] = true
		return member{User: botUser, Status: "restricted", UntilDate: new(0), Flags: flags}
	case c.isAdmin():
		flags := map[string]bool{"can_manage_chat": true, "can_manage_topics": true}
		for _, name := range []string{
			"can_be_edited", "is_anonymous", "can_delete_messages", "can_manage_video_chats", "can_restrict_members",
			"can_promote_members", "can_change_info", "can_invite_users", "can_post_stories", "can_edit_stories",
			"can_delete_stories",
		} {
			flags[name] = false
		}
		return member{User: botUser, Status: "administrator", Flags: flags}
	}
	return member{User: botUser, Status: "member"}
}

// MarshalJSON puts the flags beside the other fields.
func (m member) MarshalJSON() ([]byte, error) {
	fields := map[string]json.RawMessage{"user": encode(m.User), "status": encode(m.Status)}
	if m.UntilDate != nil {
		fields["until_date"] = encode(m.UntilDate)
	}
	for name, on := range m.Flags {
		fields[name] = encode(on)
	}
	return json.Marshal(fields)
}

// changeMember applies a change to the bot's membership, and tells the bot.
func (s *Server) changeMember(c *chat, by user, apply func()) emulator.Event {
	change := memberUpdate{Chat: c.info, From: by, Date: s.now().Unix(), Old: c.membership()}
	apply()
	change.New = c.membership()
	return s.push("", "my_chat_member", encode(change), true)
}

// Forbid implements emulator.App, as an admin who restricts the bot alone.
func (s *Server) Forbid(chat string, p emulator.Permission) (allow func()) {
	s.t.Helper()
	defer s.change()()
	c := s.chat(chat)
	admin := user{ID: firstUserID - 1, FirstName: "Admin"}
	s.changeMember(c, admin, func() { c.fromBot = c.fromBot.with(p) })
	return func() {
		defer s.change()()
		s.changeMember(c, admin, func() { delete(c.fromBot, p) })
	}
}

// ForbidMembers takes a permission from all but a group's admins. Telegram tells the bot of neither change.
func (s *Server) ForbidMembers(chat string, p emulator.Permission) (allow func()) {
	s.t.Helper()
	defer s.change()()
	c := s.chat(chat)
	c.fromMembers = c.fromMembers.with(p)
	return func() {
		defer s.change()()
		delete(c.fromMembers, p)
	}
}

func (w withheld) with(p emulator.Permission) withheld {
	more := withheld{p: true}
	maps.Copy(more, w)
	return more
}

// getChatMember knows only the bot.
func (s *Server) getChatMember(r *request) (any, *refusal) {
	c, refused := s.writable(r)
	if refused != nil {
		return nil, refused
	}
	if r.params["user_id"] != formatID(botUser.ID) {
		return nil, badRequest("member not found")
	}
	return c.membership(), nil
}

func (s *Server) getChat(r *request) (any, *refusal) {
	c, refused := s.writable(r)
	if refused != nil {
		return nil, refused
	}
	info := fullChatInfo{chatInfo: c.info, MaxReactions: 11, Gifts: map[string]bool{
		"unlimited_gifts": false, "limited_gifts": false, "unique_gifts": false, "premium_subscription": false,
		"gifts_from_channels": false,
	}}
	if c.info.Type != "private" {
		info.Permissions = c.fromMembers.flags()
	}
	return info, nil
}
