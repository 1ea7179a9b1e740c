package slack

import (
	"maps"
	"slices"
	"strconv"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	maxTitle       = 24
	maxAbout       = 1000
	maxPlaceholder = 150
	maxInput       = 3000
	maxInputLabel  = 2000
	maxOptionText  = 75
	maxRadios      = 10
	// textField is the id of every input, and of the block of a dialog that asks for one text.
	textField = "text"
)

// formLimits has far fewer fields than a view has blocks, so that long values stay within its size.
var formLimits = mediation.FormLimits{Fields: 20, Choices: 100, Value: maxInput}

func modal(f mediation.Form, metadata string) slack.ModalViewRequest {
	var blocks []slack.Block
	if !adapterkit.Blank(f.About) {
		blocks = append(blocks, inert(adapterkit.Shorten(f.About, maxAbout)))
	}
	for _, field := range f.Fields {
		blocks = append(blocks, fieldBlock(field))
	}
	if len(f.Fields) == 0 {
		blocks = append(blocks, textBlock(f))
	}
	return slack.ModalViewRequest{
		Type: slack.VTModal, Title: plain(adapterkit.Shorten(f.Title, maxTitle)),
		Submit: plain("Submit"), Close: plain("Cancel"),
		Blocks: slack.Blocks{BlockSet: blocks}, PrivateMetadata: metadata,
	}
}

func textBlock(f mediation.Form) slack.Block {
	input := slack.NewPlainTextInputBlockElement(nil, textField)
	input.Multiline, input.MaxLength, input.FocusOnLoad = true, maxInput, true
	if f.Placeholder != "" {
		input.Placeholder = plain(adapterkit.Shorten(f.Placeholder, maxPlaceholder))
	}
	return slack.NewInputBlock(textField, plain(f.Label), nil, input)
}

func fieldBlock(f mediation.Field) slack.Block {
	block := slack.NewInputBlock(f.ID, plain(adapterkit.Shorten(f.Label, maxInputLabel)), nil, fieldInput(f))
	if !adapterkit.Blank(f.Hint) {
		block.Hint = plain(adapterkit.Shorten(f.Hint, maxInputLabel))
	}
	return block.WithOptional(true)
}

func fieldInput(f mediation.Field) slack.BlockElement {
	if len(f.Choices) == 0 {
		input := slack.NewPlainTextInputBlockElement(nil, textField)
		input.InitialValue, input.Multiline, input.MaxLength = f.Value, f.Multiline, maxInput
		return input
	}
	var options []*slack.OptionBlockObject
	var picked *slack.OptionBlockObject
	for i, choice := range f.Choices {
		option := slack.NewOptionBlockObject(strconv.Itoa(i), plain(adapterkit.Shorten(choice, maxOptionText)), nil)
		options = append(options, option)
		if i == f.Picked {
			picked = option
		}
	}
	if len(options) > maxRadios {
		menu := slack.NewOptionsSelectBlockElement(slack.OptTypeStatic, nil, textField, options...)
		return menu.WithInitialOption(picked)
	}
	radios := slack.NewRadioButtonsBlockElement(textField, options...)
	radios.InitialOption = picked
	return radios
}

// viewState is what a dialog's inputs hold, by block and then by input.
type viewState map[string]map[string]struct {
	Type   string `json:"type"`
	Value  string `json:"value"`
	Option struct {
		Value string `json:"value"`
	} `json:"selected_option"`
}

func (v viewState) text() string { return v[textField][textField].Value }

func (v viewState) filled() *mediation.Filled {
	filled := &mediation.Filled{Typed: map[string]string{}, Picked: map[string]int{}}
	for id, inputs := range v {
		input := inputs[textField]
		place, err := strconv.Atoi(input.Option.Value)
		switch {
		case err == nil:
			filled.Picked[id] = place
		case id != textField && input.Type == string(slack.METPlainTextInput):
			filled.Typed[id] = input.Value
		}
	}
	return filled.OrNil()
}

// refusal keeps the dialog open, and what was typed in it. Slack shows an error only under one of its inputs.
func (v viewState) refusal(a mediation.Answer) *response {
	block := a.Field
	if v[block] == nil && len(v) > 0 {
		block = slices.Min(slices.Collect(maps.Keys(v)))
	}
	return &response{Action: "errors", Errors: map[string]string{block: a.Toast}}
}
