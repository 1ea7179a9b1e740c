// Package apitest helps the tests that state a rule through the API of a gatewaytest gateway.
package apitest

import (
	"errors"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

// ErrorOf drops a call's result.
func ErrorOf[T any](_ T, err error) error { return err }

// Start makes the test parallel, and runs a gateway with no chat platform.
func Start(t *testing.T, adjust ...func(*server.Options)) *gatewaytest.Gateway {
	t.Helper()
	t.Parallel()
	return gatewaytest.Start(t, nil, adjust...)
}

// Must gives a call's result, or ends the test with its error: Must(call())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Refused ends the test unless a call was refused so: Refused(call())(t, 404, "not_found").
func Refused[T any](_ T, err error) func(t *testing.T, status int, code string) client.Error {
	return func(t *testing.T, status int, code string) client.Error {
		t.Helper()
		refusal, ok := errors.AsType[*client.Error](err)
		if !ok || refusal.Status != status || refusal.Code != code {
			t.Fatalf("got %#v, want %d %s", err, status, code)
		}
		return *refusal
	}
}
