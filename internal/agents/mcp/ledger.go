package mcp

import (
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

// ledger tells a call that continues a request from one that asks the same again.
// The same content keeps its idempotency key until the model has heard the outcome.
type ledger struct {
	mu sync.Mutex
	// keys has the idempotency key for the fingerprint of each content.
	keys      map[string]string
	open      map[string]openRequest
	delivered map[string]bool
}

// openRequest is a request whose outcome the model has yet to hear.
type openRequest struct {
	sum  string
	task string
}

func newLedger() *ledger {
	return &ledger{keys: map[string]string{}, open: map[string]openRequest{}, delivered: map[string]bool{}}
}

func (l *ledger) keyFor(r client.NewRequest) (sum, key string, err error) {
	data, err := json.Marshal(r)
	sum = agents.Fingerprint(string(data))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.keys[sum] == "" {
		l.keys[sum] = rand.Text()
	}
	return sum, l.keys[sum], err
}

func (l *ledger) made(sum string, r client.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.delivered[r.ID] {
		l.open[r.ID] = openRequest{sum: sum, task: r.TaskID}
	}
}

func (l *ledger) openIn(task string) (ids []string) {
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
func (l *ledger) rechecked(id, successor string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if request, ok := l.open[id]; ok {
		l.open[successor] = request
		delete(l.open, id)
	}
}

// markDelivered reports whether this is the first time that the model hears the request's outcome.
func (l *ledger) markDelivered(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if request, ok := l.open[id]; ok {
		delete(l.keys, request.sum)
		delete(l.open, id)
	}
	first := !l.delivered[id]
	l.delivered[id] = true
	return first
}
