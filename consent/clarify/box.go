package clarify

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation"
)

// Effect is what a button would do to text that waits in a box on the same card.
type Effect int

const (
	// Leaves is for a button after which the text can still be sent.
	Leaves Effect = iota
	// Sends is for a button that finishes the box's question, so the text goes with it.
	Sends
	// Drops is for a button that would end the question without the text, or take its box.
	Drops
)

// EffectOn says what a press would do to the text in the box that an earlier Other opened.
func EffectOn(box, pressed mediation.Action) Effect {
	same := SameQuestion(box, pressed)
	switch pressed.Verb {
	case consent.Deny:
		return Drops
	case VerbOther:
		if !same {
			return Drops
		}
	case VerbPick, verbSkip:
		if same {
			return Drops
		}
	case verbDone, verbNext:
		if same {
			return Sends
		}
	}
	return Leaves
}

// SameQuestion reports whether two buttons name one question of one batch.
func SameQuestion(a, b mediation.Action) bool {
	first, firstOK := parseTarget(a.Arg)
	second, secondOK := parseTarget(b.Arg)
	return firstOK && secondOK && a.Subject == b.Subject && first.question == second.question
}
