package consent

import (
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const (
	selectUnclaimed = fromRequests + ` WHERE workspace_id = $1 AND state = 'approved'
		AND claim IN ('', 'expected') AND closed_at + claim_within > $2`
	selectClaimed = fromRequests + ` WHERE workspace_id = $1 AND claim = 'taken'`
)

// Loss is a change that takes a say away: a removal, a demotion, or the closing of a room.
type Loss struct {
	// Person is who lost their say, with the role that they had. Or else Room was closed.
	Person directory.Person
	Room   directory.Room
	// Cause says what happened, such as "ann was removed".
	Cause string
	By    store.Actor
}

func (l Loss) affects(r Request) bool {
	everyone := r.Audience.Widen(r.Terms.EscalateTo)
	if l.Person.ID == "" {
		return everyone.HasRoom(l.Room)
	}
	return everyone.Includes(l.Person) || everyone.OpenToRoom()
}

// AfterLoss brings a workspace's requests in line with its roster. A pending request loses the approvals that
// no longer count, and is withdrawn if it can no longer pass. Its quorum is never lowered, and nobody new is asked.
func AfterLoss(tx *store.Tx, roster directory.Roster, loss Loss) error {
	pending, err := store.All(tx, requestColumns, selectOpen, roster.Workspace)
	if err != nil {
		return err
	}
	for _, r := range pending {
		if !r.open(tx.Now()) || !loss.affects(r) {
			continue
		}
		if err := review(tx, r, roster, loss); err != nil {
			return err
		}
	}
	// An approval that was given holds, and its run will need someone to watch it.
	unclaimed, err := store.All(tx, requestColumns, selectUnclaimed, roster.Workspace, tx.Now())
	if err != nil {
		return err
	}
	return handOverEach(tx, slices.DeleteFunc(unclaimed, func(r Request) bool { return !loss.affects(r) }), roster)
}

// HandOverRuns gives the owners the unfinished runs that nobody is left to stop or clear.
func HandOverRuns(tx *store.Tx, roster directory.Roster) error {
	claimed, err := store.All(tx, requestColumns, selectClaimed, roster.Workspace)
	if err != nil {
		return err
	}
	return handOverEach(tx, claimed, roster)
}

func handOverEach(tx *store.Tx, requests []Request, roster directory.Roster) error {
	for _, r := range requests {
		if _, err := r.loadContent(tx); err != nil {
			return err
		}
		if err := handOver(tx, r, roster); err != nil {
			return err
		}
	}
	return nil
}

// handOver is for what is decided already, or is the gateway's own, which any owner may decide.
func handOver(tx *store.Tx, r Request, roster directory.Roster) error {
	audience := r.Audience
	switch {
	case r.Kind().Own && roster.IncludesOwner(audience):
	case r.Kind().SingleOwner && r.State == Pending:
		audience = directory.Only(roster.OwnerFor("")) // who takes over the setup
	case r.Kind().Own:
		audience = directory.Owners()
	case !roster.Includes(audience):
		audience = audience.With(directory.Owners())
		r.Terms.HandedOver = true
	}
	return readdress(tx, r, roster.Reachable(audience))
}

func review(tx *store.Tx, r Request, roster directory.Roster, loss Loss) error {
	if _, err := r.loadContent(tx); err != nil {
		return err
	}
	if r.Kind().Own {
		return handOver(tx, r, roster)
	}
	r, err := keepApprovals(tx, r, r.standingApprovals(roster), loss.By)
	if err != nil {
		return err
	}
	if why := r.whyStranded(roster); why != "" {
		r = r.closed(Cancelled, Decider{}, tx.Now())
		r.Reason = loss.Cause + ", " + why + "."
		_, err := save(tx, r, store.RequestCancelled, loss.By)
		return err
	}
	// Its card lists who may still approve.
	if err := mediation.Touch(tx, r.ID); err != nil {
		return err
	}
	return readdress(tx, r, roster.Reachable(r.Audience))
}

// DropApprovalsVia takes back the approvals towards a quorum that a person gave through a surface since a time.
func DropApprovalsVia(tx *store.Tx, p directory.Person, via string, since time.Time) error {
	pending, err := store.All(tx, requestColumns, selectOpen, p.Workspace)
	if err != nil {
		return err
	}
	doubtful := func(a Approval) bool { return a.ID == p.ID && a.Via == via && !a.At.Before(since) }
	for _, r := range pending {
		standing := slices.DeleteFunc(slices.Clone(r.Terms.Approvals), doubtful)
		if _, err := keepApprovals(tx, r, standing, directory.Admin()); err != nil {
			return err
		}
	}
	return nil
}

func keepApprovals(tx *store.Tx, r Request, standing []Approval, by store.Actor) (Request, error) {
	if len(standing) == len(r.Terms.Approvals) {
		return r, nil
	}
	r.Terms.Approvals = standing
	return save(tx, r, store.RequestApprovalDropped, by)
}

// whyStranded says why a pending request can never pass, or "" if it still can.
func (r Request) whyStranded(roster directory.Roster) string {
	everyone := r.Audience
	if !r.Terms.EscalateAt.IsZero() && r.Terms.EscalateAt.Before(r.ExpiresAt) {
		everyone = everyone.Widen(r.Terms.EscalateTo)
	}
	possible := len(r.Terms.Approvals)
	for _, p := range roster.Admitted(everyone) {
		if !r.Terms.approvedBy(p.ID) && !slices.Contains(r.Terms.Barred, p.ID) {
			possible++
		}
	}
	switch {
	case possible >= max(r.Terms.Quorum, 1):
		return ""
	case r.Terms.Quorum > 1:
		return fmt.Sprintf("so it can get only %d of the %d approvals that it needs", possible, r.Terms.Quorum)
	case r.Kind().TakesAnswers:
		return "so nobody is left who may answer it"
	default:
		return "so nobody is left who may approve it"
	}
}

// readdress gives a request, with its content loaded, to another audience.
func readdress(tx *store.Tx, r Request, audience directory.Audience) error {
	if audience.Equal(r.Audience) {
		return nil
	}
	r.Audience = audience
	if err := r.saveAudience(tx); err != nil {
		return err
	}
	if err := files.Share(tx, r.ID, audience); err != nil {
		return err
	}
	if _, err := save(tx, r, store.RequestHandedOver, directory.Gateway()); err != nil {
		return err
	}
	if !r.HeldUntil.IsZero() {
		return nil
	}
	return r.show(tx)
}

// mayRecheckNow refuses to ask again what the people or the agent behind a request can no longer ask.
func (r Request) mayRecheckNow(tx *store.Tx) error {
	if r.Kind().Own {
		return nil
	}
	if r.Terms.HandedOver {
		return refusal(fault.InvalidState, r, "the people whom it asked are gone, so its agent must ask again itself")
	}
	removed, err := directory.AgentRemoved(tx, r.AgentID)
	if err == nil && removed {
		return refusal(fault.InvalidState, r, "its agent was removed")
	}
	return err
}

func (r Request) saveAudience(tx *store.Tx) error {
	if err := tx.Exec(updateAudience, r.ID, r.Audience); err != nil {
		return err
	}
	return r.Audience.Reindex(tx, r.ID)
}
