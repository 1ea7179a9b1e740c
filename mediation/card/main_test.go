package card

import (
	"testing"

	"github.com/gateway/gateway/internal/testkit/proptest"
)

func TestMain(m *testing.M) { proptest.Main(m) }
