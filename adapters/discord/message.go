package discord

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/mediation"
)

// lookBack bounds a catch-up, as a busy channel may have gone months without a
// message for the bot.
const lookBack = 24 * time.Hour

// message leaves out components. The library's type fails on any that it does not
// know, so one from another bot would make a whole page of history unreadable.
type message struct {
	ID          string                `json:"id"`
	Type        discordgo.MessageType `json:"type"`
	ChannelID   string                `json:"channel_id"`
	GuildID     string                `json:"guild_id"`
	WebhookID   string                `json:"webhook_id"`
	Author      discordgo.User        `json:"author"`
	Content     string                `json:"content"`
	Mentions    []discordgo.User      `json:"mentions"`
	Attachments []attachment          `json:"attachments"`
	Referenced  *message              `json:"referenced_message"`
}

func (m message) mentions(self string) bool {
	return slices.ContainsFunc(m.Mentions, func(u discordgo.User) bool { return u.ID == self })
}

func (m message) repliesTo(self string) bool {
	return m.Type == discordgo.MessageTypeReply && m.Referenced != nil && m.Referenced.Author.ID == self
}

func (m message) isEmpty() bool { return m.Content == "" && len(m.Attachments) == 0 }

// isFor reports whether a person wrote this in one of the bot's threads, or else to the bot, and the bot can read it.
// In a server, a reply with its mention switched off arrives with no text.
func (m message) isFor(self string, at place) bool {
	written := m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply
	byPerson := isSnowflake(m.Author.ID) && !m.Author.Bot && !m.Author.System && m.WebhookID == ""
	return written && byPerson && isSnowflake(m.ID) && isSnowflake(m.ChannelID) &&
		(at.startedBy(self) || !m.isEmpty() && (at.guild == "" || m.mentions(self) || m.repliesTo(self)))
}

func origin(u discordgo.User, at place) mediation.Origin {
	return mediation.Origin{
		User: u.ID, UserName: cmp.Or(u.GlobalName, u.Username),
		Chat: at.chat, Thread: at.thread, Direct: at.guild == "",
	}
}

func (m message) translate(self string, at place) mediation.Message {
	text := strings.NewReplacer("<@"+self+">", "", "<@!"+self+">", "").Replace(m.Content)
	out := mediation.Message{
		Origin: origin(m.Author, at), ID: at.messageID(m.ID), Mention: m.mentions(self), Withheld: m.isEmpty(),
		Text: strings.TrimSpace(text), Files: m.files(),
	}
	if m.repliesTo(self) && !out.Withheld {
		out.ReplyTo, out.ReplyRef = at.messageID(m.Referenced.ID), readRef(m.Referenced.Content)
	}
	return out
}

// takeMessage hands over a live message. Only an interaction can be answered in private,
// so its Answer is a reply, which outlives the attempt.
func (l *listener) takeMessage(ctx, attempt context.Context, self string, m message) error {
	at, err := l.placeOf(attempt, m.ChannelID, m.GuildID)
	if err != nil {
		return err
	}
	if m.isEmpty() {
		// The socket has no text, but the API has if the operator allows the bot message content.
		if err := l.get(attempt, "/channels/"+m.ChannelID+"/messages/"+m.ID, &m); err != nil {
			return err
		}
	}
	heard := m.translate(self, at)
	answer, err := l.in.Message(attempt, heard)
	if err == nil && answer.Toast != "" {
		// The nonce keeps a message that comes twice from being answered twice.
		to := mediation.Destination{Chat: at.chat, Thread: at.thread, ReplyTo: heard.ID, Key: "re" + m.ID}
		l.answers.Show(ctx, func(ctx context.Context) error {
			_, err := l.post(ctx, to, plainDraft(answer.Toast))
			return err
		})
	}
	return err
}

// catchUp queues the reading of what each place got while no session was open.
func (l *listener) catchUp(ctx context.Context, self string, cursors []mediation.Cursor) {
	for _, c := range cursors {
		_, id := locate(c.Chat, c.After)
		after := number(id)
		if after == 0 {
			after = snowflakeAt(c.Since)
		}
		after = max(after, snowflakeAt(time.Now().Add(-lookBack)))
		channelID := cmp.Or(c.Thread, c.Chat)
		queued := l.lanes.Add(ctx, channelID, func(ctx context.Context) error {
			return l.worthRetrying(ctx, l.readHistory(ctx, self, channelID, &after))
		})
		if !queued {
			l.log.Warn("cannot catch up in a Discord channel", "channel", channelID, "error", errBacklog)
		}
	}
}

// readHistory moves after as it goes, so another attempt carries on where this one failed.
func (l *listener) readHistory(ctx context.Context, self, channelID string, after *uint64) error {
	for {
		from := *after
		page, err := l.history(ctx, place{chat: channelID}, fmt.Sprint("&after=", from))
		if err != nil || len(page) == 0 {
			return err
		}
		at, err := l.lookUp(ctx, channelID)
		if err != nil {
			return err
		}
		for _, m := range page {
			if m.isFor(self, at) {
				if _, err := l.in.Message(ctx, m.translate(self, at)); err != nil {
					return err
				}
			}
			*after = max(*after, number(m.ID))
		}
		if len(page) < historyPage || *after == from {
			return nil
		}
	}
}
