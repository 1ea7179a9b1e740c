package telegram

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/go-telegram/bot"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

var _ mediation.Fetcher = (*Bot)(nil)

// Fetch implements mediation.Fetcher.
func (b *Bot) Fetch(ctx context.Context, ref string, limit int64) ([]byte, error) {
	file, err := b.api.GetFile(ctx, &bot.GetFileParams{FileID: ref})
	switch {
	case err != nil:
		return nil, b.fetchError(err)
	case file.FileSize > limit:
		return nil, adapterkit.FileTooLarge(limit)
	case file.FilePath == "":
		return nil, adapterkit.FileGone(title)
	}
	path := url.URL{Path: file.FilePath}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, b.fileURL+path.EscapedPath(), nil)
	if err != nil {
		return nil, b.fetchError(err)
	}
	resp, err := b.client.Do(req) //nolint:bodyclose // ReadFile closes it
	if err != nil {
		return nil, b.fetchError(err)
	}
	return adapterkit.ReadFile(title, resp, limit)
}

// fetchError logs the cause, and words it for the file's sender.
func (b *Bot) fetchError(err error) error {
	b.log.Warn("cannot download a file from Telegram", "error", b.scrub(err))
	refusal, refused := errors.AsType[*apiError](err)
	switch {
	case !refused, refusal.says("temporarily unavailable"):
		return adapterkit.FileUnanswered(title)
	case refusal.says("file is too big"):
		return adapterkit.FileRejected("it is larger than Telegram's limit of 20 MiB for bots")
	case refusal.says("file_id"):
		return adapterkit.FileGone(title)
	default:
		return adapterkit.FileRefused(title, refusal.status, refusal.after)
	}
}
