package mediation

import (
	"slices"
	"strconv"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	// MaxOptions is as many buttons as every platform shows on one message.
	MaxOptions    = 15
	optionsPerRow = 3
	// maxOptionLabel is within every platform's limit, even if each character counts twice.
	maxOptionLabel = 36

	// optionVerb is on a prompt's buttons. Their subject is the prompt, and their argument a place in its Options.
	optionVerb Verb = "option"
)

// Option is a button under a Prompt. A tap on it comes back to Press, with the prompt's Verb and this Arg.
type Option struct {
	Label string `json:"label"`
	Arg   string `json:"arg"`
}

func (p Prompt) buttons(remarkID string) [][]card.Button {
	var buttons []card.Button
	for i, option := range p.Options {
		label := card.Brief(card.RevealLine(option.Label), maxOptionLabel)
		buttons = append(buttons, card.Button{Label: label, Data: ButtonData(optionVerb, remarkID, strconv.Itoa(i))})
	}
	return slices.Collect(slices.Chunk(buttons, optionsPerRow))
}

// resolveOption turns a tap on a prompt's button into an action on what the prompt is about.
// It returns any other action as it is.
func resolveOption(tx *store.Tx, tap Action, personID string) (Action, error) {
	if ids.Kind(tap.Subject) != remarkKind {
		return tap, nil
	}
	r, err := loadRemark(tx, tap.Subject)
	if err != nil {
		return tap, err
	}
	p := r.Prompt
	place, err := strconv.Atoi(tap.Arg)
	theirs := p != nil && p.Person == personID
	if err != nil || !theirs || tap.Verb != optionVerb || place < 0 || place >= len(p.Options) {
		return tap, errNotFound
	}
	return Action{Subject: p.Subject, Verb: p.Verb, Arg: p.Options[place].Arg}, nil
}
