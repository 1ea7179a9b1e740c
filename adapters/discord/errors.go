package discord

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/coder/websocket"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
)

// apiError is an answer other than success.
type apiError struct {
	status     int
	Code       int             `json:"code"`
	Message    string          `json:"message"`
	Details    json.RawMessage `json:"errors"`
	RetryAfter float64         `json:"retry_after"`
}

func (e *apiError) Error() string {
	if e.status == http.StatusUnauthorized {
		return tokenRefused
	}
	standard := http.StatusText(e.status)
	text := fmt.Sprintf("Discord answered %d: %s", e.status, cmp.Or(e.Message, standard))
	if e.Code != 0 {
		text += fmt.Sprintf(" (code %d)", e.Code)
	}
	if e.Code == missingAccess || e.Code == missingPermissions {
		text += ": the bot needs View Channel, Send Messages, Send Messages in Threads, " +
			"Attach Files and Read Message History there"
	}
	if len(e.Details) > 0 {
		text += " " + string(e.Details)
	}
	return text
}

//nolint:gosec // a sentence about a token
const tokenRefused = "the bot token was refused: reset it on the application's Bot page, and add the new one"

// problemError is a reason why no event can arrive that is already in the operator's words.
type problemError string

func (e problemError) Error() string { return string(e) }

// endpointError says that interactions go to an address instead of the socket.
type endpointError struct{ address string }

func (e endpointError) Error() string {
	host := "another service" // the rest of an address may be a secret
	if u, err := url.Parse(e.address); err == nil && u.Host != "" {
		host = u.Host
	}
	return "an Interactions Endpoint URL sends this bot's taps to " + host + ": clear it on the application's " +
		"General Information page"
}

// Close codes.
const (
	closeAuthentication = 4004
	closeSequence       = 4007
	closeTimeout        = 4009
	closeFirstFatal     = 4010
	closeLastFatal      = 4014
)

// isFatal says that the same handshake would be refused again.
func isFatal(code websocket.StatusCode) bool {
	return code == closeAuthentication || code >= closeFirstFatal && code <= closeLastFatal
}

// explain words the reason why the bot cannot receive, and scrubs it.
func (b *Bot) explain(err error) error {
	refusal, refused := errors.AsType[*apiError](err)
	link, unanswered := errors.AsType[*adapterkit.LinkError](err)
	code := websocket.CloseStatus(err)
	switch {
	case errors.As(err, new(problemError)), errors.As(err, new(endpointError)):
	case code == closeAuthentication, refused && refusal.status == http.StatusUnauthorized:
		err = problemError(tokenRefused)
	case isFatal(code):
		err = fmt.Errorf("the session was refused with close code %d, which needs another version of the gateway", code)
	case refused && adapterkit.IsBusy(refusal.status):
		err = fmt.Errorf("the Discord API is unavailable: %w", err)
	case unanswered:
		err = fmt.Errorf("no connection to %s: %w", b.base.Host, link.Err)
	default:
		err = fmt.Errorf("unexpected answer from %s: %w", b.base.Host, err)
	}
	return b.scrub(err)
}
