package emulator

import (
	"slices"
	"sync"
	"time"
)

// Op is a class of API calls.
type Op string

// The classes of calls.
const (
	OpSend    Op = "send"
	OpEdit    Op = "edit"
	OpFile    Op = "file"
	OpReceive Op = "receive"
	OpToast   Op = "toast"
	OpOther   Op = "other"
	// OpDownload gets the bytes of a person's file. Asking where they are is OpOther.
	OpDownload Op = "download"
)

// FaultKind is a way for a call to go wrong.
type FaultKind string

// The kinds of faults.
const (
	// RateLimit refuses the call and asks for a pause of Fault.After, which a
	// platform may round up.
	RateLimit FaultKind = "rate limit"
	// ServerError answers 5xx without doing anything.
	ServerError FaultKind = "server error"
	// LoseReply does what was asked and then drops the connection.
	LoseReply FaultKind = "lost reply"
	// Hang holds the call until the fault is cleared. A write then takes effect
	// even if its caller has given up, as one that was slow on its way would.
	Hang FaultKind = "hang"
)

// Fault says which calls go wrong, and how.
type Fault struct {
	Op   Op
	Kind FaultKind
	// Chat, if set, spares the calls for other chats.
	Chat string
	// Times is how many calls are hit. Zero means all, until the fault is cleared.
	Times int
	After time.Duration
}

// Faults holds an emulator's injected faults. The zero value has none.
type Faults struct {
	mu    sync.Mutex
	armed []*armedFault
}

type armedFault struct {
	Fault
	hits    int
	cleared chan struct{}
}

// Add arms f and returns the function that clears it, which may be called twice.
func (fs *Faults) Add(f Fault) (clearFault func()) {
	a := &armedFault{Fault: f, cleared: make(chan struct{})}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.armed = append(fs.armed, a)
	return sync.OnceFunc(func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		fs.armed = slices.DeleteFunc(fs.armed, func(b *armedFault) bool { return a == b })
		close(a.cleared)
	})
}

// Take returns the oldest fault that hits a call, or the zero Fault, and a channel
// that is closed when that fault is cleared.
func (fs *Faults) Take(op Op, chat string) (Fault, <-chan struct{}) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, a := range fs.armed {
		if a.Op == op && (a.Chat == "" || a.Chat == chat) && (a.Times == 0 || a.hits < a.Times) {
			a.hits++
			return a.Fault, a.cleared
		}
	}
	return Fault{}, nil
}
