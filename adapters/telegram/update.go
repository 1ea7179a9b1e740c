package telegram

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/mediation"
)

// update is a press, a message, a move, or else a change in the bot's access to the chat.
// One without a chat needs only to be acknowledged.
type update struct {
	id         int64
	chat       string
	press      *mediation.Press
	message    *mediation.Message
	move       *move
	lostAccess string
	// isAnonymous says that the message is for the bot, but was sent in the name of a group or channel.
	isAnonymous bool
}

// move is a group becoming a supergroup.
type move struct{ from, to string }

// decode reads one update. With an error it still returns the id, if there is one.
func decode(raw json.RawMessage, me *models.User) (update, error) {
	var in struct {
		ID            int64                     `json:"update_id"`
		Message       *message                  `json:"message"`
		EditedMessage *message                  `json:"edited_message"`
		CallbackQuery *models.CallbackQuery     `json:"callback_query"`
		MyChatMember  *models.ChatMemberUpdated `json:"my_chat_member"`
	}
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
	case in.Message != nil && in.Message.ForumTopicReopened != nil:
		u.chat = formatID(in.Message.Chat.ID) // a room that is this topic can be written to again
	case in.Message != nil && isFromPerson(in.Message):
		u.message = readMessage(in.Message, me)
	case in.Message != nil && in.Message.SenderChat != nil && !in.Message.IsAutomaticForward:
		m := readMessage(in.Message, me)
		if m != nil && (m.Mention || m.ReplyTo != "" || strings.HasPrefix(m.Text, "/")) {
			u.message, u.isAnonymous = m, true
		}
	case in.EditedMessage != nil && isFromPerson(in.EditedMessage):
		u.message = readEdit(in.EditedMessage, me)
	case in.MyChatMember != nil:
		u.chat, u.lostAccess = formatID(in.MyChatMember.Chat.ID), lostAccess(in.MyChatMember)
	}
	if u.message != nil {
		u.chat = u.message.Chat
	}
	return u, nil
}

// isFromPerson is false with a sender chat, since From is then a placeholder that many people share.
func isFromPerson(m *message) bool { return isPerson(m.From) && m.SenderChat == nil }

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
		UserName: userName(from),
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
