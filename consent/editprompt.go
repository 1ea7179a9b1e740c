package consent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	editHeading = "✏️ Edit"
	// pageSize leaves one button for the next page.
	pageSize = mediation.MaxOptions - 1
	// maxCurrent keeps a prompt short. The request's card has the whole value.
	maxCurrent = 600
)

// editStep is how far a person has come from the Edit button, in the argument of a button or a prompt.
// It names a field and a choice by their places, which never change in a request. Either is -1 until it is picked.
type editStep struct{ field, choice, page int }

func (s editStep) arg() string {
	return strconv.Itoa(s.field) + "," + strconv.Itoa(s.choice) + "," + strconv.Itoa(s.page)
}

func parseEditStep(arg string, fields []Field) (step editStep, ok bool) {
	if arg == "" && len(fields) == 1 {
		return editStep{field: 0, choice: -1}, true
	}
	if arg == "" {
		return editStep{field: -1, choice: -1}, len(fields) > 0
	}
	_, err := fmt.Sscanf(arg, "%d,%d,%d", &step.field, &step.choice, &step.page)
	if err != nil || step.field < -1 || step.field >= len(fields) || step.choice < -1 || step.page < 0 {
		return step, false
	}
	return step, step.choice == -1 || step.field >= 0 && step.choice < len(fields[step.field].Choices)
}

// FormFields returns the inputs of a form in which a person can edit the request.
func (c Content) FormFields() (inputs []mediation.Field) {
	for i, f := range c.EditableFields() {
		inputs = append(inputs, f.input(i))
	}
	return inputs
}

func (f Field) input(place int) mediation.Field {
	input := mediation.Field{
		ID: strconv.Itoa(place), Label: visible(f.Name), Hint: card.RevealLine(f.Description), Value: f.Value,
		Picked: slices.Index(f.Choices, f.Value),
	}
	switch f.Type {
	case TypeString, TypeArray, TypeObject:
		input.Multiline = !f.OneLine
	}
	if input.Hint == "" && f.Choices == nil && f.Type != TypeString {
		input.Hint = "Must be " + f.Type.Words() + "."
	}
	for _, choice := range f.Choices {
		input.Choices = append(input.Choices, visible(choice))
	}
	return input
}

// visible returns a name or a choice as a label, which cannot be blank.
func visible(text string) string {
	if blank(text) {
		return strconv.Quote(text)
	}
	return card.RevealLine(text)
}

// pressEdit takes a tap on Edit, or on a field or a choice that it led to.
func (s *Service) pressEdit(tx *store.Tx, r Request, a mediation.Action) (mediation.Result, error) {
	fields := r.Content.EditableFields()
	step, ok := parseEditStep(a.Arg, fields)
	switch {
	case !ok:
		return mediation.Result{}, errNotFound
	case r.State != Pending:
		return TooLate(r, a), nil
	case step.choice >= 0:
		return s.applyEdit(tx, r, a, fields, map[int]string{step.field: fields[step.field].Choices[step.choice]})
	}
	prompt := mediation.Prompt{Verb: Edit, Arg: step.arg(), Heading: editHeading, About: r.Content.Title}
	if step.field < 0 {
		step.askForField(&prompt, fields)
	} else {
		step.askForValue(&prompt, fields[step.field])
	}
	return mediation.Result{Prompt: &prompt}, nil
}

func (s editStep) askForField(prompt *mediation.Prompt, fields []Field) {
	prompt.Instruction = "Pick what to change. Nothing is approved by that: the change gets a card of its own."
	var options []mediation.Option
	for i, f := range fields {
		prompt.Fields = append(prompt.Fields, f.input(i))
		label := visible(f.Name) + ": " + card.Brief(f.Value, maxName)
		options = append(options, mediation.Option{Label: label, Arg: editStep{field: i, choice: -1}.arg()})
	}
	prompt.Options = s.pageOf(options)
}

func (s editStep) askForValue(prompt *mediation.Prompt, f Field) {
	input := f.input(s.field)
	prompt.Fields = []mediation.Field{input}
	prompt.Name = input.Label
	// People copy it to change it, so it stands alone and is never cut.
	fits := utf8.RuneCountInString(f.Value) <= maxCurrent
	if fits {
		prompt.Current = f.Value
	}
	if f.Choices == nil {
		prompt.Instruction = "Reply to this message with all of the new value. It must be " + f.Type.Words() + "."
		if !fits {
			prompt.Instruction += " The present one is too long to repeat here; the request's card has it."
		}
		prompt.Placeholder = "The new value"
		return
	}
	prompt.Instruction = "Pick the new value."
	var options []mediation.Option
	for i, label := range input.Choices {
		options = append(options, mediation.Option{Label: label, Arg: editStep{field: s.field, choice: i}.arg()})
	}
	prompt.Options = s.pageOf(options)
}

// pageOf returns the step's page of the options, with a button for the next if there is one.
func (s editStep) pageOf(options []mediation.Option) []mediation.Option {
	options = options[min(s.page, len(options)/pageSize)*pageSize:]
	if len(options) <= mediation.MaxOptions {
		return options
	}
	s.page++
	return append(options[:pageSize], mediation.Option{Label: "➡️ More", Arg: s.arg()})
}

