package discord

import (
	"context"
	"net/http"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	maxThreadName = 100
	// archiveAfter is the most minutes that a thread may idle.
	archiveAfter = 7 * 24 * 60
)

var _ mediation.Threader = (*Bot)(nil)

// StartThread implements mediation.Threader. A thread has the id of the message that it starts from.
func (b *Bot) StartThread(ctx context.Context, chat, messageID, title string) (string, error) {
	if !isSnowflake(chat) || !isSnowflake(messageID) {
		return "", b.sendError(errNotAnID)
	}
	body := struct {
		Name         string `json:"name"`
		ArchiveAfter int    `json:"auto_archive_duration"`
	}{adapterkit.Shorten(title, maxThreadName), archiveAfter}
	err := b.call(ctx, http.MethodPost, "/channels/"+chat+"/messages/"+messageID+"/threads", body, nil)
	switch {
	case err == nil, codeOf(err) == threadExists:
		return messageID, nil
	case isPermanent(err) && codeOf(err) != unknownMessage:
		b.log.Debug("no thread for a task in a Discord channel", "channel", chat, "cause", b.scrub(err))
		return "", nil
	default:
		return "", b.sendError(err)
	}
}

// unarchive opens a thread again, since the messages in an archived one cannot be edited.
func (b *Bot) unarchive(ctx context.Context, thread string) error {
	body := struct {
		Archived bool `json:"archived"`
	}{false}
	return b.call(ctx, http.MethodPatch, "/channels/"+thread, body, nil)
}

func (p place) startedBy(user string) bool { return p.starter != "" && p.starter == user }
