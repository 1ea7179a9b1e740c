package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/store"
)

// Rules are the rules of all workspaces.
type Rules rule.List

// Safeguards implements directory.SafeguardSource.
func (rules Rules) Safeguards(tx *store.Tx, workspace string) (directory.Safeguards, error) {
	var s directory.Safeguards
	key, err := directory.WorkspaceKey(tx, workspace)
	if err != nil {
		return s, err
	}
	s.Approvers, err = consent.AwaitedApprovers(tx, workspace)
	for _, r := range rules {
		if r.Workspace != key {
			continue
		}
		s.Approvers = slices.Concat(s.Approvers, r.To, r.EscalateTo)
		if r.NoSelfApproval {
			s.SelfApprovalRule = r.Name
		}
		if r.Quorum <= 1 && !r.NoSelfApproval {
			continue
		}
		if len(r.To) == 0 {
			s.OwnersRule = r.Name
		}
		if directory.OnlyRooms(r.To) || directory.OnlyRooms(r.EscalateTo) {
			s.RoomRule = r.Name
		}
	}
	return s, err
}

// UnknownNames says which workspaces, agents, people and rooms the rules name that do not exist.
func (rules Rules) UnknownNames(tx *store.Tx) (unknown []string, failure error) {
	for _, r := range rules {
		note := func(err error) {
			if refusal, ok := errors.AsType[*fault.Error](err); ok {
				problem := strings.TrimPrefix(refusal.Message, "to: ")
				unknown = append(unknown, fmt.Sprintf("line %d, rule %q: %s", r.Line, r.Name, problem))
			} else {
				failure = cmp.Or(failure, err)
			}
		}
		workspace, err := directory.FindWorkspace(tx, r.Workspace)
		if err != nil {
			note(err)
			continue
		}
		for _, name := range r.Agents {
			if !strings.Contains(name, "*") {
				_, err := directory.FindAgent(tx, workspace, name)
				note(err)
			}
		}
		for _, name := range slices.Concat(r.To, r.EscalateTo) {
			_, err := directory.Address(tx, directory.Agent{Workspace: workspace}, []string{name})
			note(err)
		}
	}
	return unknown, failure
}

// AssumeOwner gives an agent that was connected on the gateway's machine an owner, if a rule that bars
// self-approval needs one and only one person can be meant. It returns that person, or else nobody.
func (rules Rules) AssumeOwner(tx *store.Tx, agent directory.Agent) (nobody directory.Person, err error) {
	safeguards, err := rules.Safeguards(tx, agent.Workspace)
	if err != nil || safeguards.SelfApprovalRule == "" || agent.Owner != "" {
		return nobody, err
	}
	owners, err := directory.Owners().People(tx, agent.Workspace)
	if err != nil || len(owners) != 1 {
		return nobody, err
	}
	// A second token may be with someone else, who could then approve their own calls.
	tokens, err := directory.Tokens(tx, agent.Workspace)
	tokens = slices.DeleteFunc(tokens, func(t directory.Token) bool { return t.Holder != agent.Name })
	if err != nil || len(tokens) != 1 {
		return nobody, err
	}
	return owners[0], directory.SetOwner(tx, agent, owners[0])
}
