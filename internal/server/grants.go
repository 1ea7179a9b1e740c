package server

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/steering/notice"
	"github.com/gateway/gateway/store"
)

const grantsEnded = "The gateway was upgraded, and a grant now covers only what is known to do no more harm than " +
	"the call on its card. So these grants of yours have ended, and the agent will ask again:"

// endWideGrants ends an earlier release's grants that cover too much, and sends each maker one list for each agent.
// Both happen in one transaction, so that a crash can neither lose the message nor repeat it.
func endWideGrants(tx *store.Tx) error {
	ended, err := consent.EndWideGrants(tx)
	if err != nil {
		return err
	}
	type recipient struct{ workspace, personID, agentID, agentName string }
	lists := map[recipient][]string{}
	for _, g := range ended {
		to := recipient{g.Workspace, g.PersonID, g.AgentID, g.AgentName}
		lists[to] = append(lists[to], "• "+g.Covers())
	}
	for to, lines := range lists {
		slices.Sort(lines)
		text := grantsEnded + "\n" + strings.Join(slices.Compact(lines), "\n")
		maker := directory.Person{ID: to.personID, Workspace: to.workspace}
		if err := notice.Announce(tx, maker, directory.Agent{ID: to.agentID, Name: to.agentName}, text); err != nil {
			return err
		}
	}
	return nil
}
