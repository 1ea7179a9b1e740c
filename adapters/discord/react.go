package discord

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

// reactionPause is the longest wait for a rate limit between the calls of one React.
const reactionPause = time.Second

var _ mediation.Reactor = (*Bot)(nil)

var markEmoji = map[mediation.Mark]string{mediation.MarkQueued: "👀", mediation.MarkRead: "👌"}

// React implements mediation.Reactor.
func (b *Bot) React(ctx context.Context, chat, messageID string, mark mediation.Mark) error {
	at, id := locate(chat, messageID)
	path, err := at.path()
	if err != nil || !isSnowflake(id) {
		return b.sendError(errNotAnID)
	}
	path += "/" + id + "/reactions/"
	if mark != mediation.NoMark {
		err = b.call(ctx, http.MethodPut, path+url.PathEscape(markEmoji[mark])+"/@me", nil, nil)
	}
	for other, emoji := range markEmoji {
		if err == nil && other != mark {
			err = b.unreact(ctx, path+url.PathEscape(emoji)+"/@me")
		}
	}
	return b.failure(reacting, err)
}

// unreact waits out a short rate limit. Discord takes only a few reactions a second, so
// a React that began again would be stopped at the same call each time.
func (b *Bot) unreact(ctx context.Context, path string) error {
	err := b.call(ctx, http.MethodDelete, path, nil, nil)
	refusal, refused := errors.AsType[*apiError](err)
	brief := refused && refusal.status == http.StatusTooManyRequests && refusal.after() <= reactionPause
	if brief && backoff.Sleep(ctx, refusal.after()) {
		return b.call(ctx, http.MethodDelete, path, nil, nil)
	}
	return err
}
