// Package fault lists the ways in which the gateway refuses a caller.
//
// A fault's message is written for that caller and is safe to show. Any other
// error is internal: it is logged, and the caller learns only that it happened.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/gateway/gateway/client"
)

// Code is a stable name for a kind of refusal. Programs depend on it.
type Code string

// The codes, whose values are public in package client.
const (
	MalformedBody       Code = client.CodeMalformedBody
	Unauthorized        Code = client.CodeUnauthorized
	Forbidden           Code = client.CodeForbidden
	NotFound            Code = client.CodeNotFound
	MethodNotAllowed    Code = client.CodeMethodNotAllowed
	Timeout             Code = client.CodeTimeout
	AlreadyDecided      Code = client.CodeAlreadyDecided
	ContentChanged      Code = client.CodeContentChanged
	IdempotencyConflict Code = client.CodeIdempotencyConflict
	InvalidState        Code = client.CodeInvalidState
	TaskStopped         Code = client.CodeTaskStopped
	AtDesk              Code = client.CodeAtDesk
	UnreadMessages      Code = client.CodeUnreadMessages
	StaleGeneration     Code = client.CodeStaleGeneration
	NotApproved         Code = client.CodeNotApproved
	AlreadyClaimed      Code = client.CodeAlreadyClaimed
	RunClosed           Code = client.CodeRunClosed
	Unfinished          Code = client.CodeUnfinished
	Busy                Code = client.CodeBusy
	StillRunning        Code = client.CodeStillRunning
	VersionConflict     Code = client.CodeVersionConflict
	LocalEdits          Code = client.CodeLocalEdits
	PolicyDenied        Code = client.CodePolicyDenied
	PlanningMode        Code = client.CodePlanningMode
	EventsGone          Code = client.CodeEventsGone
	TooLarge            Code = client.CodeTooLarge
	InvalidParams       Code = client.CodeInvalidParams
	LimitExceeded       Code = client.CodeLimitExceeded
	Unavailable         Code = client.CodeUnavailable
)

// Status returns the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case MalformedBody:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden, PolicyDenied, PlanningMode:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case Timeout:
		return http.StatusRequestTimeout
	case AlreadyDecided, ContentChanged, IdempotencyConflict, InvalidState, TaskStopped, UnreadMessages,
		StaleGeneration, NotApproved, AlreadyClaimed, RunClosed, Unfinished, Busy, StillRunning, AtDesk,
		VersionConflict, LocalEdits:
		return http.StatusConflict
	case EventsGone:
		return http.StatusGone
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case InvalidParams:
		return http.StatusUnprocessableEntity
	case LimitExceeded:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}

// Error is a refusal. Nothing was changed.
type Error struct {
	Code    Code
	Message string
	// Fields says what is wrong with each input, for InvalidParams.
	Fields []Field
	// State is the subject's real state, when that is the cause.
	State string
	// Existing is the id of what the key already made, for IdempotencyConflict.
	Existing string
}

func (e *Error) Error() string { return e.Message }

// Field is one unacceptable input.
type Field struct {
	Name   string
	Reason string
}

// New returns a refusal.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Is reports whether err is a refusal with the given code.
func Is(err error, code Code) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// Fields collects what is wrong with an input, so that one answer names it all.
type Fields []Field

// Add notes a problem with the named field.
func (f *Fields) Add(name, format string, args ...any) {
	*f = append(*f, Field{Name: name, Reason: fmt.Sprintf(format, args...)})
}

// Length notes a problem if the field's text has more characters than the limit.
func (f *Fields) Length(name, text string, limit int) {
	if n := utf8.RuneCountInString(text); n > limit {
		f.Add(name, "has %d characters; the limit is %d", n, limit)
	}
}

// Required is Length for a field that cannot be blank.
func (f *Fields) Required(name, text string, limit int) {
	if strings.TrimSpace(text) == "" {
		f.Add(name, "cannot be empty")
	}
	f.Length(name, text, limit)
}

// BadCursor refuses a cursor that no list gave out.
func BadCursor() error { return Invalid("cursor", "must be the value of next from the page before") }

// InField turns a NotFound into an InvalidParams of the field that named the thing. Other errors pass through.
func InField(field string, err error) error {
	if Is(err, NotFound) {
		return Invalid(field, "%s", err)
	}
	return err
}

// WithState returns the refusal, naming the subject's real state as its cause.
func WithState[S ~string](state S, e *Error) error {
	e.State = string(state)
	return e
}

// Err returns the refusal, or nil if nothing was added.
func (f Fields) Err() error {
	if len(f) == 0 {
		return nil
	}
	parts := make([]string, len(f))
	for i, field := range f {
		parts[i] = field.Name + ": " + field.Reason
	}
	return &Error{Code: InvalidParams, Message: strings.Join(parts, "; "), Fields: f}
}

// Invalid refuses one field.
func Invalid(name, format string, args ...any) error {
	var f Fields
	f.Add(name, format, args...)
	return f.Err()
}
