package slack

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// maxTyped is the most characters that one of a person's messages holds.
const maxTyped = 4000

var _ emulator.App = (*Server)(nil)

// written returns a message as a person's app sends it: as rich text, and again as marked-up text.
func written(u emulator.User, at emulator.Place, text string) *message {
	m := &message{thread: at.Thread, user: u.ID}
	m.write(typed(text))
	return m
}

// write sets a message's text, which is in Slack's markup, and the blocks that say the same.
func (m *message) write(text string) {
	m.text, m.blocks = text, nil
	var elements []object
	addWords := func(words string) {
		if words != "" {
			elements = append(elements, object{"type": "text", "text": unescape.Replace(words)})
		}
	}
	end := 0
	for _, at := range control.FindAllStringSubmatchIndex(text, -1) {
		addWords(text[end:at[0]])
		end = at[1]
		target, label, labelled := strings.Cut(unescape.Replace(text[at[2]:at[3]]), "|")
		switch {
		case strings.HasPrefix(target, "@"):
			elements = append(elements, object{"type": "user", "user_id": target[1:]})
		case labelled:
			elements = append(elements, object{"type": "link", "url": target, "text": label})
		default:
			elements = append(elements, object{"type": "link", "url": target})
		}
	}
	addWords(text[end:])
	if len(elements) > 0 {
		section := object{"type": "rich_text_section", "elements": elements}
		m.blocks = []byte("[" + string(encode(object{"type": "rich_text", "elements": []object{section}})) + "]")
	}
}

// sent returns a person's message and its chat, or nil if there is none.
func (s *Server) sent(e emulator.Event) (*chat, *message) {
	for _, c := range s.chats {
		if m := c.find(e.ID); m != nil {
			return c, m
		}
	}
	return nil, nil
}

// revise changes a person's message, and tells the app.
func (s *Server) revise(sent emulator.Event, change func(*message)) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c, m := s.sent(sent)
	if m == nil {
		s.t.Fatalf("there is no message %q", sent.ID)
		return emulator.Event{}
	}
	before := c.wire(m, false)
	change(m)
	changed := s.announce(c, s.nextTS(), object{
		"subtype": "message_changed", "hidden": true, "message": c.wire(m, false), "previous_message": before,
	})
	if e := s.event(changed); e != nil {
		e.user, e.chat = m.user, c.id
	}
	return emulator.Event{ID: m.ts, Delivery: changed.Delivery}
}

// EditText implements emulator.App. Slack gives the time of an edit in whole seconds.
func (s *Server) EditText(u emulator.User, sent emulator.Event, text string) emulator.Event {
	s.t.Helper()
	return s.revise(sent, func(m *message) {
		mention := ""
		if strings.HasPrefix(m.text, botMention) {
			mention = botMention
		}
		m.write(mention + typed(text))
		m.set("edited", object{"user": u.ID, "ts": fmt.Sprintf("%d.000000", s.now().Unix())})
	})
}

// Unfurl adds the preview of a link to a person's message, as Slack does a moment after it was sent.
func (s *Server) Unfurl(sent emulator.Event, link string) emulator.Event {
	s.t.Helper()
	return s.revise(sent, func(m *message) {
		m.set("attachments", []object{{
			"id": 1, "from_url": link, "original_url": link, "service_name": "Example",
			"title": "A page", "title_link": link, "text": "What the page says", "fallback": "Example: A page",
		}})
	})
}

// Forward implements emulator.App. The comment and the shared message are one message.
func (s *Server) Forward(
	u emulator.User, at emulator.Place, comment string, author emulator.User, text string,
) []emulator.Event {
	s.t.Helper()
	defer s.change()()
	original, ts, channel := written(author, at, text), s.nextTS(), s.nextID("C")
	m := written(u, at, comment)
	m.set("attachments", []object{{
		"id": 1, "is_share": true, "is_msg_unfurl": true, "ts": ts, "channel_id": channel, "channel_team": teamID,
		"author_id": author.ID, "author_name": author.Name, "author_subname": author.Name,
		"from_url": s.permalink(channel, ts), "footer": "Slack Conversation", "mrkdwn_in": []string{"text"},
		"text": original.text, "fallback": "[January 1st, 2026 9:00 AM] " + author.Name + ": " + original.text,
		"message_blocks": []object{{
			"team": teamID, "channel": channel, "ts": ts, "message": object{"blocks": original.blocks},
		}},
	}})
	return []emulator.Event{s.addTyped(at.Chat, m)}
}

func (s *Server) permalink(chat, ts string) string {
	return "http://" + s.port.Addr() + "/archives/" + chat + "/p" + strings.Replace(ts, ".", "", 1)
}

