package server

import "testing"

func TestALargeHeapIsCollectedSoonerAndABusyOneLater(t *testing.T) {
	for _, c := range []struct {
		inUse      uint64
		calm, busy int
	}{{0, 100, 800}, {16 << 20, 100, 300}, {32 << 20, 50, 150}, {1 << 30, 20, 20}} {
		if calm, busy := gcPercent(c.inUse, false), gcPercent(c.inUse, true); calm != c.calm || busy != c.busy {
			t.Errorf("%+v: the heap may grow by %d%%, or by %d%% when busy", c, calm, busy)
		}
	}
}
