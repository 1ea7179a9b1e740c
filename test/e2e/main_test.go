// Package e2e tests the built gateway as its users meet it.
package e2e

import (
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestMain(m *testing.M) { bintest.Main(m) }

func valueOf[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		bintest.Must(t, err)
		return value
	}
}
