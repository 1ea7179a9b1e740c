package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/mediation"
)

// apiError is an answer other than 200.
type apiError struct {
	status int
	// description is empty if the answer did not come from the Bot API itself.
	description string
	after       time.Duration
	migrated    bool
}

func (e *apiError) Error() string {
	if e.description == "" {
		return fmt.Sprintf("Telegram answered %d %s", e.status, http.StatusText(e.status))
	}
	return fmt.Sprintf("Telegram answered %d %s", e.status, e.description)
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
	case e.status != http.StatusBadRequest:
		return mediation.Unknown
	case e.says("message to edit not found", "message can't be edited", "message_id_invalid"):
		return mediation.Gone
	case e.migrated, e.says("chat not found", "thread not found", "not enough rights", "have no rights", "peer_id_invalid"):
		// A group that became a supergroup has a new id, and the old one is dead.
		return mediation.Unreachable
	default:
		return mediation.Rejected
	}
}

// linkError is a call that got no answer.
type linkError struct {
	err         error
	mayHaveLeft bool
}

func (e *linkError) Error() string { return "no answer from Telegram: " + e.err.Error() }
func (e *linkError) Unwrap() error { return e.err }

func (b *Bot) sendError(err error) *mediation.SendError {
	failure := &mediation.SendError{}
	if refusal, ok := errors.AsType[*apiError](err); ok {
		failure.Class, failure.After, err = refusal.class(), refusal.after, refusal
	} else if link, ok := errors.AsType[*linkError](err); ok {
		if err = link; !link.mayHaveLeft {
			failure.Class = mediation.Retry
		}
	}
	failure.Err = b.scrub(err)
	return failure
}

func newScrubber(token string) *strings.Replacer {
	const mask = "[token]"
	pairs := []string{token, mask, url.QueryEscape(token), mask}
	// Escaping changes only the colon, so the secret alone covers its other forms.
	// One too short to be real would match ordinary words.
	if _, secret, _ := strings.Cut(token, ":"); len(secret) >= 8 {
		pairs = append(pairs, secret, mask)
	}
	return strings.NewReplacer(pairs...)
}

// scrubbedError keeps nothing of its cause, which may hold the token, except that
// a context ended.
type scrubbedError struct {
	text  string
	ended error
}

func (e *scrubbedError) Error() string { return e.text }
func (e *scrubbedError) Unwrap() error { return e.ended }

// scrub is the last step for every error that is returned or logged.
func (b *Bot) scrub(err error) error {
	const maxRunes = 400 // the library quotes whole bodies
	clean := &scrubbedError{text: b.scrubber.Replace(err.Error())}
	if runes := []rune(clean.text); len(runes) > maxRunes {
		clean.text = string(runes[:maxRunes]) + "…"
	}
	for _, ended := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, ended) {
			clean.ended = ended
		}
	}
	return clean
}
