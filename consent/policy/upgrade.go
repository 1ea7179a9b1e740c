package policy

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// currentVersion marks the needs that this release works out. Those of version 0 were wider: a command
// had any arguments that no list knew to be dangerous, and any tool could be granted.
const currentVersion = 1

func (n Need) outdated() bool { return n.Version < currentVersion }

// Outdated reports whether the needs that a request has stored must go through Renew.
func Outdated(needs []Need) bool { return len(needs) > 0 && needs[0].outdated() }

// Renew returns the needs of a call that an earlier release stored, masked, with the old needs.
// They cover no more than a new request's would, and no more than the old card offered.
func Renew(old []Need, stored Call) []Need {
	needs, err := Needs(stored)
	if err != nil {
		return nil // masking has made two names alike
	}
	for i, n := range needs {
		asWritten := slices.IndexFunc(old, func(o Need) bool { return o.Key == n.ExactKey })
		sameKey := slices.ContainsFunc(old, func(o Need) bool { return o.Key == n.Key })
		sameWords := slices.ContainsFunc(old, func(o Need) bool { return o.Reach == n.Reach && o.What == n.What })
		isWide := n.Reach == Subcommand || n.Reach == Edits
		switch {
		case sameKey:
		case isWide && asWritten >= 0:
			needs[i] = old[asWritten]
			needs[i].Version = currentVersion
		case isWide && !sameWords:
			return nil
		case stored.hasMask():
			return nil // its key would be that of the mask, and match no real call
		}
	}
	return needs
}

func (c Call) hasMask() bool {
	encoded, err := json.Marshal(c)
	return err != nil || strings.Contains(string(encoded), "⟦masked")
}

// OutdatedGrants lists the grants that an earlier release made and that would still be in force.
// They answer nothing until Review has confirmed them.
func OutdatedGrants(tx *store.Tx) ([]Grant, error) {
	grants, err := store.All(tx, columns, selectAllInForce, tx.Now())
	return slices.DeleteFunc(grants, func(g Grant) bool { return !g.Need.outdated() }), err
}

// Review confirms an outdated grant if its request, with these needs, would get the same one now. It ends any other.
func (g Grant) Review(tx *store.Tx, needs []Need) (ended bool, err error) {
	same := slices.IndexFunc(needs, func(n Need) bool { return n.Key == g.Need.Key })
	if same < 0 {
		return true, g.end(tx, directory.Gateway())
	}
	if err := tx.Exec(updateNeed, g.ID, store.JSON[Need]{Of: &needs[same]}); err != nil {
		return false, err
	}
	return false, mediation.Touch(tx, g.ID)
}
