package consent

import (
	"slices"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/store"
)

// reroute is route for edited content. The request comes with the audience and terms of the one
// before it. Its own rule, which may be nil, can add to those and never lowers the quorum.
func (r *Request) reroute(tx *store.Tx, met *rule.Rule) error {
	if met != nil && met.Action == rule.Deny {
		return nil
	}
	var err error
	switch {
	case met != nil && met.Action == rule.Allow: // it needs nobody, so whoever was asked will do
	case met != nil && met.Binds():
		err = r.followToo(tx, met)
	case r.Terms.Bound && !r.Terms.strict():
		err = r.leaveRule(tx)
	}
	if err != nil {
		return err
	}
	barsEditors := len(r.Terms.Barred) > 0
	for _, edit := range r.Content.Edits {
		if barsEditors && !slices.Contains(r.Terms.Barred, edit.By.ID) {
			r.Terms.Barred = append(r.Terms.Barred, edit.By.ID)
		}
	}
	slices.Sort(r.Terms.Barred)
	err = r.attainable(tx)
	if barsEditors && fault.Is(err, fault.InvalidParams) {
		return fault.New(fault.InvalidState, "under the rule %q whoever edits a request cannot approve it, and too "+
			"few others may; deny it with a note instead", r.Terms.Rule)
	}
	return err
}

// leaveRule puts a request that was edited out of its rule to those whom it would have asked by itself.
// Otherwise someone who is trusted with small refunds could make one large, and approve it alone.
func (r *Request) leaveRule(tx *store.Tx) error {
	usual, err := r.unroutedAudience(tx)
	if err != nil {
		return err
	}
	overlap, err := r.Audience.Overlaps(tx, r.Workspace, usual)
	if err == nil && overlap {
		usual, err = r.Audience.Intersect(tx, r.Workspace, usual)
	}
	r.Audience, r.Terms = usual, Terms{Notes: r.Terms.Notes}
	return err
}

// followToo holds a request to a rule on top of the terms that it has.
func (r *Request) followToo(tx *store.Tx, met *rule.Rule) error {
	fresh := *r
	fresh.Terms = Terms{Quorum: r.Terms.Quorum}
	if err := fresh.follow(tx, met); err != nil {
		return err
	}
	before := r.Terms
	switch {
	case !before.Bound:
		// A rule takes the place of the default audience, as it does for any request.
		r.Audience, r.Terms = fresh.Audience, fresh.Terms
	case before.Rule == met.Name && r.Audience.Equal(fresh.Audience),
		before.Rule == met.Name && r.Audience.Equal(fresh.Audience.Widen(fresh.Terms.EscalateTo)):
	default:
		both, err := r.Audience.Intersect(tx, r.Workspace, fresh.Audience)
		if err != nil {
			return err
		}
		people, err := both.People(tx, r.Workspace)
		if err != nil {
			return err
		}
		if len(people) < max(fresh.Terms.Quorum, 1) && !both.OpenToRoom() {
			return fault.New(fault.InvalidState, "with that change the rule %q applies, which asks other people "+
				"than this request needs; deny it with a note, so that it is asked afresh", met.Name)
		}
		// Neither rule's escalation may bring in people whom the other does not allow.
		r.Audience, r.Terms = both, Terms{Rule: met.Name, Bound: true, RemindAt: fresh.Terms.RemindAt}
	}
	r.Terms.Barred = slices.Concat(before.Barred, fresh.Terms.Barred)
	slices.Sort(r.Terms.Barred)
	r.Terms.Barred = slices.Compact(r.Terms.Barred)
	r.Terms.Notes, r.Terms.Quorum = before.Notes, 0
	if fresh.Terms.Quorum > 1 {
		r.Terms.Quorum = fresh.Terms.Quorum
	}
	return nil
}

// afresh returns what the terms demand, and the notes, without any approval.
func (t Terms) afresh() Terms {
	return Terms{
		Rule: t.Rule, Bound: t.Bound, Quorum: t.Quorum, Barred: slices.Clone(t.Barred), Notes: t.Notes,
		RemindAt: t.RemindAt, EscalateAt: t.EscalateAt, EscalateTo: t.EscalateTo, Escalated: t.Escalated,
	}
}
