package consent

import (
	"time"

	"github.com/gateway/gateway/internal/fault"
)

const defaultClaimWithin = time.Hour

// Claim says what has become of a request's approval, which can be used once.
type Claim string

// The states of a claim.
const (
	// ClaimOptional is for an asker that may well act on the approval without claiming it.
	ClaimOptional Claim = ""
	ClaimExpected Claim = "expected"
	// ClaimLapsed was expected and did not come in time.
	ClaimLapsed Claim = "lapsed"
	// ClaimVoid was withdrawn by its agent, or by the stop of its task.
	ClaimVoid Claim = "void"
	// ClaimTaken has a run that is going on, or whose outcome is unknown.
	ClaimTaken Claim = "taken"
	// ClaimSpent has a run that has ended, or that nobody watches.
	ClaimSpent Claim = "spent"
	// ClaimCleared has a run that a person has abandoned.
	ClaimCleared Claim = "cleared"
)

// Unspent reports whether the request is approved, and nothing has been done with that yet.
func (r Row) Unspent() bool {
	return r.State == Approved && (r.Claim == ClaimOptional || r.Claim == ClaimExpected)
}

// ClaimBy returns until when an approval can be claimed, or zero if it cannot be.
func (r Row) ClaimBy() time.Time {
	if !r.Unspent() {
		return time.Time{}
	}
	return r.ClosedAt.Add(r.claimWithin)
}

func (r Row) tooLateToClaim(now time.Time) bool {
	return r.Claim == ClaimLapsed || r.Unspent() && !now.Before(r.ClaimBy())
}

// Lapsed reports whether a claim was expected, and can no longer come.
func (r Row) Lapsed(now time.Time) bool { return r.Claim != ClaimOptional && r.tooLateToClaim(now) }

func (r Row) lapsed(now time.Time) (Row, bool) {
	if r.Claim != ClaimExpected || !r.tooLateToClaim(now) {
		return r, false
	}
	r.Claim = ClaimLapsed
	return r, true
}

// MayClaim refuses a claim on anything but a fresh, unused approval.
func (r Row) MayClaim(now time.Time) error {
	switch {
	case r.State != Approved:
		return r.Refusal(fault.NotApproved, "the request is %s, not approved", r.State)
	case r.Claim == ClaimVoid:
		return r.Refusal(fault.NotApproved,
			"the approval is void: it was withdrawn, its task was stopped, or the gateway was restored from a backup")
	case r.tooLateToClaim(now):
		return r.Refusal(fault.NotApproved,
			"the approval was not claimed within %s; a person can Recheck it", r.claimWithin)
	case !r.Unspent():
		return r.Refusal(fault.AlreadyClaimed, "the approval has already been used")
	}
	return nil
}

// Matches checks that what is about to run is what the card showed.
func (r Request) Matches(about Runnable) error {
	shown := r.Content.Runnable
	same := func(given, approved string) bool { return given == "" || given == approved }
	if about.Changes != shown.Changes {
		return r.Refusal(fault.ContentChanged, "the claim must repeat the changes that were approved, exactly")
	}
	complete := about.Command != "" || !r.Kind().MustClaim && (about.Tool != "" || shown.Tool+shown.Command == "")
	if !complete || !same(about.Tool, shown.Tool) || !same(about.Command, shown.Command) {
		return r.Refusal(fault.ContentChanged, "the claim must repeat the tool or command that was approved, exactly")
	}
	return nil
}

// Runnable holds the digests of a tool call and of a command, as they were before masking.
type Runnable struct {
	Tool    string `json:"tool,omitempty"`
	Command string `json:"command,omitempty"`
	// Changes is the ChangesDigest of what people have changed. The others stay those of what the asker sent.
	Changes string `json:"changes,omitempty"`
}

// NewRunnable digests a tool call and a command. Either may be nil.
func NewRunnable(tool *Tool, command *Command) (r Runnable, err error) {
	if tool != nil {
		if r.Tool, err = digestOf(tool); err != nil {
			return r, fault.Invalid("tool", "%s", err)
		}
	}
	if command != nil {
		r.Command, err = digestOf(command)
	}
	return r, err
}

// mayAskAgain refuses to put a new request in the place of one whose run may still be going on.
func (r Row) mayAskAgain() error {
	if r.Claim == ClaimTaken {
		return r.Refusal(fault.Unfinished,
			"unfinished: the run of %s is going on, or its outcome is unknown and a person must clear it", r.ID)
	}
	return nil
}
