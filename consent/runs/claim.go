package runs

import (
	"errors"
	"regexp"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/digest"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

const maxClaimID = 240

var lockName = regexp.MustCompile(`^[0-9a-f]{16,64}$`)

// Claim is a runner's request to use an approval.
type Claim struct {
	ID      string
	About   consent.Runnable
	Watched bool
	Lock    string
	// Start says that the claim is also the first report of running.
	Start bool
	// TakeOver lets it take the place of a claim that nothing watches.
	TakeOver bool
}

// Take gives an approval to the first claim that repeats what was approved. It
// reports true for a repeat of the claim that won, while its run is open.
// If a rule now denies the request, the claim only records that it is Blocked.
func (s *Service) Take(tx *store.Tx, agent directory.Agent, id string, c Claim) (replayed bool, err error) {
	return c.take(tx, agent, id, s.opts.Rules, false)
}

// TakeOwn is Take for a request that the gateway carries out itself, to which no rule applies.
func TakeOwn(tx *store.Tx, agent directory.Agent, id string, c Claim) error {
	_, err := c.take(tx, agent, id, consent.Rules{}, true)
	return err
}

func (c Claim) take(tx *store.Tx, agent directory.Agent, id string, rules consent.Rules, own bool) (bool, error) {
	var problems fault.Fields
	problems.Required("claim_id", c.ID, maxClaimID)
	if c.Lock != "" && !lockName.MatchString(c.Lock) {
		problems.Add("lock", "must be 16 to 64 hex digits in lower case")
	}
	if err := problems.Err(); err != nil {
		return false, err
	}
	r, err := consent.Current(tx, directory.Caller{Agent: &agent}, id)
	if err != nil {
		return false, err
	}
	if r.Kind().Own != own {
		return false, fault.New(fault.Forbidden,
			"the gateway carries out a request of the kind %s itself", r.Content.Kind)
	}
	earlier, found, err := Of(tx, r)
	switch {
	case err != nil:
		return false, err
	case !found || earlier.ClaimHash != store.Fingerprint(c.ID):
	case earlier.Outcome != nil || earlier.State == Abandoned:
		return false, closed(r, earlier)
	case c.Start && earlier.State == Unknown && !earlier.OutOfReach:
		// A person may be about to clear it, so it must be running again before it starts.
		return true, errors.Join(r.Matches(c.About), earlier.beat(tx, r, agent))
	default:
		return true, r.Matches(c.About)
	}
	takesOver := false
	if c.TakeOver && c.Watched {
		takesOver, err = earlier.openToTakeOver(tx, r)
		if err != nil {
			return false, err
		}
	}
	if err := r.MayClaim(tx.Now()); err != nil && !takesOver {
		return false, err
	}
	if err := r.Matches(c.About); err != nil {
		return false, err
	}
	run := Run{State: Running, Record: Record{
		ClaimHash: store.Fingerprint(c.ID), ClaimedAt: tx.Now(), Watched: c.Watched, Lock: c.Lock,
	}}
	why, err := rules.Forbids(tx, r)
	if err != nil {
		return false, err
	}
	if why != "" {
		return false, run.block(tx, r, why)
	}
	if c.Watched {
		run.State, run.heardAt = Starting, tx.Now()
	}
	if !c.Watched || c.Start {
		run.State, run.StartedAt = Running, tx.Now()
	}
	if !c.Watched && r.TaskID != "" {
		t, err := task.Load(tx, r.TaskID)
		if err != nil {
			return false, err
		}
		if t.Ended() {
			run.State = Unknown // TaskEnded has come and gone
		}
	}
	return false, run.save(tx, r, store.RunClaimed, agent.Actor())
}

func (r Run) block(tx *store.Tx, request consent.Request, why string) error {
	r.State, r.Outcome = Blocked, &Outcome{State: Blocked, Cause: why, OutputDigest: digest.Of(nil), At: tx.Now()}
	return r.save(tx, request, store.RunBlocked, directory.Gateway())
}

func closed(r consent.Request, run Run) error {
	return r.Refusal(fault.RunClosed, "the run is closed: it is %s", run.State)
}
