package discord

import (
	"errors"
	"net/http"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

// The error codes that the adapter also acts on itself.
const (
	unknownChannel     = 10003
	unknownMessage     = 10008
	missingAccess      = 50001
	missingPermissions = 50013
	threadArchived     = 50083
	cannotReply        = 160002
	threadExists       = 160004
	threadLocked       = 160005
)

// refusals classes each of Discord's error codes that a call of the adapter's can get, as it is
// for posting a card. What differs for another call is in classFor. Any other code is Unknown.
var refusals = map[int]mediation.Class{
	20016:  mediation.Retry, // slow mode
	20022:  mediation.Retry, // too many edits in an announcement channel
	20028:  mediation.Retry, // too many writes in the channel
	20029:  mediation.Retry, // too many writes in the server
	30046:  mediation.Retry, // too many edits of old messages
	40001:  mediation.Retry, // no valid token
	40003:  mediation.Retry, // DMs opened too fast
	40004:  mediation.Retry, // sending is switched off for now
	40006:  mediation.Retry, // the feature is switched off for now
	40062:  mediation.Retry, // a rate limit inside Discord
	40333:  mediation.Retry, // stopped by Cloudflare
	50014:  mediation.Retry, // a bad token
	110001: mediation.Retry, // the application is not available yet
	130000: mediation.Retry, // overloaded
	160006: mediation.Retry, // too many active threads
	160007: mediation.Retry, // too many active announcement threads

	10014:        mediation.Rejected, // an unknown emoji
	20009:        mediation.Rejected, // explicit content
	20031:        mediation.Rejected, // words that a thread's name may not have
	30010:        mediation.Rejected, // too many reactions
	30015:        mediation.Rejected, // too many attachments
	30033:        mediation.Rejected, // a mention would add one member too many to a thread
	40005:        mediation.Rejected, // too large
	50003:        mediation.Rejected, // not possible in a DM
	50006:        mediation.Rejected, // empty
	50021:        mediation.Rejected, // not possible on a system message
	50035:        mediation.Rejected, // an invalid body
	50045:        mediation.Rejected, // a file that is too large
	50046:        mediation.Rejected, // an invalid upload
	50068:        mediation.Rejected, // not possible on this type of message
	50109:        mediation.Rejected, // invalid JSON
	50110:        mediation.Rejected, // an invalid file
	50123:        mediation.Rejected, // an invalid type of file
	90001:        mediation.Rejected, // the message's author blocks the bot's reactions
	cannotReply:  mediation.Rejected,
	threadExists: mediation.Rejected,
	200000:       mediation.Rejected, // blocked by AutoMod
	200001:       mediation.Rejected, // a title blocked by AutoMod
	240000:       mediation.Rejected, // a harmful link
	400001:       mediation.Rejected, // the server may not have uploads

	unknownChannel:     mediation.Unreachable,
	10004:              mediation.Unreachable, // an unknown server
	40002:              mediation.Unreachable, // the account must be verified
	40058:              mediation.Unreachable, // a forum, which has only posts
	missingAccess:      mediation.Unreachable,
	50007:              mediation.Unreachable, // the person takes no DMs from the bot
	50008:              mediation.Unreachable, // not a text channel
	50009:              mediation.Unreachable, // the channel's verification level is too high
	missingPermissions: mediation.Unreachable,
	50024:              mediation.Unreachable, // not possible in this type of channel
	50095:              mediation.Unreachable, // the server is not available from here
	50278:              mediation.Unreachable, // the person shares no server with the bot
	60003:              mediation.Unreachable, // the server wants two-factor authentication
	threadLocked:       mediation.Unreachable,

	unknownMessage: mediation.Gone,
	50005:          mediation.Gone, // another's message
	threadArchived: mediation.Gone,
}

func (e *apiError) class() mediation.Class {
	switch {
	case e.status >= http.StatusInternalServerError:
		return mediation.Unknown
	case e.status == http.StatusTooManyRequests, e.status == http.StatusUnauthorized:
		return mediation.Retry
	case e.status == http.StatusRequestEntityTooLarge:
		return mediation.Rejected
	}
	return refusals[e.Code]
}

// purpose is what a call was for.
type purpose int

const (
	posting purpose = iota
	attaching
	reacting
	editingInThread
)

// classFor keeps a refused file, reaction or edit in a thread from counting against its whole chat.
func classFor(p purpose, err error) mediation.Class {
	refusal, refused := errors.AsType[*apiError](err)
	switch {
	case errors.Is(err, errNotAnID), errors.Is(err, errTooBig):
		return mediation.Rejected
	case !refused:
		return adapterkit.ClassOf(err)
	}
	class := refusal.class()
	switch {
	case p == attaching && refusal.Code == missingPermissions: // if it is Send Messages, the card finds out
		return mediation.Rejected
	case p == reacting && (class == mediation.Unreachable || class == mediation.Gone):
		return mediation.Rejected
	case p == editingInThread && (refusal.Code == unknownChannel || refusal.Code == threadLocked):
		return mediation.Gone
	}
	return class
}

// isPermanent reports whether Discord would refuse the same call again.
func isPermanent(err error) bool {
	refusal, refused := errors.AsType[*apiError](err)
	return refused && refusal.status < http.StatusInternalServerError && refusal.class() != mediation.Retry
}

// codeOf returns Discord's code for a refusal, or 0.
func codeOf(err error) int {
	if refusal, ok := errors.AsType[*apiError](err); ok {
		return refusal.Code
	}
	return 0
}

// failure classes and scrubs the failure of a call for the queue, if it failed.
func (b *Bot) failure(p purpose, err error) error {
	if err == nil {
		return nil
	}
	failure := &mediation.SendError{Class: classFor(p, err), Err: b.scrub(err)}
	if refusal, ok := errors.AsType[*apiError](err); ok {
		failure.After = refusal.after()
	}
	return failure
}

func (b *Bot) sendError(err error) error { return b.failure(posting, err) }
