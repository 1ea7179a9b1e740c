package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// How much garbage may pile up between two collections, unless that is under a fifth of what is in use.
	roomWhenCalm, roomWhenBusy = 16 << 20, 48 << 20
	// busyInterval is the time between two collections under which the server counts as busy.
	busyInterval = time.Second
)

// paceCollections replaces Go's rule that a heap may double. That collects a small, busy
// heap many times a second, and wastes much on one that is large because many agents wait.
var paceCollections = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		afterNextCollection(time.Time{})
	}
})

func afterNextCollection(previous time.Time) {
	// Nothing refers to this object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(previous time.Time) {
		sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
		metrics.Read(sizes)
		debug.SetGCPercent(gcPercent(sizes[0].Value.Uint64()+sizes[1].Value.Uint64(), time.Since(previous) < busyInterval))
		afterNextCollection(time.Now())
	}, previous)
}

func gcPercent(inUse uint64, busy bool) int {
	room, most := uint64(roomWhenCalm), uint64(100)
	if busy {
		room, most = roomWhenBusy, 800
	}
	return int(max(20, min(100*room/max(inUse, 1), most))) //nolint:gosec // it is at most 800
}
