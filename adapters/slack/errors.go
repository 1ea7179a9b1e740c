package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

// codeOf returns Slack's name for a refusal, or "".
func codeOf(err error) string {
	refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
	return refusal.Err
}

func blamesToken(code string) bool {
	switch code {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive",
		"not_allowed_token_type", "missing_scope":
		return true
	}
	return false
}

func classOf(code string) mediation.Class {
	switch code {
	case "ratelimited", "rate_limited", "request_timeout", "message_limit_exceeded", "team_added_to_org",
		"org_login_required":
		return mediation.Retry
	case "invalid_blocks", "invalid_blocks_format", "invalid_arguments", "msg_too_long", "msg_blocks_too_long",
		"no_text", "metadata_too_large", "invalid_metadata_format", "invalid_metadata_schema",
		"cannot_reply_to_message", "restricted_action_thread_locked", "restricted_action_non_threadable_channel",
		"missing_argument", "storage_limit_reached", "file_upload_size_restricted", "file_uploads_disabled",
		"file_uploads_except_images_disabled", "file_type_not_allowed":
		return mediation.Rejected
	case "channel_not_found", "not_in_channel", "is_archived", "is_inactive", "messages_tab_disabled",
		"posting_to_channel_denied", "app_access_restricted", "ekm_access_denied":
		return mediation.Unreachable
	case "message_not_found", "cant_update_message", "edit_window_closed":
		return mediation.Gone
	}
	switch {
	case strings.HasPrefix(code, "restricted_action"):
		return mediation.Unreachable
	case blamesToken(code):
		return mediation.Retry
	}
	return mediation.Unknown
}

// failure classes a failed call that was made with the bot token.
func (b *Bot) failure(err error) *mediation.SendError {
	code := codeOf(err)
	failed := &mediation.SendError{Class: classOf(code)}
	if code == "" {
		failed.Class = adapterkit.ClassOf(err)
	}
	if status, _ := errors.AsType[slack.StatusCodeError](err); status.Code == http.StatusTooManyRequests {
		failed.Class = mediation.Retry
	}
	if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		failed.Class, failed.After = mediation.Retry, limit.RetryAfter
	}
	switch {
	case blamesToken(code):
		b.suspectToken()
		err = b.explain(botToken, err)
	case code == "not_in_channel", code == "channel_not_found":
		err = fmt.Errorf("the app is not in this chat, or the chat is gone: in a channel, /invite the app (%w)", err)
	case code != "":
		err = fmt.Errorf("refused by Slack: %w", err)
	}
	failed.Err = b.scrub(err)
	return failed
}

// token names one of the two credentials.
type token string

const (
	botToken token = "bot token"
	appToken token = "app token"
)

func (t token) lacks(scope string) error {
	if t == appToken {
		return errors.New("the app token lacks the scope connections:write: " +
			"make one that has it, and run `gateway platform add slack`")
	}
	return fmt.Errorf("the bot token lacks the scope %s: "+
		"add it on the app's OAuth & Permissions page, and reinstall the app", scope)
}

// explain says in plain words why a call with a token failed, and what to do. The result is not yet scrubbed.
func (b *Bot) explain(used token, err error) error {
	refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
	status, _ := errors.AsType[slack.StatusCodeError](err)
	_, limited := errors.AsType[*slack.RateLimitedError](err)
	switch {
	case refusal.Err == "missing_scope":
		return used.lacks(cmp.Or(refusal.Needed, "that this call needs"))
	case blamesToken(refusal.Err):
		return fmt.Errorf("the %s was refused (%w): "+
			"copy the current one from the app's settings and run `gateway platform add slack`", used, err)
	case limited, refusal.Err != "", adapterkit.IsBusy(status.Code):
		return fmt.Errorf("the Web API is unavailable, which usually passes by itself (%w)", err)
	}
	silent := "the connection to " + b.base.Host + " has gone silent: " +
		"check for a proxy or firewall that drops WebSockets"
	return adapterkit.Explain(err, b.base.Host, silent)
}
