package consent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// maxNamed bounds the names on one line of a card.
const maxNamed = 6

// Approval records that a person approved.
type Approval struct {
	ID     string    `json:"id"`
	Name   string    `json:"name"`
	Via    string    `json:"via"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
}

func (d Decider) approval(at time.Time, reason string) Approval {
	return Approval{ID: d.ID, Name: d.Name, Via: d.Via, At: at, Reason: reason}
}

// Approvals lists the people who have approved, in their order.
func (r Row) Approvals() []Approval {
	switch {
	case r.State != Approved || r.By.Type != "":
		return r.Terms.Approvals
	case len(r.Terms.Approvals) == 0:
		return []Approval{r.By.approval(r.ClosedAt, r.Reason)}
	}
	// An earlier release stored the last one's reason only as the request's.
	all := slices.Clone(r.Terms.Approvals)
	all[len(all)-1].Reason = r.Reason
	return all
}

// approvalOf returns the place of a person's approval, or -1.
func (t Terms) approvalOf(personID string) int {
	return slices.IndexFunc(t.Approvals, func(a Approval) bool { return a.ID == personID })
}

func (t Terms) approvedBy(personID string) bool { return t.approvalOf(personID) >= 0 }

// count adds a person's approval to an open request, and reports whether that is now enough.
func (r *Row) count(tx *store.Tx, by Decider, reason string) (enough bool, err error) {
	if slices.Contains(r.Terms.Barred, by.ID) {
		return false, r.Refusal(fault.Forbidden,
			"the rule %q does not let you approve your own request or edit; you can still deny it", r.Terms.Rule)
	}
	if r.Terms.Quorum == 0 {
		return true, nil
	}
	roster, err := directory.LoadRoster(tx, r.Workspace)
	if err != nil {
		return false, err
	}
	reason = paragraphs(r.Terms.takeNotes(by.ID), reason)
	r.Terms.Approvals = append(r.validApprovals(roster), by.approval(tx.Now(), reason))
	return len(r.Terms.Approvals) >= r.Terms.Quorum, nil
}

// validApprovals leaves out anyone who has been removed, or has lost the role by which they were asked.
func (r Row) validApprovals(roster directory.Roster) []Approval {
	var standing []Approval
	for _, a := range r.Terms.Approvals {
		if r.hasSay(roster, a.ID) {
			standing = append(standing, a)
		}
	}
	return standing
}

func (r Row) hasSay(roster directory.Roster, personID string) bool {
	p, present := roster.Person(personID)
	return present && (r.Audience.Includes(p) || r.Audience.OpenToRoom())
}

// AwaitedApprovers lists the names of the people in the audiences of pending requests that one person cannot pass.
func AwaitedApprovers(tx *store.Tx, workspace string) ([]string, error) {
	pending, err := store.All(tx, rowColumns, selectOpen, workspace)
	if err != nil {
		return nil, err
	}
	people, err := directory.People(tx, workspace)
	var awaited []string
	for _, p := range people {
		countsOn := func(r Row) bool {
			return r.Terms.strict() && (r.Audience.Includes(p) || r.Terms.EscalateTo.Includes(p))
		}
		if slices.ContainsFunc(pending, countsOn) {
			awaited = append(awaited, p.Name)
		}
	}
	return awaited, err
}

func listNames(all []string) string {
	if len(all) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:maxNamed], ", "), len(all)-maxNamed)
	}
	return strings.Join(all, ", ")
}

func (t Terms) approvers() string {
	var all []string
	for _, a := range t.Approvals {
		all = append(all, a.Name)
	}
	return listNames(all)
}

// tally says how far a pending request is from its quorum.
func (t Terms) tally() []card.Span {
	if len(t.Approvals) == 0 {
		return []card.Span{card.Words(fmt.Sprintf("It needs %d people's approval.", t.Quorum))}
	}
	return card.Quote(fmt.Sprintf("%d of %d approvals so far: ", len(t.Approvals), t.Quorum), t.approvers(), ".")
}

// termLines say, on a pending request's card, who has approved and who still may.
func (r Row) termLines(tx *store.Tx) (lines []card.Block, err error) {
	t := r.Terms
	if r.State != Pending {
		return nil, nil
	}
	if t.Rule != "" {
		lines = append(lines, beside(card.Fact("Rule", t.Rule)))
	}
	if t.Escalated {
		lines = append(lines, beside(card.Sentence("⏫ Escalated: it has waited too long.")))
	} else if t.Reminded {
		lines = append(lines, beside(card.Sentence("🔔 Reminder: it is still waiting.")))
	}
	if t.Quorum > 0 {
		lines = append(lines, card.Line(t.tally()...))
	}
	if !t.strict() {
		return lines, nil
	}
	people, err := r.Audience.People(tx, r.Workspace)
	var may []string
	for _, p := range people {
		if !t.approvedBy(p.ID) && !slices.Contains(t.Barred, p.ID) {
			may = append(may, p.Name)
		}
	}
	if r.Audience.OpenToRoom() {
		may = append(may, "others in its room")
	} else if len(may) == 0 {
		may = []string{"nobody, for now"}
	}
	who := card.Line(card.Quote("May still approve: ", listNames(may), ".")...)
	who.Beside = t.Quorum > 0
	return append(lines, who), err
}
