package discord

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// nonceLife stands for Discord's "a few minutes".
const nonceLife = 3 * time.Minute

const suppressNotifications = 1 << 12

type message struct {
	wireMessage
	nonce string
	// reactions are the bot's, and pinged is whom the message mentions by being a reply.
	reactions []string
	pinged    list[user]
	// shown is set for the bot's own messages.
	shown emulator.Message
}

// draft is the body of a post, an edit or a reply to an interaction.
type draft struct {
	Content      *string          `json:"content"`
	Components   *[]component     `json:"components"`
	Flags        *int             `json:"flags"`
	Mentions     *allowedMentions `json:"allowed_mentions"`
	Reference    *reference       `json:"message_reference"`
	Nonce        string           `json:"nonce"`
	EnforceNonce bool             `json:"enforce_nonce"`
}

type allowedMentions struct {
	Parse []string `json:"parse"`
	Users []string `json:"users"`
}

// notified lists the users whom some content notifies.
func (a *allowedMentions) notified(content string) (ids []string) {
	all := a == nil || slices.Contains(a.Parse, "users")
	for _, id := range mentioned(userMention, content) {
		if all || slices.Contains(a.Users, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// apply returns m as the draft leaves it, or else a refusal.
func (s *Server) apply(d draft, m message) (message, *reply) {
	if a := d.Mentions; a != nil && (len(a.Users) > 100 || len(a.Users) > 0 && slices.Contains(a.Parse, "users")) {
		return m, new(invalid("allowed_mentions", "Must list 100 or fewer users, and not parse users too."))
	}
	if d.Content != nil {
		if width(*d.Content) > 2000 {
			return m, new(invalid("content", "Must be 2000 or fewer in length."))
		}
		m.Content = strings.TrimSpace(*d.Content)
	}
	if d.Flags != nil {
		m.Flags = *d.Flags
	}
	if d.Components != nil {
		if problem := checkRows(*d.Components); problem != "" {
			return m, new(invalid("components", problem))
		}
		m.Components = *d.Components
	}
	if m.Content == "" && len(m.Components)+len(m.Attachments) == 0 {
		return m, new(refuse(http.StatusBadRequest, 50006, "Cannot send an empty message"))
	}
	m.shown.Text, m.shown.Live = display(m.Content, d.Mentions, m.Flags, s.zone)
	for _, id := range mentioned(userMention, m.Content) {
		if name := s.users[id].GlobalName; name != nil && slices.Contains(m.shown.Live.Mentions, "<@"+id+">") {
			m.shown.Text = strings.ReplaceAll(m.shown.Text, "@"+id, "@"+*name)
		}
	}
	m.shown.Buttons = nil
	for _, row := range m.Components {
		var buttons []emulator.Button
		for _, b := range row.Components {
			buttons = append(buttons, emulator.Button{Label: b.Label, Data: b.CustomID, URL: b.URL})
		}
		m.shown.Buttons = append(m.shown.Buttons, buttons)
	}
	return m, nil
}

func checkRows(rows []component) (problem string) {
	if len(rows) > 5 {
		return "Must be 5 or fewer in length."
	}
	seen := map[string]bool{}
	for _, row := range rows {
		if row.Type != actionRow || len(row.Components) < 1 || len(row.Components) > 5 {
			return "Must be an action row of between 1 and 5 components."
		}
		for _, b := range row.Components {
			switch {
			case b.Type != button || b.Style < 1 || b.Style > linkStyle:
				return "Must be a button with a style."
			case !within(strings.TrimSpace(b.Label), 80):
				return "A label must be between 1 and 80 in length."
			case b.Style == linkStyle && (b.CustomID != "" || !wellFormed(b.URL)):
				return "A link button needs a well formed URL and no custom id."
			case b.Style != linkStyle && (b.URL != "" || !within(b.CustomID, 100)):
				return "A custom id must be between 1 and 100 in length."
			case b.Style != linkStyle && seen[b.CustomID]:
				return "Component custom id cannot be duplicated"
			}
			seen[b.CustomID] = true
		}
	}
	return ""
}

// wellFormed wants a dot in the host, which is reported and not published.
func wellFormed(address string) bool {
	u, err := url.Parse(address)
	return err == nil && width(address) <= 512 && !strings.Contains(address, " ") &&
		(u.Scheme == "http" || u.Scheme == "https") && strings.Contains(u.Hostname(), ".")
}

func (s *Server) newMessage(c *channel, author user) message {
	id := s.newID()
	return message{
		wireMessage: wireMessage{ID: id, ChannelID: c.ID, Author: author, wireContent: wireContent{Timestamp: s.now()}},
		shown:       emulator.Message{Place: c.place(), ID: id},
	}
}

func (m *message) answer(to string) {
	m.Type, m.Reference, m.shown.ReplyTo = replyMessage, &reference{MessageID: to, ChannelID: m.ChannelID}, to
}

func (s *Server) createMessage(r request, c *channel) reply {
	var d draft
	switch {
	case json.Unmarshal(r.body, &d) != nil:
		return badJSON
	case c.blocked:
		return refuse(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case c.Thread != nil && c.Thread.Locked:
		return refuse(http.StatusForbidden, 160005, "Thread is locked")
	case width(d.Nonce) > 25:
		return invalid("nonce", "Must be 25 or fewer in length.")
	case len(r.files) > 10:
		return invalid("attachments", "Must be 10 or fewer in length.")
	}
	if refusal := s.refusePost(c, len(r.files) > 0, d.Reference != nil); refusal != nil {
		return *refusal
	}
	if first := s.withNonce(d.Nonce); d.EnforceNonce && first != nil {
		return ok(s.view(first, false))
	}
	m := s.newMessage(c, botUser)
	if to := d.Reference; to != nil && c.find(to.MessageID) != nil {
		m.answer(to.MessageID)
	} else if to != nil && (to.FailIfNotExists == nil || *to.FailIfNotExists) {
		return invalid("message_reference", "Unknown message")
	}
	for _, f := range r.files {
		m.Attachments = append(m.Attachments, s.newAttachment(f))
		m.shown.File = &f
	}
	m, refusal := s.apply(d, m)
	if refusal != nil {
		return *refusal
	}
	m.nonce, m.shown.Silent = d.Nonce, m.Flags&suppressNotifications != 0
	if !m.shown.Silent {
		m.shown.Notified = d.Mentions.notified(m.Content)
	}
	m.shown.Push = m.shown.Text
	s.post(c, &m)
	return ok(s.view(&m, false))
}

// withNonce looks in every channel, as a nonce belongs to its author.
func (s *Server) withNonce(nonce string) *message {
	for _, c := range s.channels {
		for _, m := range c.messages {
			if nonce != "" && m.nonce == nonce && s.now().Sub(m.Timestamp) < nonceLife {
				return m
			}
		}
	}
	return nil
}

func (s *Server) post(c *channel, m *message) *delivery {
	c.messages = append(c.messages, m)
	if c.Thread != nil {
		c.Thread.Archived = false
	}
	return s.announceMessage("MESSAGE_CREATE", c, m)
}

func (s *Server) announceMessage(name string, c *channel, m *message) *delivery {
	event := func(privileged bool) json.RawMessage {
		w := s.view(m, privileged)
		w.GuildID = c.GuildID
		return encode(w)
	}
	d := &delivery{id: m.ID, name: name, intent: c.intent(), channel: c, data: event(false), privileged: event(true)}
	if s.may(c, ViewChannel) {
		s.deliver(d)
	}
	return d
}

// view returns a message as the bot may see it. Without the privileged intent it
// reads only DMs, its own messages and those that mention it, which a mention of its role does not.
func (s *Server) view(m *message, privileged bool) wireMessage {
	c := s.channels[m.ChannelID]
	censor := func(w wireMessage) wireMessage {
		mentionsBot := slices.ContainsFunc(w.Mentions, func(u user) bool { return u.ID == botID })
		readable := privileged || c.Type == dmChannel || w.Author.ID == botID || mentionsBot
		show := func(content *wireContent) {
			if !readable {
				content.Content, content.Attachments, content.Embeds, content.Components = "", nil, nil, nil
			}
			content.Attachments = s.signed(c, content.Attachments)
		}
		show(&w.wireContent)
		w.Snapshots = slices.Clone(w.Snapshots)
		for i := range w.Snapshots {
			show(&w.Snapshots[i].Message)
		}
		if !readable {
			w.Poll = nil
		}
		return w
	}
	w := censor(m.wireMessage)
	if m.Reference != nil {
		if to := c.find(m.Reference.MessageID); to != nil {
			w.Referenced = new(censor(to.wireMessage))
		}
	}
	return w
}

func (s *Server) getMessage(r request, c *channel) reply {
	if !s.may(c, ReadMessageHistory) {
		return refuse(http.StatusForbidden, 50001, "Missing Access")
	}
	m := c.find(r.PathValue("message_id"))
	if m == nil {
		return refuse(http.StatusNotFound, 10008, "Unknown Message")
	}
	return ok(s.view(m, s.gateway.contentEnabled))
}

func (s *Server) editMessage(r request, c *channel) reply {
	var d draft
	m := c.find(r.PathValue("message_id"))
	switch {
	case json.Unmarshal(r.body, &d) != nil:
		return badJSON
	case m == nil:
		return refuse(http.StatusNotFound, 10008, "Unknown Message")
	case m.Author.ID != botID:
		return refuse(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
	case c.Thread != nil && c.Thread.Archived:
		return refuse(http.StatusBadRequest, 50083, "Thread is archived")
	}
	if refusal := s.edit(c, m, d); refusal != nil {
		return *refusal
	}
	return ok(s.view(m, false))
}

func (s *Server) edit(c *channel, m *message, d draft) *reply {
	edited, refusal := s.apply(d, *m)
	if refusal != nil {
		return refusal
	}
	if !reflect.DeepEqual(edited.shown, m.shown) {
		edited.shown.Edits++
	}
	edited.Edited = new(s.now())
	*m = edited
	s.announceMessage("MESSAGE_UPDATE", c, m)
	return nil
}

// history returns the page next to its anchor, newest first either way.
func (s *Server) history(r request, c *channel) reply {
	limit, err := strconv.Atoi(cmp.Or(r.query.Get("limit"), "50"))
	if err != nil || limit < 1 || limit > 100 {
		return invalid("limit", "Must be between 1 and 100.")
	}
	for _, name := range []string{"after", "before"} {
		if _, err := strconv.ParseInt(r.query.Get(name), 10, 64); r.query.Has(name) && err != nil {
			return invalid(name, "Value is not snowflake.")
		}
	}
	page := slices.DeleteFunc(slices.Clone(c.messages), func(m *message) bool {
		return number(m.ID) <= number(r.query.Get("after")) || r.query.Has("before") && number(m.ID) >= number(r.query.Get("before"))
	})
	if n := min(limit, len(page)); r.query.Has("after") {
		page = page[:n]
	} else {
		page = page[len(page)-n:]
	}
	var views list[wireMessage]
	if !s.may(c, ReadMessageHistory) {
		return ok(views)
	}
	for _, m := range slices.Backward(page) {
		views = append(views, s.view(m, s.gateway.contentEnabled))
		for _, d := range s.deliveries {
			d.acked = d.acked || d.id == m.ID && !d.inLiveSession()
		}
	}
	return ok(views)
}

// Messages implements emulator.Platform. Private answers are not among them.
func (s *Server) Messages(chat string) (shown []emulator.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.channels {
		for _, m := range c.messages {
			if m.shown.Chat == chat && m.Author.ID == botID {
				shown = append(shown, m.shown)
			}
		}
	}
	slices.SortFunc(shown, func(a, b emulator.Message) int { return cmp.Compare(number(a.ID), number(b.ID)) })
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
