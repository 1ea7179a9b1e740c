package consent

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const (
	selectUnclaimed = fromRequests + ` WHERE workspace_id = $1 AND state = 'approved'
		AND claim IN ('', 'expected') AND closed_at + claim_within > $2`
	selectClaimed       = fromRequests + ` WHERE workspace_id = $1 AND claim = 'taken'`
	selectNewestClaimed = selectClaimed + ` ORDER BY id DESC LIMIT $2`
)

// Loss is a change after which fewer people can decide: a removal, a demotion, or the closing of a room.
type Loss struct {
	// Either Person is set, with the role that they had, or Room.
	Person directory.Person
	Room   directory.Room
	// Cause says what happened, such as "ann was removed".
	Cause string
	By    store.Actor
}

func (l Loss) affects(r Row) bool {
	everyone := r.Audience.Widen(r.Terms.EscalateTo)
	if l.Person.ID == "" {
		return everyone.HasRoom(l.Room)
	}
	return everyone.Includes(l.Person) || everyone.OpenToRoom()
}

// AfterLoss brings a workspace's requests in line with its roster. A pending request loses the approvals that
// no longer count, and is withdrawn if it can no longer pass. Its quorum is never lowered, and nobody new is asked.
func AfterLoss(tx *store.Tx, roster directory.Roster, loss Loss) error {
	err := eachRow(tx, func(r Row) error {
		if !r.open(tx.Now()) || !loss.affects(r) {
			return nil
		}
		return r.review(tx, roster, loss)
	}, selectOpen, roster.Workspace)
	if err != nil {
		return err
	}
	// An approval that was given holds, and its run will need someone to watch it.
	return eachRow(tx, func(r Row) error {
		if !loss.affects(r) {
			return nil
		}
		return r.handOver(tx, roster)
	}, selectUnclaimed, roster.Workspace, tx.Now())
}

// HandOverRuns gives the owners the unfinished runs that nobody is left to stop or clear.
func HandOverRuns(tx *store.Tx, roster directory.Roster) error {
	return eachRow(tx, func(r Row) error { return r.handOver(tx, roster) }, selectClaimed, roster.Workspace)
}

// handOver is for what is decided already, or is the gateway's own, which any owner may decide.
func (r Row) handOver(tx *store.Tx, roster directory.Roster) error {
	request, err := r.Request(tx)
	if err != nil {
		return err
	}
	kind := request.Kind()
	audience := r.Audience
	switch {
	case kind.Own && roster.IncludesOwner(audience):
	case kind.SingleOwner && r.State == Pending:
		audience = directory.Only(roster.OwnerFor("")) // who takes over the setup
	case kind.Own:
		audience = directory.Owners()
	case !roster.Includes(audience):
		audience = audience.With(directory.Owners())
		r.Terms.HandedOver = true
	}
	return r.readdress(tx, roster.Reachable(audience))
}

func (r Row) review(tx *store.Tx, roster directory.Roster, loss Loss) error {
	request, err := r.Request(tx)
	if err != nil {
		return err
	}
	if request.Kind().Own {
		return r.handOver(tx, roster)
	}
	if err := r.keepApprovals(tx, r.validApprovals(roster), loss.By); err != nil {
		return err
	}
	authorLeft := func(n Note) bool { return !r.hasSay(roster, n.ID) }
	if err := r.dropNotes(tx, authorLeft, loss.By); err != nil {
		return err
	}
	if why := r.whyStranded(roster, request.Kind()); why != "" {
		r = r.closed(Cancelled, Decider{}, tx.Now())
		r.Reason = loss.Cause + ", " + why + "."
		return r.save(tx, store.RequestCancelled, loss.By)
	}
	// Its card lists who may still approve.
	if err := mediation.Touch(tx, r.ID); err != nil {
		return err
	}
	return r.readdress(tx, roster.Reachable(r.Audience))
}

// DropApprovalsVia takes back the notes, and approvals towards a quorum,
// that a person gave through a surface since a time.
func DropApprovalsVia(tx *store.Tx, p directory.Person, via string, since time.Time) error {
	doubtful := func(a Approval) bool { return a.ID == p.ID && a.Via == via && !a.At.Before(since) }
	doubtfulNote := func(n Note) bool { return n.ID == p.ID && n.Via == via && !n.At.Before(since) }
	return eachRow(tx, func(r Row) error {
		if err := r.dropNotes(tx, doubtfulNote, directory.Admin()); err != nil {
			return err
		}
		valid := slices.DeleteFunc(slices.Clone(r.Terms.Approvals), doubtful)
		return r.keepApprovals(tx, valid, directory.Admin())
	}, selectOpen, p.Workspace)
}

func (r *Row) keepApprovals(tx *store.Tx, valid []Approval, by store.Actor) error {
	if len(valid) == len(r.Terms.Approvals) {
		return nil
	}
	r.Terms.Approvals = valid
	return r.save(tx, store.RequestApprovalDropped, by)
}

// whyStranded says why a pending request can never pass, or "" if it still can.
func (r Row) whyStranded(roster directory.Roster, kind Kind) string {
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
	case kind.TakesAnswers:
		return "so nobody is left who may answer it"
	default:
		return "so nobody is left who may approve it"
	}
}

// readdress gives a request to another audience.
func (r Row) readdress(tx *store.Tx, audience directory.Audience) error {
	if audience.Equal(r.Audience) {
		return nil
	}
	r.Audience = audience
	if err := r.saveAudience(tx); err != nil {
		return err
	}
	if err := r.save(tx, store.RequestHandedOver, directory.Gateway()); err != nil {
		return err
	}
	if !r.HeldUntil.IsZero() {
		return nil
	}
	return r.show(tx)
}

func (r Row) saveAudience(tx *store.Tx) error {
	err := tx.Exec(updateAudience, r.ID, r.Audience)
	return errors.Join(err, r.Audience.Reindex(tx, r.ID), files.Share(tx, r.ID, r.Audience))
}
