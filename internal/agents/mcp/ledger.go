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
	open  map[string]content
	heard map[string]bool
}

type content [sha256.Size]byte

func newLedger() ledger {
	return ledger{mu: &sync.Mutex{}, keys: map[content]string{}, open: map[string]content{}, heard: map[string]bool{}}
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

func (l ledger) made(sum content, id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.heard[id] {
		l.open[id] = sum
	}
}

// rechecked notes that a person has put a new request in the place of one.
func (l ledger) rechecked(id, successor string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if sum, ok := l.open[id]; ok {
		l.open[successor] = sum
		delete(l.open, id)
	}
}

// handOver reports whether this is the first time that the model hears the request's outcome.
func (l ledger) handOver(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if sum, ok := l.open[id]; ok {
		delete(l.keys, sum)
		delete(l.open, id)
	}
	first := !l.heard[id]
	l.heard[id] = true
	return first
}
