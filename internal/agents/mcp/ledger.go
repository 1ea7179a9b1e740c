package mcp

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"sync"

	"github.com/gateway/gateway/client"
)

// ledger tells a call that continues a request from one that asks the same again.
// The same content keeps its idempotency key until the model has heard the outcome.
type ledger struct {
	mu    *sync.Mutex
	keys  map[content]string
	open  map[string]unheard
	heard map[string]bool
}

type content [sha256.Size]byte

// unheard is a request whose outcome the model has yet to hear.
type unheard struct {
	sum  content
	task string
}

func newLedger() ledger {
	return ledger{mu: &sync.Mutex{}, keys: map[content]string{}, open: map[string]unheard{}, heard: map[string]bool{}}
}

func (l ledger) keyFor(r client.NewRequest) (content, string, error) {
	data, err := json.Marshal(r)
	sum := content(sha256.Sum256(data))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.keys[sum] == "" {
		l.keys[sum] = rand.Text()
	}
	return sum, l.keys[sum], err
}

func (l ledger) made(sum content, r client.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.heard[r.ID] {
		l.open[r.ID] = unheard{sum: sum, task: r.TaskID}
	}
}

func (l ledger) openIn(task string) (ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, request := range l.open {
		if request.task == task {
			ids = append(ids, id)
		}
	}
	return ids
}

// rechecked notes that a person has put a new request in the place of one.
func (l ledger) rechecked(id, successor string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if request, ok := l.open[id]; ok {
		l.open[successor] = request
		delete(l.open, id)
	}
}

// handOver reports whether this is the first time that the model hears the request's outcome.
func (l ledger) handOver(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if request, ok := l.open[id]; ok {
		delete(l.keys, request.sum)
		delete(l.open, id)
	}
	first := !l.heard[id]
	l.heard[id] = true
	return first
}
