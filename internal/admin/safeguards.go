package admin

import (
	"slices"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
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
