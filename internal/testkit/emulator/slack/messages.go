package slack

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	maxPostText = 40_000
	maxEditText = 4000
	// Slack does not publish this limit.
	maxMetadata = 4000
)

var eventType = regexp.MustCompile(`^[A-Za-z0-9_-]{1,255}$`)

type chat struct {
	id string
	// kind is "im", "channel" or "group", which is a private channel.
	kind string
	// user is the other party of an im.
	user string
	// closed is the error that a write meets, if any.
	closed    string
	forbidden map[emulator.Permission]bool
	messages  []*message
}

type message struct {
	ts, thread, user, text, subtype string
	blocks, metadata                json.RawMessage
	// shown is set on the bot's messages.
	shown *layout
	file  *upload
	// shared are a person's files.
	shared []object
	// other holds the fields that only some of people's messages have, such as attachments.
	other object
	// reactions are the bot's.
	reactions []string
	// notified are the users whom the bot's message named when it was posted.
	notified []string
	edits    int
	// broadcast is set on a reply that was also sent to the channel, and locked on a thread's parent.
	broadcast, locked bool
}

func (m *message) set(field string, value any) {
	if m.other == nil {
		m.other = object{}
	}
	m.other[field] = value
}

func (c *chat) find(ts string) *message {
	if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.ts == ts }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

func (c *chat) repliesTo(ts string) []*message {
	return slices.DeleteFunc(slices.Clone(c.messages), func(m *message) bool { return m.thread != ts })
}

// root returns the thread that a reply to ts belongs in, or "" if there is no such message.
func (c *chat) root(ts string) string {
	switch m := c.find(ts); {
	case m == nil:
		return ""
	case m.thread != "":
		return m.thread
	}
	return ts
}

func (c *chat) historyScope() string {
	return map[string]string{"im": "im:history", "channel": "channels:history", "group": "groups:history"}[c.kind]
}

// wire returns a message as the API shows it.
func (c *chat) wire(m *message, withMetadata bool) object {
	o := object{"type": "message", "ts": m.ts, "user": m.user, "text": m.text, "team": teamID}
	if m.user == botUserID && m.subtype == "" {
		o["bot_id"], o["app_id"] = botID, appID
	}
	if m.subtype != "" {
		o["subtype"] = m.subtype
	}
	if m.broadcast {
		o["subtype"] = "thread_broadcast"
	}
	if len(m.blocks) > 0 {
		o["blocks"] = m.blocks
	}
	if len(m.metadata) > 0 && withMetadata {
		o["metadata"] = m.metadata
	}
	if m.file != nil {
		o["files"] = []object{{"id": m.file.id, "name": m.file.name, "size": m.file.length}}
	}
	if len(m.shared) > 0 {
		o["files"] = m.shared
	}
	maps.Copy(o, m.other)
	if parent := c.find(m.thread); parent != nil {
		o["thread_ts"], o["parent_user_id"] = m.thread, parent.user
	} else if replies := c.repliesTo(m.ts); len(replies) > 0 {
		o["thread_ts"], o["reply_count"], o["latest_reply"] = m.ts, len(replies), replies[len(replies)-1].ts
	}
	return o
}

// add posts a message, and tells the app of it even if it is the app's own.
func (s *Server) add(c *chat, m *message) emulator.Event {
	m.ts, m.thread = s.nextTS(), c.root(m.thread)
	c.messages = append(c.messages, m)
	return s.announce(c, m.ts, c.wire(m, true))
}

func (s *Server) announce(c *chat, ts string, o object) emulator.Event {
	if s.need(c.historyScope()) != nil || c.closed == "not_in_channel" {
		return emulator.Event{ID: ts}
	}
	o["type"], o["ts"], o["event_ts"], o["channel"], o["channel_type"] = "message", ts, ts, c.id, c.kind
	return s.publish(ts, o)
}

func (s *Server) writable(id string) (*chat, object) {
	c := s.chats[id]
	switch {
	case c == nil:
		return nil, refuse("channel_not_found")
	case c.closed != "":
		return nil, refuse(c.closed)
	}
	return c, nil
}

// LockThread makes a thread take no more replies.
func (s *Server) LockThread(at emulator.Place) {
	s.t.Helper()
	defer s.change()()
	s.mustChat(at.Chat).find(at.Thread).locked = true
}

