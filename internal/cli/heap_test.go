package cli

import "testing"

func TestALargerHeapIsCollectedSooner(t *testing.T) {
	for inUse, want := range map[uint64]int{0: 100, 16 << 20: 100, 32 << 20: 50, 1 << 30: 20} {
		if got := gcPercent(inUse); got != want {
			t.Errorf("with %d bytes in use the heap may grow by %d%%, want %d%%", inUse, got, want)
		}
	}
}
