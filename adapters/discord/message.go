package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/mediation"
)

// message has the fields that say who wrote it, where and to whom. The library's type fails on
// a component that it does not know, so another bot could make a page of history unreadable.
type message struct {
	ID           string                 `json:"id"`
	Type         discordgo.MessageType  `json:"type"`
	ChannelID    string                 `json:"channel_id"`
	GuildID      string                 `json:"guild_id"`
	WebhookID    string                 `json:"webhook_id"`
	Author       discordgo.User         `json:"author"`
	Content      string                 `json:"content"`
	Flags        discordgo.MessageFlags `json:"flags"`
	Edited       time.Time              `json:"edited_timestamp"`
	Mentions     []discordgo.User       `json:"mentions"`
	MentionRoles []string               `json:"mention_roles"`
	Attachments  []attachment           `json:"attachments"`
	Snapshots    []snapshot             `json:"message_snapshots"`
	Referenced   *message               `json:"referenced_message"`

	// fields are all of them, for contentFields to read.
	fields map[string]json.RawMessage
	// isEdit says that the message is handed over because it was changed.
	isEdit bool
	// follows is the forward that the message is a comment on, if any.
	follows *message
}

// snapshot is the copy of a message that a forward holds.
type snapshot struct {
	Message message `json:"message"`
}

func (m *message) UnmarshalJSON(data []byte) error {
	type plain message
	if err := json.Unmarshal(data, (*plain)(m)); err != nil {
		return err
	}
	return json.Unmarshal(data, &m.fields)
}

func (m message) mentions(self string) bool {
	return slices.ContainsFunc(m.Mentions, func(u discordgo.User) bool { return u.ID == self })
}

func (m message) repliesTo(self string) bool {
	return m.Type == discordgo.MessageTypeReply && m.Referenced != nil && m.Referenced.Author.ID == self
}

// looksCensored reports whether all the fields are empty that Discord empties, in a
// server, unless the message mentions the bot or the bot is allowed message content.
func (m message) looksCensored() bool {
	return !slices.ContainsFunc([]string{"content", "attachments", "embeds", "components", "poll"}, m.has) &&
		!slices.ContainsFunc(m.Snapshots, func(s snapshot) bool { return !s.Message.looksCensored() })
}

func (m message) isByAPerson() bool {
	written := m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply
	byPerson := isSnowflake(m.Author.ID) && !m.Author.Bot && !m.Author.System && m.WebhookID == ""
	return written && byPerson && isSnowflake(m.ID) && isSnowflake(m.ChannelID)
}

// isFor reports whether this was written to the bot by name, or where all is meant for it.
func (m message) isFor(self string, at place) bool {
	return at.guild == "" || at.startedBy(self) || m.mentions(self) || m.repliesTo(self)
}

// mayBeFor is isFor with no call to Discord, which alone knows whose a role is.
func (m message) mayBeFor(self string, at place) bool {
	return m.isByAPerson() && (m.isFor(self, at) || len(m.MentionRoles) > 0)
}

func displayName(u discordgo.User) string { return cmp.Or(u.GlobalName, u.Username) }

func origin(u discordgo.User, at place) mediation.Origin {
	return mediation.Origin{
		User: u.ID, UserName: displayName(u),
		Chat: at.chat, Thread: at.thread, Direct: at.guild == "",
	}
}

func (m message) translate(n names, at place) mediation.Message {
	out := mediation.Message{
		Origin: origin(m.Author, at), ID: at.messageID(m.ID), SentAt: timeOf(m.ID),
		Mention: m.mentions(n.self) || slices.ContainsFunc(m.MentionRoles, n.isOwnRole),
	}
	r := reading{names: n, from: m, out: &out}
	out.Text = r.text()
	switch {
	case m.repliesTo(n.self):
		out.ReplyTo, out.ReplyRef = at.messageID(m.Referenced.ID), readRef(m.Referenced.Content)
	case m.Type == discordgo.MessageTypeReply && m.Referenced == nil:
		r.leaveOut("the message that it replies to")
	}
	switch {
	case len(m.Snapshots) > 0:
		out.Batch = m.ID
	case m.follows != nil:
		out.Batch = m.follows.ID
	}
	// Of a sticker or a forward the bot is told even when it may not read them.
	if m.looksCensored() && len(m.Snapshots) == 0 && !m.has("sticker_items") {
		out.Withheld = at.guild != "" && !m.mentions(n.self)
		if !out.Withheld && len(out.LeftOut) == 0 {
			r.leaveOut("something that the gateway cannot read")
		}
	}
	if m.isEdit {
		out.Edit, out.EditedAt = strconv.FormatInt(m.Edited.UnixMicro(), 10), m.Edited
	}
	return out
}

