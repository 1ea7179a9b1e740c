package directory

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// Safeguards are the facts about people that a workspace's rules rest on. Only the administrator changes those,
// since an owner who could would get round the rules.
type Safeguards struct {
	// Approvers are the names that a rule, or an open request with a quorum, counts on.
	Approvers []string
	// SelfApprovalRule names a rule that bars self-approval, if there is one. It goes by names and agents' owners.
	SelfApprovalRule string
	// OwnersRule names a rule under which one owner is not enough and another will do, if there is one.
	OwnersRule string
	// RoomRule names a rule under which one owner is not enough and anyone else in a room will do, if there is one.
	RoomRule string
}

// SafeguardSource knows the rules in force.
type SafeguardSource interface {
	Safeguards(tx *store.Tx, workspace string) (Safeguards, error)
}

// CheckNewcomer refuses to let an owner invite a person, who need not exist yet, whose approval a rule would count.
func (s Safeguards) CheckNewcomer(p Person) error {
	const advice = "run \"gateway pair --person NAME\" on the gateway's machine."
	if slices.ContainsFunc(s.Approvers, p.answersTo) {
		return fault.New(fault.InvalidState,
			"%s is named as an approver, so only the administrator gives them a way in: "+advice, p.Name)
	}
	if s.RoomRule != "" {
		return fault.New(fault.InvalidState,
			"The rule %q counts anyone in its room, so only the administrator lets new people in: "+advice, s.RoomRule)
	}
	return nil
}

// CheckNewName refuses to let an owner add a person, whose name could be the one that the owner's own requests carry.
func (s Safeguards) CheckNewName() error {
	if s.SelfApprovalRule == "" {
		return nil
	}
	return fault.New(fault.InvalidState,
		"The rule %q goes by names to bar self-approval, so only the administrator adds people: "+
			"run \"gateway person add\" on the gateway's machine.", s.SelfApprovalRule)
}

// CheckChange refuses an owner's change to a person that a rule rests on.
func (s Safeguards) CheckChange(before, after Person) error {
	if s.SelfApprovalRule != "" && before.aliases != after.aliases {
		return fault.New(fault.InvalidState,
			"the rule %q goes by aliases to bar self-approval, so only the administrator changes them: "+
				"run \"gateway person set\" on the gateway's machine.", s.SelfApprovalRule)
	}
	if s.OwnersRule != "" && before.Role != Owner && after.Role == Owner {
		return fault.New(fault.InvalidState,
			"the rule %q counts owners' approvals, so only the administrator makes an owner: "+
				"run \"gateway person set\" on the gateway's machine.", s.OwnersRule)
	}
	return nil
}

// CheckAgentOwner refuses to let an owner change whom a rule bars from approving for an agent.
func (s Safeguards) CheckAgentOwner(a Agent, owner Person) error {
	if s.SelfApprovalRule == "" || a.Owner == owner.ID {
		return nil
	}
	return fault.New(fault.InvalidState,
		"the rule %q bars an agent's owner from approving, so only the administrator changes that: "+
			"run \"gateway agent set\" on the gateway's machine.", s.SelfApprovalRule)
}

// OnlyRooms reports whether the names are all of rooms, which lets anyone there decide.
func OnlyRooms(names []string) bool {
	isPerson := func(name string) bool { return !strings.HasPrefix(nameKey(name), roomPrefix) }
	return len(names) > 0 && !slices.ContainsFunc(names, isPerson)
}
