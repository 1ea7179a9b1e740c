package telegram

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

// apiError is an answer other than 200.
type apiError struct {
	status int
	// description is empty if the answer did not come from the Bot API itself.
	description string
	after       time.Duration
	// movedTo is the id of the supergroup that a group has become.
	movedTo string
}

func (e *apiError) Error() string {
	standard := http.StatusText(e.status)
	return fmt.Sprintf("Telegram answered %d %s", e.status, cmp.Or(e.description, standard))
}

func (e *apiError) says(phrases ...string) bool {
	description := strings.ToLower(e.description)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(description, p) })
}

// refusedWith reports whether err is an answer with this status and phrase.
func refusedWith(err error, status int, phrase string) bool {
	refusal, ok := errors.AsType[*apiError](err)
	return ok && refusal.status == status && refusal.says(phrase)
}

// badRequests classes the answers with status 400, by the first row that has a phrase of the description.
// The phrases are from the Bot API server, TDLib, and the codes that these pass on from Telegram.
var badRequests = []struct {
	class   mediation.Class
	phrases []string
}{
	{mediation.Gone, []string{
		"message to edit not found", "message can't be edited", "there is no text in the message to edit",
		"message not found", "message_id_invalid", "message_edit_time_expired", "message_author_required",
	}},
	// The chat takes no files, but may well take the card.
	{mediation.Rejected, []string{
		"not enough rights to send documents", "chat_send_docs_forbidden", "chat_send_media_forbidden",
	}},
	// The topic takes nothing, until an admin reopens it or for good.
	{mediation.Unreachable, []string{
		"thread not found", "topic not found", "topic_closed", "topic_deleted", "topic_id_invalid",
		"invalid forum topic identifier", "invalid topic identifier", "chat is not a forum",
	}},
	// The chat takes nothing.
	{mediation.Unreachable, []string{
		"chat not found", "peer_id_invalid", "chat_id_invalid", "channel_invalid", "channel_private",
		"channel_public_group_na", "can't access the chat", "have no write access", "have no rights",
		"not enough rights", "need administrator rights", "chat_admin_required", "chat_write_forbidden",
		"chat_send_plain_forbidden", "chat_guest_send_forbidden", "chat_restricted", "chat_forbidden",
		"user_banned_in_channel", "user_is_blocked", "user_is_bot", "user is deactivated", "allow_payment_required",
		"group chat was deactivated", "direct messages topic must be specified",
	}},
	// It passes: a limit, an upload that broke off, or a freeze of the bot's account.
	{mediation.Retry, []string{
		"too many requests", "slowmode_wait", "flood_wait", "peer_flood", "frozen_method_invalid", "file_part",
		"temporarily unavailable",
	}},
	// Any other is about this message: its length, entities, buttons, file, or what it replies to.
	{mediation.Rejected, []string{""}},
}

func (e *apiError) class() mediation.Class {
	switch {
	case e.status == http.StatusTooManyRequests, e.status == http.StatusUnauthorized, e.status == http.StatusNotFound:
		return mediation.Retry
	case e.status == http.StatusRequestEntityTooLarge:
		return mediation.Rejected
	case e.description == "":
		// A proxy's 403 must not cut a person off.
		return mediation.Unknown
	case e.status == http.StatusForbidden:
		return mediation.Unreachable
	case e.movedTo != "", e.says("logged out"):
		return mediation.Retry
	}
	for _, row := range badRequests {
		if e.status == http.StatusBadRequest && e.says(row.phrases...) {
			return row.class
		}
	}
	return mediation.Unknown
}

func (b *Bot) sendError(err error) *mediation.SendError {
	failure := &mediation.SendError{Class: adapterkit.ClassOf(err)}
	// These two stand without the library's wrapping.
	if refusal, ok := errors.AsType[*apiError](err); ok {
		failure.Class, failure.After, failure.MovedTo = refusal.class(), refusal.after, refusal.movedTo
		err = refusal
	} else if link, ok := errors.AsType[*adapterkit.LinkError](err); ok {
		err = link
	}
	failure.Err = b.scrub(err)
	return failure
}