// isMeant reports whether a person wrote a message to the bot, or to the role that Discord made for it.
func (l *listener) isMeant(ctx context.Context, self string, at place, m message) (bool, error) {
	if !m.mayBeFor(self, at) {
		return false, nil
	}
	if m.isFor(self, at) {
		return true, nil
	}
	if _, err := l.rolesOf(ctx, at.guild); err != nil {
		return false, err
	}
	return slices.ContainsFunc(m.MentionRoles, l.namesIn(ctx, self, at.guild).isOwnRole), nil
}

func (l *listener) namesIn(ctx context.Context, self, guild string) names {
	return names{
		self: self,
		role: func(id string) role {
			roles, _ := l.rolesOf(ctx, guild)
			if i := slices.IndexFunc(roles, func(r role) bool { return r.ID == id }); i >= 0 {
				return roles[i]
			}
			return role{}
		},
		// Nothing is looked up, and so no sender learns the name of a channel in another server.
		channel: func(id string) string {
			if at, _ := l.places.get(id); at.guild == guild {
				return at.name
			}
			return ""
		},
	}
}

// passOn hands over a message, if it is meant for the bot.
func (l *listener) passOn(ctx context.Context, self string, at place, m message) (mediation.Answer, error) {
	meant, err := l.isMeant(ctx, self, at, m)
	n := l.namesIn(ctx, self, at.guild)
	switch {
	case err == nil && !meant && m.isEdit && m.isByAPerson():
		// The edit may have taken the mention out. Only the Receiver knows whether it has the message.
		_, err = l.in.Message(ctx, m.translate(n, at))
		return mediation.Answer{}, err
	case err != nil || !meant:
		return mediation.Answer{}, err
	}
	// A forward can mention nobody, so it is its comment that gives it to the bot.
	if m.follows != nil && !m.follows.isFor(self, at) {
		forward, err := l.uncensored(ctx, at, *m.follows)
		if err != nil {
			return mediation.Answer{}, err
		}
		heard := forward.translate(n, at)
		heard.Mention = true
		if _, err := l.in.Message(ctx, heard); err != nil {
			return mediation.Answer{}, err
		}
	}
	if m, err = l.uncensored(ctx, at, m); err != nil {
		return mediation.Answer{}, err
	}
	heard := m.translate(n, at)
	if at.guild != "" {
		heard.Lacks = func(ctx context.Context) []string { return l.lacks(ctx, self, at) }
	}
	return l.in.Message(ctx, heard)
}

// uncensored reads a message again if the socket gave no content for it, or for the one that
// it replies to. The API gives that if the operator allows the bot message content.
func (l *listener) uncensored(ctx context.Context, at place, m message) (message, error) {
	fromSocket := m.GuildID != "" // history does not name the server
	if !fromSocket || !m.looksCensored() && (m.Referenced == nil || !m.Referenced.looksCensored()) {
		return m, nil
	}
	var again message
	err := l.get(ctx, "/channels/"+at.channel()+"/messages/"+m.ID, &again)
	switch {
	case isPermanent(err) && codeOf(err) != unknownMessage: // its sender is still told that it was not read
		return m, nil
	case err != nil:
		return m, err
	}
	again.Referenced = cmp.Or(again.Referenced, m.Referenced) // it may have been deleted since
	again.isEdit, again.follows = m.isEdit, m.follows
	return again, nil
}

// takeMessage hands over a live message. Only an interaction can be answered in private,
// so its Answer is a reply, which outlives the attempt.
func (l *listener) takeMessage(ctx, attempt context.Context, self string, m message) error {
	at, err := l.placeOf(attempt, m.ChannelID, m.GuildID)
	if err != nil {
		return err
	}
	answer, err := l.passOn(attempt, self, at, m)
	if err != nil || answer.Toast == "" || answer.Private && at.guild != "" {
		return err
	}
	// The nonce keeps a message that comes twice from being answered twice.
	to := mediation.Destination{Chat: at.chat, Thread: at.thread, ReplyTo: at.messageID(m.ID), Key: "re" + m.ID}
	l.answers.Show(ctx, func(ctx context.Context) error {
		_, err := l.post(ctx, to, plainDraft(answer.Toast), nil)
		return err
	})
	return nil
}
