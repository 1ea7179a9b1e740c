package consent

import (
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	// NoteVerb is on the button that asks for a note or, after a denial, for its reason.
	NoteVerb mediation.Verb = "note"
	// NoteArg is the argument of the prompt for a note. An earlier release's prompts have none.
	// They said that the text would deny the request, so it still does.
	NoteArg = "add"
	// ApproveUnchanged is what Approve reads beside a note.
	ApproveUnchanged = "✅ Approve unchanged"

	// maxNotes is for one person on one request.
	maxNotes = 20
)

// Note is what a person wrote on an open request. It decides nothing. Their next
// Approve or Deny takes it as its reason, and until then it stays with the request.
type Note struct {
	// ID and Name are its author's.
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Via  string    `json:"via"`
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// notesOf returns the texts of a person's notes.
func (t Terms) notesOf(personID string) (texts []string) {
	for _, n := range t.Notes {
		if n.ID == personID {
			texts = append(texts, n.Text)
		}
	}
	return texts
}

// takeNotes removes a person's notes, and returns them as one reason.
func (t *Terms) takeNotes(personID string) string {
	reason := paragraphs(t.notesOf(personID)...)
	t.Notes = slices.DeleteFunc(slices.Clone(t.Notes), func(n Note) bool { return n.ID == personID })
	return reason
}

// takeLateNotes adds to each approval the notes that its person wrote after it.
func (t *Terms) takeLateNotes() {
	for i, a := range t.Approvals {
		t.Approvals[i].Reason = paragraphs(a.Reason, t.takeNotes(a.ID))
	}
}

func (r *Request) addNote(tx *store.Tx, who directory.Person, via, text string) error {
	earlier := r.Terms.notesOf(who.ID)
	if len(earlier) >= maxNotes {
		return r.Refusal(fault.LimitExceeded, "you have %d notes on this request, which is the limit", maxNotes)
	}
	var problems fault.Fields
	problems.Length("note", paragraphs(append(earlier, text)...), maxReason)
	if err := problems.Err(); err != nil {
		return err
	}
	r.Terms.Notes = append(r.Terms.Notes, Note{ID: who.ID, Name: who.Name, Via: via, At: tx.Now(), Text: text})
	return r.Save(tx, store.RequestNoted, who.Actor(via))
}

// approveAgain takes the tap of a person who has approved already. They count once, but what they wrote since is kept.
func (r *Request) approveAgain(tx *store.Tx, who directory.Person, d Decision) error {
	approval := &r.Terms.Approvals[r.Terms.approvalOf(who.ID)]
	if strings.HasSuffix(approval.Reason, d.Reason) {
		d.Reason = "" // a repeated call
	}
	notes := paragraphs(r.Terms.notesOf(who.ID)...)
	if notes == "" && d.Reason == "" {
		return nil
	}
	d.Reason = paragraphs(approval.Reason, notes, d.Reason)
	if err := d.check(tx.Now()); err != nil {
		return err
	}
	r.Terms.takeNotes(who.ID)
	approval.Reason = d.Reason
	return r.Save(tx, store.RequestReasonAdded, who.Actor(d.Via))
}

// dropNotes takes back the notes of someone who no longer has a say, so that the asker does not act on them.
func (r *Row) dropNotes(tx *store.Tx, drops func(Note) bool, by store.Actor) error {
	if !slices.ContainsFunc(r.Terms.Notes, drops) {
		return nil
	}
	r.Terms.Notes = slices.DeleteFunc(slices.Clone(r.Terms.Notes), drops)
	return r.save(tx, store.RequestNoteDropped, by)
}

func askForNote(r Request, a mediation.Action) (mediation.Result, error) {
	prompt := mediation.Prompt{Verb: NoteVerb, Arg: NoteArg, About: r.Content.Title}
	switch {
	case r.State == Pending:
		prompt.Heading, prompt.Placeholder = "📝 Add a note", "What should the asker know?"
		prompt.Label = "Your note. It decides and changes nothing."
		prompt.Instruction = "Reply to this message with your note. " +
			"It decides nothing and changes nothing that runs. It goes with your next Approve or Deny."
	case r.TakesReasonFrom(a.Person):
		prompt.Heading, prompt.Placeholder = "📝 Add a reason", "Why not?"
		prompt.Label = "Your reason for the denial"
		prompt.Instruction = "Reply to this message with your reason for the denial."
	default:
		return TooLate(r, a), nil
	}
	return mediation.Result{Prompt: &prompt}, nil
}

// takeNote takes the text that askForNote asked for.
func (s *Service) takeNote(tx *store.Tx, r Request, a mediation.Action) (mediation.Result, error) {
	switch {
	case blank(a.Text):
		return mediation.Refuse("A note must be text. Nothing was changed."), nil
	case len(a.Files) > 0:
		return mediation.Refuse("A note is text only, so nothing was taken. Send it again without the file."), nil
	case r.TakesReasonFrom(a.Person):
		return r.takeReason(tx, a)
	case r.State != Pending && r.TaskID != "":
		result := mediation.Say("Your note came too late for this card, and goes to its task as a message.")
		result.Steers = true
		return result, nil
	case r.State != Pending:
		result := r.refuse("Your note came too late, and was not passed on. ", a)
		result.Unsent = mask.Text(a.Text)
		return result, nil
	case a.Arg != NoteArg:
		d := Decision{Action: Deny, Via: a.Via, Reason: a.Text}
		err := d.check(tx.Now())
		if err == nil {
			err = s.apply(tx, a.Person, &r, d)
		}
		return report(r, a, err)
	}
	text := "Your note is on the card. Nothing is decided yet: it goes with your next Approve or Deny."
	if r.Terms.approvedBy(a.Person.ID) {
		text = "Your note is on the card. Your approval stands, and the note goes with it unless you tap Deny."
	}
	return Respond(mediation.Say(text), r.addNote(tx, a.Person, a.Via, a.Text))
}

// takeReason adds text to the reason of its writer's denial.
func (r Request) takeReason(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	err := r.addReason(tx, a.Person, a.Via, a.Text)
	result, err := report(r, a, err)
	if !result.Refused {
		result.Say = append(result.Say, card.Words(" Your note is saved with the decision."))
		// The asker may have read the denial already, so a later reason goes to its mailbox too.
		result.Steers, result.Saved = true, true
	}
	return result, err
}

// drawNotes adds to a card what people have written on it, each text under its author's name.
func (r Request) drawNotes(c *card.Card) {
	var blocks []card.Block
	add := func(before, name, after, text string) {
		if text != "" {
			blocks = append(blocks, card.Line(card.Quote(before, name, after)...), card.Prose("", mask.Text(text)))
		}
	}
	if r.Terms.Quorum > 0 {
		for _, a := range r.Approvals() {
			add("📝 ", a.Name, " approved with a note:", a.Reason)
		}
	}
	for _, n := range r.Terms.Notes {
		add("📝 Note from ", n.Name, ":", n.Text)
	}
	if r.State == Pending && len(blocks) > 0 {
		// It comes first, since a status that is too long loses its end.
		warning := "A note changes nothing that runs. Approving allows exactly what this card shows"
		if len(r.Content.Edits) > 0 {
			warning += ", with its edits"
		}
		c.Status = append(c.Status, card.Sentence(warning+"."))
		relabel(c, mediation.ButtonData(Approve, r.ID, ""), ApproveUnchanged)
	}
	c.Status = append(c.Status, blocks...)
}

func relabel(c *card.Card, data, label string) {
	for _, row := range c.Buttons {
		for i := range row {
			if row[i].Data == data {
				row[i].Label = label
			}
		}
	}
}
