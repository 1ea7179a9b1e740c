package fault

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestEachCodeKeepsItsNameAndStatus(t *testing.T) {
	for code, want := range map[Code]int{
		"malformed_body": 400, "unauthorized": 401, "forbidden": 403, "not_found": 404, "method_not_allowed": 405,
		"timeout": 408, "already_decided": 409, "content_changed": 409, "idempotency_conflict": 409,
		"invalid_state": 409, "events_gone": 410, "too_large": 413, "invalid_params": 422,
		"limit_exceeded": 429, "unavailable": 503,
	} {
		if got := code.Status(); got != want {
			t.Errorf("%s has status %d, want %d", code, got, want)
		}
	}
}

func TestIsFindsAWrappedRefusalByItsCode(t *testing.T) {
	err := fmt.Errorf("look up: %w", New(NotFound, "no %s", "request"))
	if !Is(err, NotFound) {
		t.Error("the wrapped refusal was not found")
	}
	if Is(err, Forbidden) || Is(errors.New("not_found"), NotFound) || Is(nil, NotFound) {
		t.Error("something else passed for the refusal")
	}
}

func TestOneRefusalNamesEveryBadField(t *testing.T) {
	var fields Fields
	if err := fields.Err(); err != nil {
		t.Fatalf("no problems gave %v", err)
	}
	fields.Add("title", "is missing")
	fields.Add("to", "has %d names", 51)
	refusal, ok := errors.AsType[*Error](fields.Err())
	if !ok || refusal.Code != InvalidParams || refusal.Error() != "title: is missing; to: has 51 names" {
		t.Fatalf("got %#v", refusal)
	}
	if want := []Field{{"title", "is missing"}, {"to", "has 51 names"}}; !slices.Equal(refusal.Fields, want) {
		t.Errorf("fields are %v, want %v", refusal.Fields, want)
	}
}
