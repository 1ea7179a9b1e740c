package consent

import (
	"sync"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/store"
)

// pendingLimit bounds each agent's pending requests. Counting them takes as long as they
// are many, so an agent that is far from the limit is not counted every time.
type pendingLimit struct {
	most int
	// shared says that other replicas make requests too, so that every one must be counted.
	shared bool

	mu sync.Mutex
	// spare is how many more requests an agent may make before the next count.
	spare map[string]int
}

// admit is called before each new request.
func (l *pendingLimit) admit(tx *store.Tx, agentID string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spare[agentID] > 0 {
		l.spare[agentID]--
		return nil
	}
	pending, _, err := store.One(tx, store.Value[int], countPending, agentID)
	switch {
	case err != nil:
		return err
	case pending >= l.most:
		return fault.New(fault.LimitExceeded,
			"this agent has %d pending requests, which is the limit (GATEWAY_LIMITS_PENDING); decide or cancel some first", pending)
	case !l.shared:
		// Half leaves a margin for withdrawals that the count saw and a rollback undoes.
		l.spare[agentID] = (l.most - pending - 1) / 2
	}
	return nil
}
