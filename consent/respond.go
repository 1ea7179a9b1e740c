package consent

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

var (
	_ mediation.Responder = (*Service)(nil)
	_ mediation.OfTask    = (*Service)(nil)
)

// Kind implements mediation.Subject.
func (*Service) Kind() string { return IDPrefix }

// Render implements mediation.Subject.
func (s *Service) Render(tx *store.Tx, id string, room directory.Room) (mediation.View, error) {
	r, err := Load(tx, id)
	if err != nil {
		return mediation.View{}, err
	}
	if !r.Audience.Reaches(room) {
		return mediation.Unavailable(id), nil
	}
	view := mediation.View{Live: r.open(tx.Now()) || r.Claim == ClaimTaken || r.needsCard()}
	r.askIn(room, &view)
	if r.Claim == ClaimTaken && s.opts.Runs != nil {
		view.WaitsFor = func(tx *store.Tx) ([]directory.Person, error) { return s.runWaitsFor(tx, r, room) }
	}
	if view.Card, err = s.Card(tx, r, room.Person.Location()); err != nil {
		return view, err
	}
	if view.Under, err = task.ThreadOf(tx, r.TaskID); err != nil {
		return view, err
	}
	for _, file := range r.Content.Attachments {
		// Platforms refuse an empty file, and the card gives its size.
		if file.Size > 0 {
			attachment := mediation.Attachment{Name: file.Name, Size: file.Size, Load: file.Load}
			view.Attachments = append(view.Attachments, attachment)
		}
	}
	return view, nil
}

// Offer implements mediation.Responder.
func (*Service) Offer(tx *store.Tx, room directory.Room) error { return offer(tx, room) }

// maxOfferedRuns bounds the runs that a newly opened room is shown.
const maxOfferedRuns = 100

// openIn lists a workspace's pending requests, oldest first, and then its unfinished runs.
func openIn(tx *store.Tx, workspace string) ([]Row, error) {
	open, err := store.All(tx, rowColumns, selectOpen, workspace)
	if err != nil {
		return nil, err
	}
	unfinished, err := store.All(tx, rowColumns, selectNewestClaimed, workspace, maxOfferedRuns)
	return append(open, unfinished...), err
}

