package mediation

import (
	"strings"
	"unicode/utf16"

	"github.com/gateway/gateway/mediation/card"
)

// Form is a dialog. With no Fields it asks for one text. Cancelling it does nothing.
type Form struct {
	// Title has at most 24 characters, and Label at most 45.
	Title string
	Label string
	// About is text from outside that names the subject. Keep it inert, and cut it to fit.
	About       string
	Placeholder string
	// Fields are within the platform's FormLimits. Each may be left empty.
	Fields []Field
	// Data comes back in the Press that submits it. It is at most 64 bytes of ASCII.
	Data string
}

// Field is one of a Form's inputs.
type Field struct {
	// ID is a few ASCII letters, digits and dashes.
	ID string
	// Label, Hint and Choices are lines of text from outside, which may be cut to fit. Only Hint may be blank.
	Label, Hint string
	// Value is what the input starts with. It must never be cut.
	Value     string
	Multiline bool
	// Choices, if any, take the place of typing. Picked is the place of the present one, or -1.
	Choices []string
	Picked  int
}

// Filled is what came back from a Form's Fields, under their IDs.
type Filled struct {
	Typed map[string]string
	// Picked has places in a field's Choices.
	Picked map[string]int
}

// OrNil returns nil if nothing came back, as from a Form with no Fields.
func (f *Filled) OrNil() *Filled {
	if len(f.Typed)+len(f.Picked) == 0 {
		return nil
	}
	return f
}

// FormLimits say what a platform's dialog can hold.
type FormLimits struct {
	Fields, Choices int
	// Value is the longest that an input can be, in UTF-16 units.
	Value int
}

// withheldPrefix starts the ID of a field that is shown without its value.
const withheldPrefix = "long-"

// fitsDialog reports whether a prompt can be a dialog, and need not be a message.
func (p Prompt) fitsDialog(on Platform) bool {
	return on.Forms && len(p.Fields) <= on.FormLimits.Fields && (len(p.Fields) > 0 || len(p.Options) == 0)
}

func (p Prompt) form(data string, limits FormLimits) *Form {
	form := &Form{
		Title: p.Heading, Label: p.Label, About: card.RevealLine(p.About), Placeholder: p.Placeholder, Data: data,
	}
	for _, f := range p.Fields {
		if len(f.Choices) > limits.Choices {
			f.Hint, f.Choices = "One of: "+strings.Join(f.Choices, ", "), nil
		}
		// A value that was cut to fit would come back as a change.
		if f.Choices == nil && len(utf16.Encode([]rune(f.Value))) > limits.Value {
			f.ID, f.Value = withheldPrefix+f.ID, ""
			f.Hint = "Too long for a dialog. Leave this empty to keep it, type all of a new value, or use the inbox."
		}
		form.Fields = append(form.Fields, f)
	}
	return form
}

// asPrompted gives the fields back their own IDs, and leaves out those that were withheld and are still empty.
func (f *Filled) asPrompted() *Filled {
	if f == nil {
		return nil
	}
	typed := map[string]string{}
	for shownID, text := range f.Typed {
		id, withheld := strings.CutPrefix(shownID, withheldPrefix)
		if !withheld || strings.TrimSpace(text) != "" {
			typed[id] = text
		}
	}
	return &Filled{Typed: typed, Picked: f.Picked}
}

// shownID returns the ID under which the dialog shows a prompt's field.
func (f *Filled) shownID(id string) string {
	if f == nil {
		return id
	}
	_, withheld := f.Typed[withheldPrefix+id]
	if withheld {
		return withheldPrefix + id
	}
	return id
}
