package consent

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// recheckable reports whether nothing came of the request, and nothing still can.
func (r Row) recheckable(now time.Time) bool {
	cameToNothing := r.State == Expired || r.State == Stale || r.tooLateToClaim(now)
	return cameToNothing && !r.Attended || r.Claim == ClaimCleared
}

// recheck asks a request of which nothing came again, as a new one. It does so at most once.
func (s *Service) recheck(tx *store.Tx, r *Request, who directory.Person, by store.Actor) error {
	if r.State == Edited {
		return r.alreadyDecided()
	}
	if r.SuccessorID != "" {
		return nil
	}
	if err := r.mayAskAgain(); err != nil {
		return err
	}
	why, err := s.whyNoRecheck(tx, *r, who)
	if err != nil {
		return err
	}
	if why != "" {
		return r.Refusal(fault.InvalidState, "%s", why)
	}
	// The stored text is copied as it is, so the successor has every field.
	body, err := r.storedContent(tx)
	if err != nil {
		return err
	}
	successor := r.successor(r.Content)
	if r.asker != askerUnknown {
		successor.asker = askerGone // its wait ended with the first request
	}
	// A refusal must change nothing, since a press commits whatever it is told.
	err = tx.Attempt(func() error { return s.open(tx, &successor, string(body), by) })
	if err != nil {
		return err
	}
	if err := store.InheritKey(tx, r.ID, successor.ID); err != nil {
		return err
	}
	r.SuccessorID = successor.ID
	return r.Save(tx, store.RequestRechecked, by)
}

// successor returns a request, not stored yet, that asks the content in this one's place.
func (r Row) successor(c Content) Request {
	next := Request{Content: c, Row: Row{
		Workspace: r.Workspace, AgentID: r.AgentID, AgentName: r.AgentName, Audience: r.Audience,
		TaskID: r.TaskID, TaskTitle: r.TaskTitle, Digest: r.Digest, Terms: r.Terms.afresh(),
		group: r.group, lifetime: r.lifetime, claimWithin: r.claimWithin,
	}}
	if r.Claim != ClaimOptional {
		next.Claim = ClaimExpected
	}
	return next
}

// whyNoRecheck says why the request cannot be asked again, or "" if it can.
func (s *Service) whyNoRecheck(tx *store.Tx, r Request, who directory.Person) (string, error) {
	own := r.Kind().Own
	switch {
	case r.Attended && r.Claim != ClaimCleared:
		return "its asker could wait only so long, and must ask again itself", nil
	case !r.recheckable(tx.Now()):
		return "Recheck is for a request that expired or is stale, an approval that was not used in time, " +
			"or a run that was cleared", nil
	case r.Terms.HandedOver && !own:
		return "the people whom it asked are gone, so its agent must ask again itself", nil
	}
	removed, err := directory.AgentRemoved(tx, r.AgentID)
	if err != nil || removed && !own {
		return "its agent was removed", err
	}
	why, err := s.outdated(tx, who, r)
	if err != nil || why != "" {
		return why, err
	}
	// Bringing an older request back would withdraw the one that replaced it.
	newest, found, err := store.One(tx, rowColumns, selectNewestInGroup, r.AgentID, r.group)
	if found && newest.ID != r.ID {
		why = "the agent has since made a newer request in the same group"
	}
	return why, err
}