func offer(tx *store.Tx, room directory.Room) error {
	open, err := openIn(tx, room.Workspace)
	if err != nil {
		return err
	}
	for _, r := range open {
		if r.Audience.Reaches(room) && r.HeldUntil.IsZero() {
			if err := mediation.Show(tx, r.ID, r.AgentID, mediation.Urgent, room); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reconcile brings the cards in a person's rooms in line with a change to that
// person: their role, their time zone, an unpairing or their removal.
func Reconcile(tx *store.Tx, personID string) error {
	rooms, err := directory.RoomsOf(tx, personID)
	if err != nil {
		return err
	}
	for _, room := range rooms {
		if err := errors.Join(mediation.Refresh(tx, room.ID), offer(tx, room)); err != nil {
			return err
		}
	}
	return nil
}

// actedOn returns the request that an action is about, if its person may act on it from there.
func actedOn(tx *store.Tx, a mediation.Action) (Request, error) {
	row, err := loadRow(tx, a.Subject)
	if err != nil {
		return Request{}, err
	}
	if row.Workspace != a.Person.Workspace || !row.Audience.Admits(a.Person, a.Room) {
		return Request{}, errNotFound
	}
	if err := row.catchUp(tx); err != nil {
		return Request{}, err
	}
	r, err := row.Request(tx)
	if err != nil {
		return r, err
	}
	return r, r.checkSeen(tx, a)
}

// TaskOf implements mediation.OfTask.
func (*Service) TaskOf(tx *store.Tx, id string) (string, error) {
	r, _, err := store.One(tx, rowColumns, selectRequest, id)
	return r.TaskID, err
}

// Press implements mediation.Responder. Whatever was pressed, the answer gives the real state.
func (s *Service) Press(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	r, err := actedOn(tx, a)
	if err != nil {
		return mediation.Result{}, err
	}
	if slices.Contains(r.Kind().Verbs, a.Verb) {
		return r.Kind().Press(tx, s.opts.Machine, r, a)
	}
	if s.opts.Runs != nil {
		result, taken, err := s.opts.Runs.Press(tx, r, a)
		if taken || err != nil {
			return result, err
		}
	}
	switch a.Verb {
	case "":
		return report(r, a, nil)
	case NoteVerb:
		return askForNote(r, a)
	case Edit:
		return s.pressEdit(tx, r, a)
	}
	d, known := pressed(a, r, tx.Now())
	if !known {
		return mediation.Result{}, errNotFound
	}
	if store.Due(d.Until, tx.Now()) && r.State == Pending {
		// The card is drawn again, without the time that has gone by.
		return mediation.Refuse("That time has passed. Pick another."), mediation.Touch(tx, r.ID)
	}
	allows := d.Grant != "" && r.State == Pending
	if r.lostItsGrant() {
		d.Grant = "" // the button still approves
	}
	err = s.apply(tx, a.Person, &r, d)
	result, err := report(r, a, err)
	if allows && !result.Refused {
		result.Say = append(result.Say, r.granted()...)
	}
	return result, err
}

func pressed(a mediation.Action, r Request, now time.Time) (d Decision, known bool) {
	d = Decision{Action: a.Verb, Via: a.Via}
	switch {
	case a.Verb == AllowVerb:
		d.Action, d.Grant = Approve, policy.Term(a.Arg)
		return d, a.Arg != "" && d.check(now) == nil
	case a.Arg == "":
		return d, d.check(now) == nil
	case d.Action != Defer:
		return d, false
	case a.Arg == anHour:
		d.Until = now.Add(defaultDelay)
		if d.Until.Sub(r.DeferredUntil).Abs() < time.Minute {
			d.Until = r.DeferredUntil // a double tap
		}
		return d, true
	}
	seconds, err := strconv.ParseInt(a.Arg, 10, 64)
	d.Until = time.Unix(seconds, 0)
	return d, err == nil && seconds > 0 && seconds < now.Add(maxLifetime).Unix()
}

// Reply implements mediation.Responder. Text can never approve.
func (s *Service) Reply(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	r, err := actedOn(tx, a)
	if err != nil {
		return mediation.Result{}, err
	}
	if r.Kind().Reply != nil {
		result, taken, err := r.Kind().Reply(tx, r, a)
		if taken || err != nil {
			return result, err
		}
	}
	plain := a.Verb == ""
	switch {
	case a.Verb == NoteVerb:
		return s.takeNote(tx, r, a)
	case a.Verb == Edit:
		return s.takeEdit(tx, r, a)
	case plain && r.TaskID != "" && r.State == Pending:
		result := mediation.Say("Typed text decides nothing: the request is still open.")
		result.Steers = true
		return result, nil
	case plain && r.TaskID != "" && (!r.TakesReasonFrom(a.Person) || blank(a.Text)):
		return mediation.Result{Steers: true}, nil
	case r.State == Pending:
		return mediation.Refuse("Typed text decides nothing, and was not passed on. " +
			"Use the card's buttons; Add a note sends text with your decision."), nil
	case !r.TakesReasonFrom(a.Person):
		return r.refuse("Your message was not passed on. ", a), nil
	case blank(a.Text):
		return mediation.Refuse("A note must be text. Nothing was changed."), nil
	}
	return r.takeReason(tx, a)
}

// report turns the outcome of an action into words for the person who took it.
func report(r Request, a mediation.Action, err error) (mediation.Result, error) {
	standing := r.standing(a.Person.Location())
	if r.State == Pending && r.DeferredUntil.IsZero() {
		standing = []card.Span{card.Words("Still waiting for a decision.")}
	}
	if r.State == Pending && r.Terms.Quorum > 0 {
		standing = append(append(r.Terms.tally(), card.Words(" ")), standing...)
	}
	if status := r.claimStatus(a.Person.Location()); status != nil && r.Claim != ClaimExpected {
		standing = slices.Concat(standing, words(" "), status)
	}
	if fault.Is(err, fault.AlreadyDecided) {
		return TooLate(r, a), nil
	}
	return Respond(mediation.Result{Say: standing, Refused: r.State == Stale}, err)
}

// Respond returns the result of an action, unless err refused it. The refusal is then the result.
func Respond(result mediation.Result, err error) (mediation.Result, error) {
	if refused, ok := errors.AsType[*fault.Error](err); ok {
		return mediation.Refuse("Nothing changed: " + strings.TrimSuffix(refused.Message, ".") + "."), nil
	}
	return result, err
}

// TooLate tells a person who acted on a settled request how it was settled.
func TooLate(r Request, a mediation.Action) mediation.Result {
	return r.refuse("Nothing changed. ", a)
}

// refuse follows the text with where the request stands.
func (r Request) refuse(text string, a mediation.Action) mediation.Result {
	result := mediation.Refuse(text)
	result.Say = append(result.Say, r.standing(a.Person.Location())...)
	return result
}
