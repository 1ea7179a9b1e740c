package telegram

import (
	"context"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
)

// lacks names the permissions that the bot needs in a group and does not have. Reactions are not
// among them, since a receipt can be a message. If Telegram does not say, it names none.
func (b *Bot) lacks(ctx context.Context, chat string, botID int64) []string {
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	member, err := b.api.GetChatMember(ctx, &bot.GetChatMemberParams{ChatID: chat, UserID: botID})
	if err != nil || member.Type == models.ChatMemberTypeAdministrator {
		return nil
	}
	mayWrite, mayAttach := true, true
	if member.Restricted != nil {
		mayWrite, mayAttach = member.Restricted.CanSendMessages, member.Restricted.CanSendDocuments
	}
	// What the group denies to all of its members does not show in the bot's own entry.
	group, err := b.api.GetChat(ctx, &bot.GetChatParams{ChatID: chat})
	if err == nil && group.Permissions != nil {
		mayWrite = mayWrite && group.Permissions.CanSendMessages
		mayAttach = mayAttach && group.Permissions.CanSendDocuments
	}
	var missing []string
	if !mayWrite {
		missing = append(missing, "Send Messages")
	}
	if !mayAttach {
		missing = append(missing, "Send Files")
	}
	return missing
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
