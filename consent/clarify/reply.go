package clarify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	// typingTime is how long after someone else has moved the card on that a reply is
	// taken to have been written for the question before.
	typingTime = 15 * time.Second
	// maxReturned is as much of a refused text as every platform can show its writer.
	maxReturned = 1500
)

// askForText answers Other. The text comes back with the button's own target, so it is
// held to the card that its person saw.
func (b batch) askForText(t target) mediation.Result {
	if t.question != b.current() {
		return b.notShown(t.question)
	}
	prompt := mediation.Prompt{
		Verb: VerbOther, Arg: t.String(),
		Heading:     "✏️ Your answer",
		About:       card.Brief(b.questions()[t.question].Text, maxAbout),
		Placeholder: "Your answer",
		Label:       "Your answer",
		Instruction: "Reply to this message with your answer.",
	}
	if len(b.Own[t.question]) > 0 {
		prompt.Label = "Your answer, in place of the earlier text"
		prompt.Instruction = "Reply to this message with your answer. It replaces the text that was typed earlier."
	}
	return mediation.Result{Prompt: &prompt}
}

// reply leaves to consent a note that dismisses the batch, and any text under a settled card.
func reply(tx *store.Tx, r consent.Request, a mediation.Action) (result mediation.Result, taken bool, err error) {
	prompted, pending := a.Verb == VerbOther, r.State == consent.Pending
	switch {
	case !prompted && (!pending || a.Verb == consent.NoteVerb):
		return result, false, nil
	case !pending:
		return returnText(consent.TooLate(r, a), a), true, nil
	case !prompted && (a.Verb != "" || moreThanText(a) && r.TaskID != ""):
		return noAnswer(r, a), true, nil
	case moreThanText(a):
		refusal := mediation.Refuse("An answer is text only, and your own, so nothing was taken. Please type it.")
		return refusal, true, nil
	}
	b, err := load(tx, r)
	switch {
	case err != nil:
	case prompted:
		result, err = b.takeOwnText(tx, a)
	default:
		result, err = b.takeReply(tx, a)
	}
	return result, true, err
}

// moreThanText reports whether a reply has something that an answer cannot hold.
// Quoting the question in a reply to it adds nothing.
func moreThanText(a mediation.Action) bool {
	onlyQuotes := len(a.Quotes) > 0 && strings.TrimSpace(a.Text) == ""
	return len(a.Files) > 0 || len(a.LeftOut) > 0 || mediation.Forwarded(a.Quotes) || onlyQuotes
}

// noAnswer passes a reply that answers nothing on to the request's task, if it has one.
func noAnswer(r consent.Request, a mediation.Action) mediation.Result {
	if a.Verb == "" && r.TaskID != "" {
		return mediation.Result{Steers: true}
	}
	return mediation.Refuse("That is none of the choices, and was not passed on. " +
		"Reply with a choice or its number, or tap Other.")
}

// returnText adds a refused text to its refusal, since a chat's dialog has closed over it.
// The inbox keeps its box open.
func returnText(refusal mediation.Result, a mediation.Action) mediation.Result {
	if a.Room.ID != "" && a.Text != "" {
		text := card.Literal(card.Brief(mask.Text(a.Text), maxReturned))
		refusal.Say = append(refusal.Say, card.Words(" Your text was not taken: "), text)
	}
	return refusal
}

// takeOwnText takes the text that Other asked for, while the card still shows its question.
func (b *batch) takeOwnText(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	t, err := b.target(a.Arg)
	if err != nil {
		return mediation.Result{}, err
	}
	if t.question != b.current() {
		return returnText(b.notShown(t.question), a), nil
	}
	if refusal, found := invalid([]string{a.Text}); found {
		return refusal, nil
	}
	q := b.questions()[t.question]
	known := b.knows(a, t.version)
	if !known && (!q.Multi || len(b.Own[t.question]) > 0) {
		return returnText(mediation.Refuse(changedMeanwhile), a), nil
	}
	if !q.Multi {
		return b.answer(tx, a, t, []string{a.Text})
	}

	// The text takes the place of earlier own text, unless it is one of the choices.
	choice := slices.IndexFunc(q.Choices, func(c consent.Choice) bool { return c.Value == a.Text })
	ticks := withTick(b.Picks[t.question], len(q.Choices), false)
	if choice < 0 {
		choice = len(q.Choices)
		b.Own[t.question] = []string{a.Text}
	}
	ticks = withTick(ticks, choice, true)
	if known {
		b.Picks[t.question] = ticks
		return b.answer(tx, a, t, b.ticked(t.question))
	}
	b.setTicks(t.question, ticks)
	b.countChange(editor(a))
	result := mediation.Say("Your text is ticked. Other ticks have changed meanwhile, so check the card and go on.")
	return result, b.save(tx, a, store.RequestChoicePicked)
}

// takeReply takes a reply to the card itself. That does not name its question, so the card
// must have been showing the open one while it was typed.
func (b *batch) takeReply(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	// Prose that answers none of the questions steers, whichever the card shows.
	couldAnswer := slices.ContainsFunc(b.questions(), func(q consent.Question) bool {
		read := parse(q, a.Text)
		return read.isAnswer || read.mistake != ""
	})
	// An agent that waits for the answer would never read it, though. In a shared chat it may be mere talk.
	ownAnswer := b.Blocks() && a.Room.ID != "" && a.Room.Project == "" && strings.TrimSpace(a.Text) != ""
	begun := b.Version > 0 || len(b.Answers) > 0
	justMoved := b.MovedBy != a.Person.ID && tx.Now().Before(b.MovedAt.Add(typingTime))
	switch {
	case !couldAnswer && !ownAnswer:
		return noAnswer(b.Request, a), nil
	case a.CardOutdated && begun:
		const text = "The card was about to change, so your reply was not taken. Read it and reply again."
		return mediation.Refuse(text), nil
	case justMoved:
		const text = "Someone else has just moved the card to question %d, so your reply was not taken. " +
			"Read it, and use its buttons or reply again in a moment."
		return mediation.Refuse(fmt.Sprintf(text, b.current()+1)), nil
	}

	t := target{question: b.current(), choice: noChoice, version: b.Version}
	read := parse(b.questions()[t.question], a.Text)
	leftOut := func(text string) bool { return !slices.Contains(read.texts, text) }
	switch {
	case read.mistake != "":
		return mediation.Refuse(read.mistake), nil
	case !read.isAnswer && ownAnswer && len(b.ticked(t.question)) == 0:
		a.Arg = t.String()
		return b.takeOwnText(tx, a)
	case !read.isAnswer:
		return noAnswer(b.Request, a), nil
	case len(read.texts) == 0:
		return b.skip(tx, a, t)
	case slices.ContainsFunc(b.ticked(t.question), leftOut):
		return mediation.Refuse("Your reply leaves out something that is ticked, so it was not taken. " +
			"Name that too, or untick it first."), nil
	default:
		return b.answer(tx, a, t, read.texts)
	}
}
