package discord

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

var _ mediation.Fetcher = (*Bot)(nil)

type attachment struct {
	ID   string `json:"id"`
	Name string `json:"filename"`
	Size int64  `json:"size"`
	// Description is the alt text.
	Description string `json:"description"`
	// URL is signed, so it is a credential, and it expires.
	URL string `json:"url"`
}

// Fetch implements mediation.Fetcher. It reads the message again, for a fresh URL.
func (b *Bot) Fetch(ctx context.Context, ref string, limit int64) ([]byte, error) {
	ids := strings.Split(ref, "/")
	if len(ids) != 3 || !isSnowflake(ids[0]) || !isSnowflake(ids[1]) {
		return nil, adapterkit.FileGone(title)
	}
	var m message
	if err := b.get(ctx, "/channels/"+ids[0]+"/messages/"+ids[1], &m); err != nil {
		return nil, b.fetchError(err)
	}
	for _, s := range m.Snapshots {
		m.Attachments = append(m.Attachments, s.Message.Attachments...)
	}
	i := slices.IndexFunc(m.Attachments, func(a attachment) bool { return a.ID == ids[2] })
	if i < 0 {
		return nil, adapterkit.FileGone(title)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, m.Attachments[i].URL, nil)
	if err != nil {
		return nil, b.fetchError(adapterkit.WithoutURL(err))
	}
	req.Header.Set("User-Agent", userAgent)
	resp, err := b.transport.RoundTrip(req) //nolint:bodyclose // ReadFile closes it
	if err != nil {
		return nil, b.fetchError(err)
	}
	return adapterkit.ReadFile(title, resp, limit)
}

// fetchError logs the cause, and words it for the file's sender.
func (b *Bot) fetchError(err error) error {
	b.log.Warn("cannot download a file from Discord", "error", b.scrub(err))
	refusal, refused := errors.AsType[*apiError](err)
	switch {
	case !refused:
		return adapterkit.FileUnanswered(title)
	case refusal.Code == missingAccess, refusal.Code == missingPermissions:
		return adapterkit.FileRejected("the bot needs View Channel and Read Message History here to get it")
	default:
		return adapterkit.FileRefused(title, refusal.status, refusal.after())
	}
}
