package telegram

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-telegram/bot"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const maxTopicName = 128

var _ mediation.Threader = (*Bot)(nil)

// StartThread implements mediation.Threader, with a forum topic. Whether the chat
// has topics and the bot may make one can change at any time, so it just tries.
func (b *Bot) StartThread(ctx context.Context, chat, _, title string) (string, error) {
	params := &bot.CreateForumTopicParams{ChatID: chat, Name: adapterkit.Shorten(title, maxTopicName)}
	topic, err := b.api.CreateForumTopic(ctx, params)
	refusal, refused := errors.AsType[*apiError](err)
	if refused && refusal.status == http.StatusBadRequest && refusal.movedTo == "" {
		b.log.Debug("no topic for a task in a Telegram chat", "chat", chat, "cause", b.scrub(refusal))
		return "", nil
	}
	if err != nil {
		return "", b.sendError(err)
	}
	return formatID(topic.MessageThreadID), nil
}
