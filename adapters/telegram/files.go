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
	// A file that has no name is called by its kind and its message's id, which tells apart the photos of an album.
	one := func(id string, size int64, name, kind, mediaType, extension string) []mediation.IncomingFile {
		if name == "" {
			name = kind + "-" + formatID(m.ID) + cmp.Or(extensions[mediaType], extension)
		}
		return []mediation.IncomingFile{{Name: name, Size: size, Ref: id}}
	}
	sizes := m.Photo
	if len(sizes) == 0 && m.LivePhoto != nil {
		sizes = m.LivePhoto.Photo
	}
	switch {
	case len(sizes) > 0:
		f := slices.MaxFunc(sizes, func(a, b models.PhotoSize) int { return a.Width*a.Height - b.Width*b.Height })
		return one(f.FileID, int64(f.FileSize), "", "photo", "", ".jpg")
	case m.LivePhoto != nil:
		f := m.LivePhoto
		return one(f.FileID, int64(f.FileSize), "", "video", f.MimeType, ".mp4")
	case m.Animation != nil: // which comes as a Document too
		f := m.Animation
		return one(f.FileID, f.FileSize, f.FileName, "animation", f.MimeType, ".mp4")
	case m.Document != nil:
		f := m.Document
		return one(f.FileID, f.FileSize, f.FileName, "file", f.MimeType, "")
	case m.Audio != nil:
		f := m.Audio
		return one(f.FileID, f.FileSize, f.FileName, "audio", f.MimeType, ".mp3")
	case m.Video != nil:
		f := m.Video
		return one(f.FileID, f.FileSize, f.FileName, "video", f.MimeType, ".mp4")
	case m.Voice != nil:
		return one(m.Voice.FileID, m.Voice.FileSize, "", "voice", m.Voice.MimeType, ".ogg")
	case m.VideoNote != nil:
		return one(m.VideoNote.FileID, int64(m.VideoNote.FileSize), "", "video", "", ".mp4")
	case m.Sticker != nil:
		return one(m.Sticker.FileID, int64(m.Sticker.FileSize), "", "sticker", "", stickerExtension(m.Sticker))
	}
	return nil
}

// extensions stands in for package mime, whose answers vary with the machine.
var extensions = map[string]string{
	"audio/mp4": ".m4a", "audio/mpeg": ".mp3", "audio/ogg": ".ogg", "audio/x-m4a": ".m4a", "application/pdf": ".pdf",
	"image/gif": ".gif", "image/jpeg": ".jpg", "image/png": ".png", "video/mp4": ".mp4",
	"video/quicktime": ".mov", "video/webm": ".webm",
}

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
