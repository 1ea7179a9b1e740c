package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

// codeOf returns Slack's name for a refusal, or "".
func codeOf(err error) string {
	answer, _ := errors.AsType[slack.SlackErrorResponse](err)
	return answer.Err
}

// failure classes a failed call that was made with the bot token.
func (b *Bot) failure(err error) *mediation.SendError {
	code := codeOf(err)
	refused := refusalOf(code)
	failed := &mediation.SendError{Class: refused.class}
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
	case refused.badToken:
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

// extraFailure is failure for what a chat can do without: a file, a reaction or the Home tab.
func (b *Bot) extraFailure(err error) *mediation.SendError {
	failed := b.failure(err)
	if refusalOf(codeOf(err)).vague {
		failed.Class = mediation.Rejected
	}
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
	answer, _ := errors.AsType[slack.SlackErrorResponse](err)
	status, _ := errors.AsType[slack.StatusCodeError](err)
	_, limited := errors.AsType[*slack.RateLimitedError](err)
	switch {
	case answer.Err == "missing_scope":
		return used.lacks(cmp.Or(answer.Needed, "that this call needs"))
	case refusalOf(answer.Err).badToken:
		return fmt.Errorf("the %s was refused (%w): "+
			"copy the current one from the app's settings and run `gateway platform add slack`", used, err)
	case limited, answer.Err != "", adapterkit.IsBusy(status.Code):
		return fmt.Errorf("the Web API is unavailable, which usually passes by itself (%w)", err)
	}
	silent := "the connection to " + b.base.Host + " has gone silent: " +
		"check for a proxy or firewall that drops WebSockets"
	return adapterkit.Explain(err, b.base.Host, silent)
}
