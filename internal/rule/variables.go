package rule

import (
	"errors"

	"github.com/go-json-experiment/json"
)

// when tries a rule's expression. It fails if the answer cannot be known.
func (t *matcher) when(r *Rule) (bool, error) {
	if t.variables == nil {
		t.variables = t.newVariables()
	}
	return r.When.holds(t.variables, &t.machine)
}

// meetsWhen counts what cannot be known as meeting a rule that denies or routes.
func (t *matcher) meetsWhen(r *Rule) bool {
	met, err := t.when(r)
	if t.Unasked && !r.namesCall() && errors.Is(err, errMissing) {
		return false // it is about another tool, or each read would raise a card
	}
	return met || err != nil && r.Action != Allow
}

// Doubt says why the rule's expression cannot be answered for the sample, or nil if it can.
func (r Rule) Doubt(s Sample) error {
	if r.When == nil {
		return nil
	}
	t := newMatcher(s)
	_, err := t.when(&r)
	return err
}

func (t *matcher) newVariables() *variables {
	labels := map[string]any{}
	for name, value := range t.Labels {
		labels[name] = value
	}
	values := map[string]any{"labels": labels}
	texts := map[string]string{
		"tool": t.Tool, "agent": t.Agent, "requested_by": t.RequestedBy, "host": t.Host, "dir": t.Dir,
	}
	for name, text := range texts {
		if text != "" {
			values[name] = text
		}
	}
	unknown := map[string]error{}
	var input any
	if json.Unmarshal(t.Input, &input) == nil {
		values["input"] = input
	} else if len(t.Input) > 0 {
		unknown["input"] = errors.New("cannot be read")
	}
	if t.command.argv != nil {
		values["argv"] = anyOf(t.command.argv)
	} else if len(t.command.possible) > 0 {
		unknown["argv"] = errors.New("is not known for more than one plain command")
	}
	return &variables{values: values, unknown: unknown}
}