// takeEdit takes a form, or a message with the value of one field.
func (s *Service) takeEdit(tx *store.Tx, r Request, a mediation.Action) (mediation.Result, error) {
	fields := r.Content.EditableFields()
	step, ok := parseEditStep(a.Arg, fields)
	switch {
	case !ok:
		return mediation.Result{}, errNotFound
	case a.Filled != nil:
		return s.applyEdit(tx, r, a, fields, filledTexts(*a.Filled, fields))
	case step.field < 0:
		return mediation.Refuse("Nothing changed. First tap the field that you want to change."), nil
	case !typedAlone(a):
		return mediation.Refuse("Nothing changed: a value must be typed, and come alone. " +
			"What is forwarded, spoken or attached is never one."), nil
	}
	result, err := s.applyEdit(tx, r, a, fields, map[int]string{step.field: a.Text})
	if result.Refused && r.State == Pending {
		result.Say = append(result.Say, card.Words(" To try again, reply to the same message."))
	}
	return result, err
}

// typedAlone reports whether a message is its sender's own typing, and no more.
func typedAlone(a mediation.Action) bool {
	return !blank(a.Text) && !mediation.Forwarded(a.Quotes) && len(a.Files) == 0 && len(a.LeftOut) == 0
}

// filledTexts returns the text of each input that a person has changed, by the place of its field.
func filledTexts(filled mediation.Filled, fields []Field) map[int]string {
	texts := map[int]string{}
	for i, f := range fields {
		text, typed := filled.Typed[strconv.Itoa(i)]
		choice, picked := filled.Picked[strconv.Itoa(i)]
		switch {
		case picked && choice >= 0 && choice < len(f.Choices) && f.Choices[choice] != f.Value:
			texts[i] = f.Choices[choice]
		case typed && !f.Unchanged(text):
			texts[i] = text
		}
	}
	return texts
}

// applyEdit edits a request with the texts, which are by the place of their field.
func (s *Service) applyEdit(
	tx *store.Tx, r Request, a mediation.Action, fields []Field, texts map[int]string,
) (mediation.Result, error) {
	changes, err := parseTexts(fields, texts)
	switch {
	case r.State != Pending:
		err = r.alreadyDecided()
	case err == nil && len(changes) == 0:
		return mediation.Refuse("Nothing changed: no value differs from the present one."), nil
	case err == nil:
		err = s.apply(tx, a.Person, &r, Decision{Action: Edit, Via: a.Via, Changes: changes})
	}
	refusal, refused := errors.AsType[*fault.Error](err)
	switch {
	case refused:
		return refuseEdit(refusal, fields, texts), nil
	case err != nil:
		return mediation.Result{}, err
	}
	return leadToSuccessor(tx, r, a)
}

func parseTexts(fields []Field, texts map[int]string) (Changes, error) {
	var problems fault.Fields
	changes := Changes{}
	for _, i := range slices.Sorted(maps.Keys(texts)) {
		value, err := fields[i].Parse(texts[i])
		refusal, refused := errors.AsType[*fault.Error](err)
		if refused {
			problems = append(problems, refusal.Fields...)
		} else if !sameJSON(value, fields[i].current) {
			changes[fields[i].Name] = value
		}
	}
	return changes, problems.Err()
}

// refuseEdit names the fields as a person knows them, and gives back what was typed.
func refuseEdit(refusal *fault.Error, fields []Field, texts map[int]string) mediation.Result {
	why := refusal.Message
	var problems fault.Fields
	for _, problem := range refusal.Fields {
		if problem.Name == "changes" {
			why = problem.Reason
		} else {
			problems.Add(strings.TrimPrefix(problem.Name, "changes."), "%s", problem.Reason)
		}
	}
	if len(problems) > 0 {
		why = problems.Err().Error()
	}
	// A refusal quotes the asker's names and choices.
	result := mediation.Result{Refused: true, Say: card.Quote("Nothing changed: ", strings.TrimSuffix(why, "."), ".")}
	var typed []string
	for _, i := range slices.Sorted(maps.Keys(texts)) {
		typed = append(typed, fields[i].Name+": "+texts[i])
		if len(problems) > 0 && problems[0].Name == fields[i].Name {
			result.Field = strconv.Itoa(i)
		}
	}
	result.Unsent = mask.Text(strings.Join(typed, "\n"))
	return result
}

// leadToSuccessor tells an editor where the request that they made has gone.
func leadToSuccessor(tx *store.Tx, edited Request, a mediation.Action) (mediation.Result, error) {
	next, err := loadRow(tx, edited.SuccessorID)
	switch {
	case err != nil:
		return mediation.Result{}, err
	case next.State != Pending:
		return mediation.Result{Say: card.Quote("Edited. ", edited.Reason, "")}, nil
	case !next.Audience.Admits(a.Person, a.Room):
		return mediation.Say("Edited. The rules now ask elsewhere, so the new card does not come here."), nil
	case slices.Contains(next.Terms.Barred, a.Person.ID):
		return mediation.Say("Edited. A new card shows the change, which its rule needs others to approve."), nil
	}
	return mediation.Say("Edited. Nothing is approved yet: a new card shows the change, and needs its own tap."), nil
}