// Paste implements emulator.App. Slack does not publish where it cuts: here, after the last line
// that fits, whose line break is then lost.
func (s *Server) Paste(u emulator.User, at emulator.Place, text string) (parts []emulator.Event) {
	s.t.Helper()
	for rest := []rune(text); len(rest) > 0; {
		part := string(rest[:min(len(rest), maxTyped)])
		lineEnd := strings.LastIndexByte(part, '\n') + 1
		if len(rest) > maxTyped && lineEnd > len(part)*9/10 {
			part = part[:lineEnd]
		}
		rest = rest[len([]rune(part)):]
		if len(rest) > 0 && len([]rune(part)) < maxTyped {
			part = strings.TrimSuffix(part, "\n")
		}
		parts = append(parts, s.Say(u, at, part))
	}
	return parts
}

// Speak implements emulator.App. It sends an audio clip.
func (s *Server) Speak(u emulator.User, at emulator.Place, audio []byte) emulator.Event {
	s.t.Helper()
	defer s.change()()
	clip := s.host(u, at.Chat, emulator.File{Name: "audio_message.m4a", Data: audio})
	clip["subtype"], clip["mimetype"], clip["filetype"] = "slack_audio", "audio/mp4", "m4a"
	clip["media_display_type"], clip["duration_ms"] = "audio", 3000
	clip["transcription"] = object{"status": "processing"}
	return s.addTyped(at.Chat, &message{thread: at.Thread, user: u.ID, subtype: "file_share", shared: []object{clip}})
}

// SendOther implements emulator.App. It shares a canvas.
func (s *Server) SendOther(u emulator.User, at emulator.Place) emulator.Event {
	s.t.Helper()
	return s.SendFields(u, at, `{"subtype": "file_share", "files": [{
		"id": "F0CANVAS01", "name": "Notes", "title": "Notes", "size": 120, "file_access": "visible",
		"mode": "quip", "filetype": "quip", "pretty_type": "Canvas", "mimetype": "application/vnd.slack-docs"}]}`)
}

// SendFields sends a person's message that has the fields of a JSON object.
func (s *Server) SendFields(u emulator.User, at emulator.Place, fields string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	m := &message{thread: at.Thread, user: u.ID}
	if err := json.Unmarshal([]byte(fields), &m.other); err != nil {
		s.t.Fatalf("the fields are not JSON: %v", err)
	}
	return s.addTyped(at.Chat, m)
}

// Reactions implements emulator.App. It lists them by name.
func (s *Server) Reactions(sent emulator.Event) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, m := s.sent(sent); m != nil {
		return slices.Clone(m.reactions)
	}
	return nil
}

// reactable returns the message that a call to reactions.add or reactions.remove names.
func (s *Server) reactable(p params) (*message, object) {
	c := s.chats[p["channel"]]
	switch {
	case c == nil || c.closed == "not_in_channel":
		return nil, refuse("channel_not_found")
	case c.closed != "":
		return nil, refuse(c.closed)
	case c.forbidden[emulator.MayReact]:
		return nil, refuse("no_permission")
	case c.find(p["timestamp"]) == nil:
		return nil, refuse("message_not_found")
	case !emoji.MatchString(":" + p["name"] + ":"):
		return nil, refuse("invalid_name")
	}
	return c.find(p["timestamp"]), nil
}

func (s *Server) addReaction(p params) object {
	m, refusal := s.reactable(p)
	switch {
	case refusal != nil:
		return refusal
	case slices.Contains(m.reactions, p["name"]):
		return refuse("already_reacted")
	}
	m.reactions = append(m.reactions, p["name"])
	return object{"ok": true}
}

func (s *Server) removeReaction(p params) object {
	m, refusal := s.reactable(p)
	switch {
	case refusal != nil:
		return refusal
	case !slices.Contains(m.reactions, p["name"]):
		return refuse("no_reaction")
	}
	m.reactions = slices.DeleteFunc(m.reactions, func(name string) bool { return name == p["name"] })
	return object{"ok": true}
}

// Forbid implements emulator.App. An app may post where it is a member, so MayPost takes it
// out of the channel. The others stand for settings of which Slack tells an app nothing.
func (s *Server) Forbid(chat string, p emulator.Permission) (allow func()) {
	s.t.Helper()
	if p == emulator.MayPost {
		s.Kick(chat)
		return func() { s.Invite(chat) }
	}
	set := func(forbidden bool) {
		defer s.change()()
		s.mustChat(chat).forbidden[p] = forbidden
	}
	set(true)
	return func() { set(false) }
}
