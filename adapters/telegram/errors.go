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
	case e.movedTo != "":
		return mediation.Retry
	case e.says("chat not found", "thread not found", "not enough rights", "have no rights", "peer_id_invalid"):
		return mediation.Unreachable
	default:
		return mediation.Rejected
	}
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
