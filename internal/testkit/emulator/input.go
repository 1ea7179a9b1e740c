package emulator

import (
	"slices"
	"strings"
)

// Input is one of a dialog's inputs.
type Input struct {
	Label string
	// Value is the text that it starts with, or the choice that is picked.
	Value     string
	Choices   []string
	Multiline bool
}

// Filled returns the values of the dialog's inputs after the changes. As an app may, it
// trims what it sends, touched or not, and ends lines its own way.
func (f Form) Filled(t T, changes map[string]string) (values []string) {
	t.Helper()
	for label := range changes {
		if !slices.ContainsFunc(f.Inputs, func(in Input) bool { return in.Label == label }) {
			t.Fatalf("no input is labelled %q in %+v", label, f.Inputs)
		}
	}
	for _, in := range f.Inputs {
		value, changed := changes[in.Label]
		switch {
		case !changed:
			value = in.Value
		case in.Choices != nil && !slices.Contains(in.Choices, value):
			t.Fatalf("%q is none of %q", value, in.Choices)
		}
		if in.Choices == nil {
			lineEnd := " "
			if in.Multiline {
				lineEnd = "\n"
			}
			value = strings.NewReplacer("\r\n", lineEnd, "\r", lineEnd, "\n", lineEnd).Replace(strings.TrimSpace(value))
		}
		values = append(values, value)
	}
	return values
}
