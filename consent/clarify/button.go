package clarify

import (
	"strconv"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// The verbs of a batch's buttons. Each names a question, and the first three a choice too.
const (
	VerbPick   mediation.Verb = "pick"
	VerbTick   mediation.Verb = "tick"
	VerbClear  mediation.Verb = "untick"
	VerbOther  mediation.Verb = "other"
	verbDone   mediation.Verb = "done"
	verbSkip   mediation.Verb = "skip"
	verbBack   mediation.Verb = "back"
	verbNext   mediation.Verb = "next"
	verbRemove mediation.Verb = "remove"
)

// roles has every one of those verbs.
var roles = map[mediation.Verb]card.Role{
	VerbPick: card.RoleChoice, VerbTick: card.RoleUnticked, VerbClear: card.RoleTicked, VerbOther: card.RoleOwnAnswer,
	verbDone: card.RoleAction, verbSkip: card.RoleAction, verbBack: card.RoleAction, verbNext: card.RoleAction,
	verbRemove: card.RoleAction,
}

var errNoSuchButton = fault.New(fault.NotFound, "no such question or choice")

const noChoice = -1

// target is a button's argument: QUESTION[.CHOICE][@VERSION]. Version 0 is left out, which
// is how buttons from before there were versions read too.
type target struct{ question, choice, version int }

func (t target) String() string {
	arg := strconv.Itoa(t.question)
	if t.choice != noChoice {
		arg += "." + strconv.Itoa(t.choice)
	}
	if t.version != 0 {
		arg += "@" + strconv.Itoa(t.version)
	}
	return arg
}

// parseTarget reads a button's argument, which anyone may have made up.
func parseTarget(arg string) (t target, ok bool) {
	ok = true
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		ok = ok && err == nil && n >= 0
		return n
	}
	place, version, hasVersion := strings.Cut(arg, "@")
	question, choice, hasChoice := strings.Cut(place, ".")
	t = target{question: number(question), choice: noChoice}
	if hasChoice {
		t.choice = number(choice)
	}
	if hasVersion {
		t.version = number(version)
	}
	return t, ok
}

// target is parseTarget for a question and a choice that the batch has.
func (b batch) target(arg string) (target, error) {
	t, ok := parseTarget(arg)
	if !ok || t.question >= len(b.questions()) {
		return t, errNoSuchButton
	}
	choices := len(b.questions()[t.question].Choices)
	if len(b.Own[t.question]) > 0 {
		choices++
	}
	if t.choice >= choices {
		return t, errNoSuchButton
	}
	return t, nil
}

// Place returns the question and choice of a button's argument, in a form that stays the
// same while the answers change.
func Place(arg string) string {
	place, _, _ := strings.Cut(arg, "@")
	return place
}
