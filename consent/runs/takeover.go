package runs

import (
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// takeOverWithin is how long a call may take from the hook that allowed it to the proxy that makes it.
const takeOverWithin = 5 * time.Minute

func (r Run) openToTakeOver(now time.Time) bool {
	return r.State == Running && !r.Watched && now.Sub(r.ClaimedAt) < takeOverWithin
}

// OfferUnwatched gives a draft's key to the request with which the agent's hook has just allowed
// the same tool call, if there is one. The call then needs no second card.
func OfferUnwatched(tx *store.Tx, agent directory.Agent, tool consent.Tool, d consent.Draft, key string) error {
	unwatched, err := store.All(tx, runColumns, selectUnwatched, agent.Workspace, agent.ID)
	if err != nil {
		return err
	}
	for _, run := range unwatched {
		if !run.openToTakeOver(tx.Now()) {
			continue
		}
		r, err := consent.Load(tx, run.requestID)
		if err != nil {
			return err
		}
		if r.Content.Tool == nil || r.Content.Tool.Name != tool.Name {
			continue
		}
		tool.CallID = r.Content.Tool.CallID // which only the agent's own side knows
		same, err := consent.NewRunnable(&tool, nil)
		if err != nil {
			return err
		}
		if same == r.Content.Runnable {
			return d.LeadKeyTo(tx, agent, key, r)
		}
	}
	return nil
}
