package mediation

import (
	"errors"
	"time"
)

// Class says what a failed call did. Only an adapter can read its platform's
// answer, so it picks the class, and the queue picks what to do about it.
type Class int

// Unknown is the zero value, so that an error nobody classed is treated with care.
const (
	Unknown     Class = iota // may have taken effect: a timeout, a 5xx
	Retry                    // had no effect and may work later: a 429, a failed dial, a bad token
	Rejected                 // this message will never be accepted
	Unreachable              // nothing will be accepted in this chat: blocked, deleted
	Gone                     // the message to edit was deleted or is frozen
)

// SendError is a failed call to a platform.
type SendError struct {
	Class Class
	// After is how long the platform asked us to wait, if it did.
	After time.Duration
	// MovedTo is the chat's new id, if that is why the call must be made again.
	MovedTo string
	Err     error
}

func (e *SendError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *SendError) Unwrap() error { return e.Err }

func classify(err error) *SendError {
	if classed, ok := errors.AsType[*SendError](err); ok {
		return classed
	}
	return &SendError{Class: Unknown, Err: err}
}