func checkMetadata(raw string) object {
	var m struct {
		Type    string                     `json:"event_type"`
		Payload map[string]json.RawMessage `json:"event_payload"`
	}
	switch {
	case raw == "":
	case len(raw) > maxMetadata:
		return refuse("metadata_too_large")
	case json.Unmarshal([]byte(raw), &m) != nil:
		return refuse("invalid_metadata_format")
	case !eventType.MatchString(m.Type) || m.Payload == nil:
		return refuse("invalid_metadata_schema")
	}
	return nil
}

func (s *Server) postMessage(p params) object {
	c, refusal := s.writable(p["channel"])
	if refusal != nil {
		return refusal
	}
	if runes := []rune(p["text"]); len(runes) > maxPostText {
		p = params{"text": string(runes[:maxPostText])}.over(p)
	}
	shown, refusal := compose(p, "")
	if refusal == nil {
		refusal = checkMetadata(p["metadata"])
	}
	if refusal != nil {
		return refusal
	}
	parent := c.find(c.root(p["thread_ts"]))
	if parent != nil && parent.locked {
		return refuse("restricted_action_thread_locked")
	}
	m := &message{thread: p["thread_ts"], user: botUserID, text: p["text"], blocks: []byte(p["blocks"]), metadata: []byte(p["metadata"]), shown: shown}
	m.notified = shown.named
	m.broadcast = parent != nil && p.is("reply_broadcast")
	s.add(c, m)
	return object{"ok": true, "channel": c.id, "ts": m.ts, "message": c.wire(m, true)}
}

// over fills in what p lacks from base.
func (p params) over(base params) params {
	for key, value := range base {
		if _, set := p[key]; !set {
			p[key] = value
		}
	}
	return p
}

func (s *Server) update(p params) object {
	c, refusal := s.writable(p["channel"])
	if refusal != nil {
		return refusal
	}
	m := c.find(p["ts"])
	switch {
	case m == nil || m.subtype == "tombstone":
		return refuse("message_not_found")
	case m.shown == nil:
		return refuse("cant_update_message")
	case width(p["text"]) > maxEditText:
		return refuse("msg_too_long")
	}
	shown, refusal := compose(p, "client")
	if refusal == nil {
		refusal = checkMetadata(p["metadata"])
	}
	if refusal != nil {
		return refusal
	}
	if !reflect.DeepEqual(shown, m.shown) {
		m.edits++
	}
	m.text, m.blocks, m.shown = p["text"], []byte(p["blocks"]), shown
	if p["metadata"] != "" {
		m.metadata = []byte(p["metadata"])
	}
	s.announce(c, s.nextTS(), object{"subtype": "message_changed", "hidden": true, "message": c.wire(m, true)})
	return object{"ok": true, "channel": c.id, "ts": m.ts, "text": m.text, "message": c.wire(m, true)}
}

func (s *Server) openConversation(p params) object {
	for _, c := range s.chats {
		if c.kind == "im" && c.user == p["users"] {
			return object{"ok": true, "no_op": true, "already_open": true, "channel": object{"id": c.id}}
		}
	}
	return refuse("user_not_found")
}

func (c *chat) snapshot(m *message) emulator.Message {
	shown := emulator.Message{
		Place: emulator.Place{Chat: c.id, Thread: m.thread}, ID: m.ts, ReplyTo: m.thread,
		Text: m.shown.text(), Buttons: m.shown.buttons, Edits: m.edits, Live: m.shown.live, Broadcast: m.broadcast,
		Notified: m.notified, Push: m.shown.push,
	}
	if m.file != nil {
		shown.File = &emulator.File{Name: m.file.name, Data: m.file.data}
	}
	return shown
}

// Messages implements emulator.Platform.
func (s *Server) Messages(chat string) (shown []emulator.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.chats[chat]; c != nil {
		for _, m := range c.messages {
			if m.shown != nil {
				shown = append(shown, c.snapshot(m))
			}
		}
	}
	return shown
}

// Message implements emulator.Platform.
func (s *Server) Message(chat, id string) (emulator.Message, bool) {
	for _, m := range s.Messages(chat) {
		if m.ID == id {
			return m, true
		}
	}
	return emulator.Message{}, false
}
