package clarify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/mediation/card"
	"github.com/gateway/gateway/internal/store"
)

var errNoSuchButton = fault.New(fault.NotFound, "no such question or choice")

// target reads a button's argument, which anyone may have made up. The choice is -1 if it names none.
func (b batch) target(arg string) (question, choice int, err error) {
	first, second, hasChoice := strings.Cut(arg, ".")
	question, err = strconv.Atoi(first)
	if err != nil || question < 0 || question >= len(b.questions()) {
		return 0, 0, errNoSuchButton
	}
	if !hasChoice {
		return question, -1, nil
	}
	if choice, err = strconv.Atoi(second); err != nil || choice < 0 || choice >= len(b.questions()[question].Choices) {
		return 0, 0, errNoSuchButton
	}
	return question, choice, nil
}

// Press implements consent.Extension.
func (Extension) Press(tx *store.Tx, r consent.Request, a mediation.Action) (mediation.Result, bool, error) {
	ours := []string{VerbPick, VerbTick, VerbClear, verbDone, verbOther, verbSkip, verbBack}
	if r.Content.Kind != consent.KindQuestions || !slices.Contains(ours, a.Verb) {
		return mediation.Result{}, false, nil
	}
	if r.State != consent.Pending {
		return consent.TooLate(r, a), true, nil
	}
	b, err := load(tx, r)
	if err != nil {
		return mediation.Result{}, true, err
	}
	result, err := b.press(tx, a)
	return result, true, err
}

func (b *batch) press(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	index, choice, err := b.target(a.Arg)
	if err != nil {
		return mediation.Result{}, err
	}
	q := b.questions()[index]
	switch {
	case a.Verb == VerbPick && choice >= 0 && !q.Multi:
		return b.answer(tx, a, index, values(q, []int{choice}))
	case (a.Verb == VerbTick || a.Verb == VerbClear) && choice >= 0 && q.Multi:
		return b.tick(tx, a, index, choice)
	case a.Verb == verbDone && len(b.Picks[index]) == 0:
		return mediation.Refuse("Pick at least one first, or tap Skip."), nil
	case a.Verb == verbDone:
		return b.answer(tx, a, index, values(q, b.Picks[index]))
	case a.Verb == verbSkip:
		return b.answer(tx, a, index, nil)
	case a.Verb == verbOther:
		return mediation.Result{Prompt: &mediation.Prompt{
			Verb: verbOther, Arg: a.Arg, Heading: "✏️ Your answer", About: card.Brief(q.Text, maxAbout), Placeholder: "Your answer",
			Label: "Your answer", Instruction: "Reply to this message with your answer.",
		}}, nil
	case a.Verb == verbBack:
		result := mediation.Say(fmt.Sprintf("Back at question %d.", index+1))
		if b.current() == index {
			return result, nil
		}
		b.Revisit = &index
		return result, b.save(tx, a.Person, a.Via, "request.question_revisited")
	}
	return mediation.Result{}, errNoSuchButton
}

func values(q consent.Question, picks []int) (texts []string) {
	for _, i := range picks {
		texts = append(texts, q.Choices[i].Value)
	}
	return texts
}

func (b *batch) tick(tx *store.Tx, a mediation.Action, index, choice int) (mediation.Result, error) {
	q := b.questions()[index]
	// A tick on a lagging copy would look as if it had changed the locked answer.
	if _, locked := b.Answers[q.ID]; locked && index != b.current() {
		return mediation.Refuse(fmt.Sprintf("Question %d is answered. Tap Back to change that.", index+1)), nil
	}
	picks := slices.DeleteFunc(slices.Clone(b.Picks[index]), func(i int) bool { return i == choice })
	if a.Verb == VerbTick {
		picks = append(picks, choice)
		slices.Sort(picks)
	}
	result := mediation.Say("Nothing is picked.")
	if len(picks) > 0 {
		result.Say = []card.Span{card.Words("Picked: "), card.Literal(card.Brief(shown(q, Answer{Texts: values(q, picks)}), maxEcho))}
	}
	if slices.Equal(picks, b.Picks[index]) {
		return result, nil
	}
	b.Picks[index] = picks
	return result, b.save(tx, a.Person, a.Via, "request.choice_picked")
}

// maxEcho fits an answer into a pop-up, and maxAbout a question into a prompt.
const maxEcho, maxAbout = 100, 200

func (b *batch) answer(tx *store.Tx, a mediation.Action, index int, texts []string) (mediation.Result, error) {
	var problems fault.Fields
	answer := Answer{Texts: texts}
	if answer.Check(&problems, "Your answer"); len(problems) > 0 {
		return mediation.Refuse(problems[0].Name + " " + problems[0].Reason + ". Nothing was changed."), nil
	}
	if b.lock(index, answer) {
		if err := b.save(tx, a.Person, a.Via, "request.answer_locked"); err != nil {
			return mediation.Result{}, err
		}
	}
	rest := ". That was the last; the agent has your answers."
	if n := len(b.remaining()); n > 0 {
		rest = fmt.Sprintf(". %d to go.", n)
	}
	return mediation.Result{Say: []card.Span{
		card.Words(fmt.Sprintf("Answer %d: ", index+1)), card.Literal(card.Brief(shown(b.questions()[index], answer), maxEcho)), card.Words(rest),
	}}, nil
}

// Reply implements consent.Extension. Under a question with choices it leaves other prose alone.
func (Extension) Reply(tx *store.Tx, r consent.Request, a mediation.Action) (result mediation.Result, taken bool, err error) {
	prompted, steersWithFiles := a.Verb == verbOther, len(a.Files) > 0 && r.TaskID != ""
	switch {
	case r.Content.Kind != consent.KindQuestions || !prompted && (a.Verb != "" || r.State != consent.Pending || steersWithFiles):
		return result, false, nil
	case r.State != consent.Pending:
		return consent.TooLate(r, a), true, nil
	case len(a.Files) > 0:
		return mediation.Refuse("An answer is text only, so nothing was taken. Send it again without the file."), true, nil
	}
	b, err := load(tx, r)
	if err != nil {
		return result, true, err
	}
	if prompted {
		index, _, err := b.target(a.Arg)
		if err == nil {
			result, err = b.answer(tx, a, index, append(values(b.questions()[index], b.Picks[index]), a.Text))
		}
		return result, true, err
	}
	// Typed text does not name its question, so the card must be showing the one that is open.
	// Prose that answers none of them steers, whichever the card shows.
	couldAnswer := func(q consent.Question) bool { t := parse(q, a.Text); return t.isAnswer || t.mistake != "" }
	if a.Behind && len(b.Answers) > 0 && slices.ContainsFunc(b.questions(), couldAnswer) {
		return mediation.Refuse("The card was about to change, so your reply was not taken. Read it and reply again."), true, nil
	}
	index := b.current()
	switch typed := parse(b.questions()[index], a.Text); {
	case typed.mistake != "":
		return mediation.Refuse(typed.mistake), true, nil
	case typed.isAnswer:
		result, err = b.answer(tx, a, index, typed.texts)
		return result, true, err
	}
	return result, false, nil
}
