package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomForGarbage is how much may pile up between two collections, unless that is under a fifth of what is in use.
const roomForGarbage = 16 << 20

// keepHeapLean collects sooner as the heap grows. Go lets it double, which
// wastes much when it is large only because many agents are waiting.
func keepHeapLean() {
	if os.Getenv("GOGC") != "" {
		return
	}
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(sizes)
	debug.SetGCPercent(gcPercent(sizes[0].Value.Uint64() + sizes[1].Value.Uint64()))
	// Nothing refers to this object, so its cleanup runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { keepHeapLean() }, struct{}{})
}

func gcPercent(inUse uint64) int {
	return int(max(20, 100*roomForGarbage/max(inUse, roomForGarbage))) //nolint:gosec // it is at most 100
}
