package client

import (
	"errors"
	"net/http"
)

// The values of [Error.Code] and [RefusalCode]. Later gateways may add more.
// They are untyped, so that they compare with any string.
const (
	CodeMalformedBody       = "malformed_body"
	CodeUnauthorized        = "unauthorized"
	CodeForbidden           = "forbidden"
	CodeNotFound            = "not_found"
	CodeMethodNotAllowed    = "method_not_allowed"
	CodeTimeout             = "timeout"
	CodeAlreadyDecided      = "already_decided"
	CodeContentChanged      = "content_changed"
	CodeIdempotencyConflict = "idempotency_conflict"
	CodeInvalidState        = "invalid_state"
	CodeTaskStopped         = "task_stopped"
	CodeAtDesk              = "at_desk"
	CodeUnreadMessages      = "unread_messages"
	CodeStaleGeneration     = "stale_generation"
	CodeNotApproved         = "not_approved"
	CodeAlreadyClaimed      = "already_claimed"
	CodeRunClosed           = "run_closed"
	CodeUnfinished          = "unfinished"
	CodeBusy                = "busy"
	CodeStillRunning        = "still_running"
	CodeVersionConflict     = "version_conflict"
	CodeLocalEdits          = "local_edits"
	CodePolicyDenied        = "policy_denied"
	CodePlanningMode        = "planning_mode"
	CodeEventsGone          = "events_gone"
	CodeTooLarge            = "too_large"
	CodeInvalidParams       = "invalid_params"
	CodeLimitExceeded       = "limit_exceeded"
	CodeUnavailable         = "unavailable"
)

// Error is a refusal by the gateway, in the form of RFC 9457.
type Error struct {
	Status int          `json:"status"`
	Title  string       `json:"title"`
	Code   string       `json:"code" doc:"A stable name for the kind of refusal, such as already_decided."`
	Detail string       `json:"detail"`
	Fields []FieldError `json:"fields,omitempty" doc:"With invalid_params: what is wrong with each field."`
	State  State        `json:"state,omitempty" doc:"The request's real state, where that is the cause."`

	ExistingID string `json:"existing_id,omitempty" doc:"With idempotency_conflict: the id of what the key already made."`
}

func (e *Error) Error() string { return e.Detail }

// FieldError is one unacceptable field.
type FieldError struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// RefusalCode returns the code with which the gateway refused a call. It is empty for
// no error, and for any other failure, after which the call may or may not have taken effect.
func RefusalCode(err error) string {
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.inDoubt() {
		return ""
	}
	return refusal.Code
}

func (e *Error) inDoubt() bool {
	return e.Status >= http.StatusInternalServerError || e.Status == http.StatusRequestTimeout
}

// worthRepeating reports whether a read that failed this way may work later. That includes
// a rate limit, and a 200 that came from a proxy and not from the gateway.
func worthRepeating(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return !ok || refusal.inDoubt() || refusal.Status == http.StatusOK || refusal.Status == http.StatusTooManyRequests
}
