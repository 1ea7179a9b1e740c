package consent

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// anHour is the argument of the one delay that counts from the tap. The others
// are Unix times, so that a button means the same whenever it is pressed.
const anHour = "hour"

// Card returns a request as a person in the given zone sees it now.
func (s *Service) Card(tx *store.Tx, r Request, zone *time.Location) (card.Card, error) {
	c := r.plainCard(zone, tx.Now())
	err := r.drawDeferral(tx, &c)
	if err != nil {
		return c, err
	}
	terms, err := r.termLines(tx)
	c.Status = append(c.Status, terms...)
	if err == nil && s.opts.Runs != nil {
		err = s.opts.Runs.Draw(tx, r, zone, &c)
	}
	if err == nil && r.Kind().Draw != nil {
		err = r.Kind().Draw(tx, r, &c)
	}
	if err == nil {
		err = r.warnOfRestore(tx, zone, &c)
	}
	r.drawNotes(&c)
	return c, err
}

func (r Request) plainCard(zone *time.Location, now time.Time) card.Card {
	c := card.Card{Heading: r.heading(), Status: r.status(zone), Ref: r.ID, Buttons: r.buttons(now.In(zone))}
	c.Body, c.Links = r.body()
	c.TitleAsks = r.State == Pending
	return c
}

const deferredHeading = "⏰ Deferred"

// drawDeferral calls a request deferred only if it waits for nobody else.
func (r Request) drawDeferral(tx *store.Tx, c *card.Card) error {
	if r.State != Pending || r.DeferredUntil.IsZero() {
		return nil
	}
	people, err := r.Audience.People(tx, r.Workspace)
	mayDecide := func(p directory.Person) bool { return p.ID != r.By.ID && !r.Terms.approvedBy(p.ID) }
	if r.Audience.OpenToRoom() || slices.ContainsFunc(people, mayDecide) {
		c.Status = append(c.Status, beside(card.Sentence("Others can still decide.")))
	} else {
		c.Heading, c.TitleAsks = deferredHeading, false
	}
	return err
}

func beside(b card.Block) card.Block {
	b.Beside = true
	return b
}

func (r Row) heading() string {
	switch r.State {
	case Pending:
		return "🔔 Approval needed"
	case Approved:
		switch r.Claim {
		case ClaimLapsed:
			return "⌛ Not used in time"
		case ClaimVoid:
			return "🚫 Approval withdrawn"
		}
		return "✅ Approved"
	case Denied:
		return "❌ Denied"
	case Answered:
		return "✅ Answered"
	case Edited:
		return "✏️ Edited"
	case Stale:
		return "⚠️ Stale"
	case Expired:
		return "⌛ Expired"
	default:
		return "🚫 Withdrawn"
	}
}

func (r Request) status(zone *time.Location) (blocks []card.Block) {
	if r.State == Pending && r.asker == askerGone {
		blocks = append(blocks, card.Sentence("⚠️ The asker has stopped waiting, and may never see your decision."))
	}
	if r.State == Pending && r.grantable() {
		blocks = append(blocks, card.Line(r.offerGrant()...))
	}
	blocks = append(blocks, card.Line(r.standing(zone)...))
	if r.State == Pending && !r.DeferredUntil.IsZero() {
		blocks = append(blocks, beside(card.Line(card.Dated("Expires ", r.ExpiresAt, zone, ".")...)))
	}
	if claimStatus := r.claimStatus(zone); claimStatus != nil {
		blocks = append(blocks, card.Line(claimStatus...))
	}
	// The reasons of a quorum are drawn with their authors.
	if r.Reason != "" && (r.State != Approved || r.Terms.Quorum == 0) {
		blocks = append(blocks, card.Prose("Reason", mask.Text(r.Reason)))
	}
	return blocks
}

func words(text string) []card.Span { return []card.Span{card.Words(text)} }

// claimStatus says what has become of an approval that has no run.
func (r Row) claimStatus(zone *time.Location) []card.Span {
	switch {
	case r.State != Approved:
		return nil
	case r.SuccessorID != "":
		return words("Asked again on a new card.")
	case r.Claim == ClaimExpected:
		return card.Dated("Not started yet. The approval holds until ", r.ClaimBy(), zone, ".")
	case r.Claim == ClaimLapsed:
		return words("It was not started in time, so the approval no longer holds.")
	case r.Claim == ClaimVoid && r.Terms.AgentRemoved:
		return words("The approval no longer holds: its agent was removed.")
	case r.Claim == ClaimVoid:
		return words("The approval no longer holds: its asker withdrew it, or its task was stopped.")
	}
	return nil
}

