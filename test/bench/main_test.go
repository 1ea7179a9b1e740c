// Package bench measures the gateway. Most benchmarks report a ratio to a floor that is measured in the same run.
package bench

import (
	"os"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestMain(m *testing.M) {
	if os.Getenv(playAgent) != "" {
		serveAgent()
		return
	}
	if os.Getenv(playServer) != "" {
		serveTool()
		return
	}
	bintest.Main(m)
}
