package telegram

import (
	"context"
	"net/http"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/mediation"
)

var _ mediation.Reactor = (*Bot)(nil)

// marks are among the few emoji that Telegram allows as reactions.
var marks = map[mediation.Mark]string{mediation.MarkQueued: "👀", mediation.MarkRead: "👌"}

// React implements mediation.Reactor.
func (b *Bot) React(ctx context.Context, chat, messageID string, mark mediation.Mark) error {
	params := &bot.SetMessageReactionParams{ChatID: chat, MessageID: parseID(messageID)}
	if mark != mediation.NoMark {
		params.Reaction = []models.ReactionType{{
			Type:              models.ReactionTypeTypeEmoji,
			ReactionTypeEmoji: &models.ReactionTypeEmoji{Emoji: marks[mark]},
		}}
	}
	_, err := b.api.SetMessageReaction(ctx, params)
	if err == nil || refusedWith(err, http.StatusBadRequest, "not modified") {
		return nil
	}
	failure := b.sendError(err)
	// A refused reaction says nothing about the chat's messages. An old server does not know the method.
	isRefusal := refusedWith(err, http.StatusBadRequest, "") || refusedWith(err, http.StatusNotFound, "")
	if isRefusal && failure.MovedTo == "" {
		failure.Class = mediation.Rejected
	}
	return failure
}