// standing says in one sentence where the request stands.
func (r Request) standing(zone *time.Location) []card.Span {
	verb, when := "Approved", card.Dated(", ", r.ClosedAt, zone, ".")
	switch {
	case r.By == Decider{}:
		return r.standingUndecided(zone)
	case r.State == Pending:
		verb, when = "Deferred", card.Dated(" until ", r.DeferredUntil, zone, ".")
	case r.State == Edited && r.Reason == "":
		verb, when = "Edited", append(when, card.Words(" A new card takes this one's place."))
	case r.State == Edited:
		verb = "Edited"
	case r.State == Answered:
		verb = "Answered"
	case r.State == Denied && r.By.Type == "" && r.Kind().TakesAnswers:
		verb = "Dismissed"
	case r.State == Denied:
		verb = "Denied"
	case r.State == Cancelled:
		verb = "Withdrawn: its task was stopped"
	case r.By.Type == "" && r.Terms.Quorum > 0:
		return append(card.Quote("Approved by ", r.Terms.approvers(), "; the last "+Where(r.By.Via)), when...)
	}
	if r.By.Type != "" {
		return append([]card.Span{card.Words(verb + " by "), card.Literal(r.By.title())}, when...)
	}
	return append(card.Quote(verb+" by ", r.By.Name, " "+Where(r.By.Via)), when...)
}

// standingUndecided is standing for a request on which nobody has acted.
func (r Row) standingUndecided(zone *time.Location) []card.Span {
	closed := func(before, after string) []card.Span { return card.Dated(before, r.ClosedAt, zone, after) }
	switch {
	case r.State == Pending:
		return card.Dated("Expires ", r.ExpiresAt, zone, ".")
	case r.State == Stale && r.SuccessorID != "":
		return closed("Stale since ", ", and asked again on a new card.")
	case r.State == Stale:
		return closed("Stale since ", ": things have changed, so nothing was done.")
	case r.State == Expired && r.SuccessorID != "":
		return closed("Expired ", ", and asked again on a new card.")
	case r.State == Expired:
		return closed("Expired ", " with no decision.")
	case r.Attended && r.asker == askerGone:
		return closed("Withdrawn ", ": its asker stopped waiting.")
	case r.replacedBy != "":
		return closed("Withdrawn ", ": a newer request replaces it.")
	case r.Reason != "":
		return closed("Withdrawn ", ".")
	}
	return closed("Withdrawn by the asker, ", ".")
}

// Where turns the name of a surface, as in Decider.Via, into words such as "in the inbox".
func Where(via string) string {
	switch via {
	case "":
		return ""
	case "inbox":
		return "in the inbox"
	case "api":
		return "through the API"
	default:
		return "in " + strings.ToUpper(via[:1]) + via[1:]
	}
}

func (r Request) buttons(now time.Time) [][]card.Button {
	button := func(label string, verb mediation.Verb, arg string, tone card.Tone) card.Button {
		return card.Button{Label: label, Data: mediation.ButtonData(verb, r.ID, arg), Tone: tone}
	}
	// An approval that nobody meant to claim can be rechecked too, but its card has no reason to say so.
	needsNoClaim := r.State == Approved && r.Claim == ClaimOptional
	if r.SuccessorID == "" && !r.Terms.HandedOver && r.recheckable(now) && !needsNoClaim {
		return [][]card.Button{{button("🔄 Recheck", Recheck, "", card.Neutral)}}
	}
	if r.State != Pending {
		return nil
	}
	verdicts := []card.Button{
		button("✅ Approve", Approve, "", card.Positive), button("❌ Deny", Deny, "", card.Negative),
	}
	note := button("📝 Add a note", NoteVerb, "", card.Neutral)
	var grants, today, later []card.Button
	if r.grantable() {
		grants = r.grantButtons()
	}
	offer := func(row *[]card.Button, label, arg string, until time.Time) {
		if r.fits(until) {
			*row = append(*row, button(label, Defer, arg, card.Neutral))
		}
	}
	if r.DeferredUntil.IsZero() {
		offer(&verdicts, "⏰ Defer", "", now.Add(defaultDelay))
	} else {
		offer(&today, "In an hour", anHour, now.Add(defaultDelay))
		if evening := atHour(now, 0, 18); evening.Sub(now) > 30*time.Minute {
			offer(&today, "This evening", strconv.FormatInt(evening.Unix(), 10), evening)
		}
		offer(&later, "Tomorrow morning", strconv.FormatInt(nextMorning(now).Unix(), 10), nextMorning(now))
	}
	later = append(later, note)
	if len(r.Content.EditableFields()) > 0 {
		later = append(later, button(editHeading, Edit, "", card.Neutral))
	}
	rows := [][]card.Button{verdicts, today, later, grants}
	return slices.DeleteFunc(rows, func(row []card.Button) bool { return len(row) == 0 })
}

// nextMorning counts the small hours as the night before, as people do.
func nextMorning(now time.Time) time.Time {
	if now.Hour() < 5 {
		return atHour(now, 0, 9)
	}
	return atHour(now, 1, 9)
}

func atHour(now time.Time, daysAhead, hour int) time.Time {
	return time.Date(now.Year(), now.Month(), now.Day()+daysAhead, hour, 0, 0, 0, now.Location())
}
