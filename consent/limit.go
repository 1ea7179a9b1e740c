package consent

import (
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// checkPendingLimit refuses a new request from an agent that has too many pending.
func (s *Service) checkPendingLimit(tx *store.Tx, agentID string) error {
	pending, err := store.Scalar[int](tx, countPending, agentID)
	if err != nil || pending < s.opts.PendingLimit {
		return err
	}
	return fault.New(fault.LimitExceeded,
		"this agent has %d pending requests, which is the limit (GATEWAY_LIMITS_PENDING); decide or cancel some first",
		pending)
}
