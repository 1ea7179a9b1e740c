package runs

import (
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

// takeOverWithin is how long a call may take from the hook that allowed it to the proxy that makes it.
const takeOverWithin = 5 * time.Minute

// openToTakeOver reports whether a hook has just passed on a call that a person approved. Any other
// claim is final: a rule can answer the proxy's own request, and labels or a requester may meet other rules.
func (r Run) openToTakeOver(tx *store.Tx, request consent.Request) (bool, error) {
	c := request.Content
	fresh := r.State == Running && !r.Watched && tx.Now().Sub(r.ClaimedAt) < takeOverWithin
	likeAHooks := request.TaskID != "" && c.Tool != nil && c.Command == nil && len(c.Labels) == 0 && c.RequestedBy == ""
	byPerson := request.By.Type == ""
	if !fresh || !likeAHooks || !byPerson {
		return false, nil
	}
	t, err := task.Load(tx, request.TaskID)
	return t.State != task.Cancelling, err
}

// OfferUnwatched gives a draft's key to the request with which the agent's hook has just allowed
// the same tool call, if there is one. The call then needs no second card.
func OfferUnwatched(tx *store.Tx, agent directory.Agent, tool consent.Tool, d consent.Draft, key string) error {
	unwatched, err := store.All(tx, runColumns, selectUnwatched, agent.Workspace, agent.ID)
	if err != nil {
		return err
	}
	for _, run := range unwatched {
		r, err := consent.Load(tx, run.requestID)
		if err != nil {
			return err
		}
		open, err := run.openToTakeOver(tx, r)
		if err != nil {
			return err
		}
		if !open || r.Content.Tool.Name != tool.Name {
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
