// Package sdk tests the SDKs, as they are installed, against the built gateway.
package sdk

import (
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestMain(m *testing.M) { bintest.Main(m) }
