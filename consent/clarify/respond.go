package clarify

import (
	"fmt"
	"slices"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// maxEcho fits an answer into a pop-up, and maxAbout a question into a prompt.
const maxEcho, maxAbout = 100, 200

const changedMeanwhile = "The answers have changed since this card was drawn, so nothing was done. " +
	"Check the card and tap again."

func press(tx *store.Tx, _ consent.Machine, r consent.Request, a mediation.Action) (mediation.Result, error) {
	if r.State != consent.Pending {
		return consent.TooLate(r, a), nil
	}
	b, err := load(tx, r)
	if err != nil {
		return mediation.Result{}, err
	}
	t, err := b.target(a.Arg)
	if err != nil {
		return mediation.Result{}, err
	}
	q := b.questions()[t.question]
	switch {
	case a.Verb == VerbPick && t.choice != noChoice && !q.Multi:
		return b.answer(tx, a, t, values(q, []int{t.choice}))
	case (a.Verb == VerbTick || a.Verb == VerbClear) && t.choice != noChoice && q.Multi:
		return b.tick(tx, a, t)
	case a.Verb == verbDone && len(b.Picks[t.question]) == 0:
		return mediation.Refuse("Pick at least one first, or tap Skip."), nil
	case a.Verb == verbDone:
		return b.answer(tx, a, t, b.ticked(t.question))
	case a.Verb == verbSkip:
		return b.skip(tx, a, t)
	case a.Verb == verbRemove:
		return b.remove(tx, a, t)
	case a.Verb == verbNext:
		return b.keep(tx, a, t)
	case a.Verb == VerbOther:
		return b.askForText(t), nil
	case a.Verb == verbBack:
		result := mediation.Say(fmt.Sprintf("Back at question %d.", t.question+1))
		if b.current() == t.question {
			return result, nil
		}
		b.Revisit = &t.question
		return result, b.save(tx, a, store.RequestQuestionRevisited)
	}
	return mediation.Result{}, errNoSuchButton
}

func values(q consent.Question, picks []int) (texts []string) {
	for _, i := range picks {
		texts = append(texts, q.Choices[i].Value)
	}
	return texts
}

// notShown refuses to act on a question that the card has left.
func (b batch) notShown(index int) mediation.Result {
	if index < b.current() {
		return mediation.Refuse(fmt.Sprintf("Question %d is answered. Tap Back to change that.", index+1))
	}
	return mediation.Refuse(fmt.Sprintf("The card has gone back to question %d. Finish that first.", b.current()+1))
}

func (b *batch) tick(tx *store.Tx, a mediation.Action, t target) (_ mediation.Result, err error) {
	if t.question != b.current() {
		return b.notShown(t.question), nil
	}
	ticks := withTick(b.Picks[t.question], t.choice, a.Verb == VerbTick)
	if !slices.Equal(ticks, b.Picks[t.question]) {
		b.setTicks(t.question, ticks)
		b.countChange(editor(a))
		err = b.save(tx, a, store.RequestChoicePicked)
	}
	if len(ticks) == 0 {
		return mediation.Say("Nothing is picked."), err
	}
	picked := b.echo(t.question, b.ticked(t.question))
	return mediation.Result{Say: []card.Span{card.Words("Picked: "), picked}}, err
}

func withTick(ticks []int, choice int, on bool) []int {
	ticks = slices.DeleteFunc(slices.Clone(ticks), func(i int) bool { return i == choice })
	if on {
		ticks = append(ticks, choice)
		slices.Sort(ticks)
	}
	return ticks
}

func (b batch) echo(index int, texts []string) card.Span {
	return card.Literal(card.Brief(shown(b.questions()[index], Answer{Texts: texts}), maxEcho))
}

// skip never erases an answer: its person may only have meant to go on.
func (b *batch) skip(tx *store.Tx, a mediation.Action, t target) (mediation.Result, error) {
	switch {
	case len(b.Answers[b.questions()[t.question].ID].Texts) == 0:
		return b.answer(tx, a, t, nil)
	case t.question != b.current():
		return b.notShown(t.question), nil
	}
	// A card that an earlier release drew has no Next until it is drawn again.
	refusal := mediation.Refuse(fmt.Sprintf("Question %d has an answer. Tap Next to keep it.", t.question+1))
	return refusal, mediation.Touch(tx, b.ID)
}

// remove takes an answer away, and leaves its question open.
func (b *batch) remove(tx *store.Tx, a mediation.Action, t target) (mediation.Result, error) {
	q := b.questions()[t.question]
	if q.Multi {
		return mediation.Result{}, errNoSuchButton
	}
	if t.version != b.Version {
		return mediation.Refuse(changedMeanwhile), nil
	}
	delete(b.Answers, q.ID)
	b.Revisit = &t.question
	b.countChange(editor(a))
	result := mediation.Say(fmt.Sprintf("Answer %d is removed.", t.question+1))
	return result, b.save(tx, a, store.RequestQuestionRevisited)
}

// keep goes on from a question that has its answer.
func (b *batch) keep(tx *store.Tx, a mediation.Action, t target) (_ mediation.Result, err error) {
	answer, locked := b.Answers[b.questions()[t.question].ID]
	if !locked || !b.knows(a, t.version) {
		return mediation.Refuse(changedMeanwhile), nil
	}
	if b.moveOnFrom(t.question) {
		err = b.save(tx, a, store.RequestQuestionRevisited)
	}
	return b.receipt(t.question, answer.Texts), err
}

// invalid says what is wrong with an answer, if anything is.
func invalid(texts []string) (refusal mediation.Result, found bool) {
	var problems fault.Fields
	Answer{Texts: texts}.Check(&problems, "Your answer")
	if len(problems) == 0 {
		return refusal, false
	}
	return mediation.Refuse(problems[0].Name + " " + problems[0].Reason + ". Nothing was changed."), true
}

func (b *batch) answer(tx *store.Tx, a mediation.Action, t target, texts []string) (_ mediation.Result, err error) {
	if refusal, found := invalid(texts); found {
		return refusal, nil
	}
	if !b.knows(a, t.version) {
		doubleTap := a.Verb != verbDone && b.hasAnswer(t.question, texts) && t.question != b.current()
		if doubleTap {
			return b.receipt(t.question, texts), nil
		}
		return mediation.Refuse(changedMeanwhile), nil
	}
	changed := b.lock(t.question, texts)
	if changed {
		b.countChange(editor(a))
	}
	moved := b.moveOnFrom(t.question)
	if changed || moved {
		err = b.save(tx, a, store.RequestAnswerLocked)
	}
	return b.receipt(t.question, texts), err
}

func (b batch) receipt(index int, texts []string) mediation.Result {
	rest := ". That was the last; the agent has your answers."
	if n := len(b.remaining()); n > 0 {
		rest = fmt.Sprintf(". %d to go.", n)
	}
	number := card.Words(fmt.Sprintf("Answer %d: ", index+1))
	return mediation.Result{Say: []card.Span{number, b.echo(index, texts), card.Words(rest)}}
}
