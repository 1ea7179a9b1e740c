package telegram

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/mediation"
)

// forwardedMark goes before forwarded text. Those are somebody else's words, and
// so must not read as the sender's command.
const forwardedMark = "Forwarded: "

// update is a press, a message, a move, or else a change in the bot's access to the chat.
// One without a chat needs only to be acknowledged.
type update struct {
	id         int64
	chat       string
	press      *mediation.Press
	message    *mediation.Message
	move       *move
	lostAccess string
}

// move is a group becoming a supergroup.
type move struct{ from, to string }

// decode reads one update. With an error it still returns the id, if there is one.
func decode(raw json.RawMessage, me *models.User) (update, error) {
	var in models.Update
	if err := json.Unmarshal(raw, &in); err != nil {
		var head struct {
			ID int64 `json:"update_id"`
		}
		_ = json.Unmarshal(raw, &head)
		return update{id: head.ID}, err
	}
	u := update{id: in.ID}
	switch {
	case in.CallbackQuery != nil:
		u.press = readPress(in.CallbackQuery)
		if u.press != nil {
			u.chat = u.press.Chat
		}
	// Both chats are told. The new one's notice keeps the move ahead of its other updates.
	case in.Message != nil && in.Message.MigrateToChatID != 0:
		u.chat = formatID(in.Message.Chat.ID)
		u.move = &move{from: u.chat, to: formatID(in.Message.MigrateToChatID)}
	case in.Message != nil && in.Message.MigrateFromChatID != 0:
		u.chat = formatID(in.Message.Chat.ID)
		u.move = &move{from: formatID(in.Message.MigrateFromChatID), to: u.chat}
	case in.Message != nil:
		u.message = readMessage(in.Message, me)
		if u.message != nil {
			u.chat = u.message.Chat
		}
	case in.MyChatMember != nil:
		u.chat, u.lostAccess = formatID(in.MyChatMember.Chat.ID), lostAccess(in.MyChatMember)
	}
	return u, nil
}

// formatID returns "" for zero, which is how Telegram's types say "none".
func formatID[N int | int64](id N) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(int64(id), 10)
}

func isPerson(u *models.User) bool { return u != nil && u.ID != 0 && !u.IsBot }

func origin(from *models.User, m *models.Message) mediation.Origin {
	o := mediation.Origin{
		User:     formatID(from.ID),
		UserName: cmp.Or(strings.TrimSpace(from.FirstName+" "+from.LastName), from.Username),
		Chat:     formatID(m.Chat.ID),
		Direct:   m.Chat.Type == models.ChatTypePrivate && m.Chat.ID == from.ID,
	}
	// A chain of replies has a thread id too, but no message can be sent to it.
	if m.IsTopicMessage {
		o.Thread = formatID(m.MessageThreadID)
	}
	return o
}

func readPress(q *models.CallbackQuery) *mediation.Press {
	m := q.Message.Message
	if stub := q.Message.InaccessibleMessage; stub != nil {
		m = &models.Message{ID: stub.MessageID, Chat: stub.Chat}
	}
	if m == nil || q.ID == "" || !isPerson(&q.From) {
		return nil
	}
	return &mediation.Press{Origin: origin(&q.From, m), ID: q.ID, MessageID: formatID(m.ID), Data: q.Data}
}

func readMessage(m *models.Message, me *models.User) *mediation.Message {
	// With a sender chat, From is a placeholder that many people share.
	if m.ID == 0 || !isPerson(m.From) || m.SenderChat != nil || !hasContent(m) {
		return nil
	}
	out := &mediation.Message{Origin: origin(m.From, m), ID: formatID(m.ID), Files: filesOf(m)}
	text, entities := content(m)
	if m.ForwardOrigin == nil {
		typed, forUs := unaddress(withoutMentions(text, entities, me.Username), me.Username)
		if !forUs {
			return nil
		}
		out.Text, out.Mention = typed, typed != text
	} else if text != "" {
		out.Text = forwardedMark + text
	}
	if parent := m.ReplyToMessage; parent != nil && parent.From != nil && parent.From.ID == me.ID {
		opensTopic := parent.ForumTopicCreated != nil || m.IsTopicMessage && parent.ID == m.MessageThreadID
		if !opensTopic {
			out.ReplyTo, out.ReplyRef = formatID(parent.ID), readRef(content(parent))
		}
	}
	return out
}

// hasContent tells what a person posted from a service message. It lists the
// former, since Telegram keeps adding to the latter.
func hasContent(m *models.Message) bool {
	return m.Text != "" || m.Caption != "" || filesOf(m) != nil || m.Contact != nil || m.Location != nil ||
		m.Poll != nil || m.Dice != nil || m.Story != nil || m.Checklist != nil || m.RichMessage != nil
}

func content(m *models.Message) (string, []models.MessageEntity) {
	if m.Text != "" {
		return m.Text, m.Entities
	}
	return m.Caption, m.CaptionEntities
}

// covered returns the text under an entity, or "" if the entity is out of bounds.
func covered(units []uint16, e models.MessageEntity) string {
	if e.Offset < 0 || e.Length < 0 || e.Offset > len(units) || e.Length > len(units)-e.Offset {
		return ""
	}
	return string(utf16.Decode(units[e.Offset : e.Offset+e.Length]))
}

// withoutMentions goes by entities, so the bot's name inside code stays as written.
func withoutMentions(text string, entities []models.MessageEntity, username string) string {
	units := utf16.Encode([]rune(text))
	var kept []uint16
	from := 0
	for _, e := range entities {
		namesBot := e.Type == models.MessageEntityTypeMention && strings.EqualFold(covered(units, e), "@"+username)
		if !namesBot || e.Offset < from {
			continue
		}
		kept = append(kept, units[from:e.Offset]...)
		from = e.Offset + e.Length
		if from < len(units) && units[from] == ' ' {
			from++
		}
	}
	if from == 0 {
		return text
	}
	return strings.TrimSpace(string(utf16.Decode(append(kept, units[from:]...))))
}

var addressedCommand = regexp.MustCompile(`^(/\w+)@(\w+)`)

// unaddress turns "/help@bot" into "/help", and reports false for another bot's command.
func unaddress(text, username string) (string, bool) {
	m := addressedCommand.FindStringSubmatch(text)
	if m == nil {
		return text, true
	}
	return m[1] + text[len(m[0]):], strings.EqualFold(m[2], username)
}

// lostAccess returns why the bot can no longer write in the chat, or "" if it can.
func lostAccess(change *models.ChatMemberUpdated) string {
	now := change.NewChatMember
	out := now.Type == models.ChatMemberTypeBanned || now.Type == models.ChatMemberTypeLeft ||
		now.Restricted != nil && !now.Restricted.IsMember
	switch {
	case out && change.Chat.Type == models.ChatTypePrivate:
		return "the bot was blocked"
	case out:
		return "the bot was removed from the chat"
	case now.Restricted != nil && !now.Restricted.CanSendMessages:
		return "the bot is not allowed to write in the chat"
	}
	return ""
}
