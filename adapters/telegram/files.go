package telegram

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

var _ mediation.Fetcher = (*Bot)(nil)

// filesOf returns a message's file, if it has one. The Ref is its file id, which does not expire.
func filesOf(m *models.Message) []mediation.IncomingFile {
	// The id tells apart the photos of an album.
	named := func(kind, extension string) string { return kind + "-" + formatID(m.ID) + extension }
	one := func(id, name string, size int64) []mediation.IncomingFile {
		return []mediation.IncomingFile{{Name: name, Size: size, Ref: id}}
	}
	sizes := m.Photo
	if len(sizes) == 0 && m.LivePhoto != nil {
		sizes = m.LivePhoto.Photo
	}
	switch {
	case len(sizes) > 0:
		largest := slices.MaxFunc(sizes, func(a, b models.PhotoSize) int { return cmp.Compare(a.Width*a.Height, b.Width*b.Height) })
		return one(largest.FileID, named("photo", ".jpg"), int64(largest.FileSize))
	case m.LivePhoto != nil:
		return one(m.LivePhoto.FileID, named("video", extension(m.LivePhoto.MimeType, ".mp4")), int64(m.LivePhoto.FileSize))
	case m.Animation != nil: // which comes as a Document too
		return one(m.Animation.FileID, cmp.Or(m.Animation.FileName, named("animation", extension(m.Animation.MimeType, ".mp4"))), m.Animation.FileSize)
	case m.Document != nil:
		return one(m.Document.FileID, cmp.Or(m.Document.FileName, named("file", extension(m.Document.MimeType, ""))), m.Document.FileSize)
	case m.Audio != nil:
		return one(m.Audio.FileID, cmp.Or(m.Audio.FileName, named("audio", extension(m.Audio.MimeType, ".mp3"))), m.Audio.FileSize)
	case m.Video != nil:
		return one(m.Video.FileID, cmp.Or(m.Video.FileName, named("video", extension(m.Video.MimeType, ".mp4"))), m.Video.FileSize)
	case m.Voice != nil:
		return one(m.Voice.FileID, named("voice", extension(m.Voice.MimeType, ".ogg")), m.Voice.FileSize)
	case m.VideoNote != nil:
		return one(m.VideoNote.FileID, named("video", ".mp4"), int64(m.VideoNote.FileSize))
	case m.Sticker != nil:
		return one(m.Sticker.FileID, named("sticker", stickerExtension(m.Sticker)), int64(m.Sticker.FileSize))
	}
	return nil
}

// extensions stands in for package mime, whose answers vary with the machine.
var extensions = map[string]string{
	"audio/mp4": ".m4a", "audio/mpeg": ".mp3", "audio/ogg": ".ogg", "audio/x-m4a": ".m4a", "application/pdf": ".pdf",
	"image/gif": ".gif", "image/jpeg": ".jpg", "image/png": ".png", "video/mp4": ".mp4", "video/quicktime": ".mov", "video/webm": ".webm",
}

func extension(mediaType, otherwise string) string { return cmp.Or(extensions[mediaType], otherwise) }

func stickerExtension(s *models.Sticker) string {
	switch {
	case s.IsVideo:
		return ".webm"
	case s.IsAnimated:
		return ".tgs"
	}
	return ".webp"
}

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
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, b.fileURL+(&url.URL{Path: file.FilePath}).EscapedPath(), nil)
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
	switch refusal, refused := errors.AsType[*apiError](err); {
	case !refused:
		return adapterkit.FileUnanswered(title)
	case refusal.says("file is too big"):
		return adapterkit.FileRejected("it is larger than Telegram's limit of 20 MiB for bots")
	case refusal.says("temporarily unavailable"):
		return adapterkit.FileUnanswered(title)
	case refusal.says("file_id"):
		return adapterkit.FileGone(title)
	default:
		return adapterkit.FileRefused(title, refusal.status, refusal.after)
	}
}
