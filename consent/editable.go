package consent

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
)

const (
	maxEditable   = 50
	maxFieldValue = 1000
	// These bound a command that has fields, and so what their values can make of it.
	maxTemplate  = 16 << 10
	maxArguments = 256
)

var fieldName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`) })

// checkEditable checks what an asker offers for editing.
func (c Content) checkEditable(problems *fault.Fields) {
	switch {
	case len(c.Fields) == 0 && len(c.Editable) == 0 && c.Schema == nil:
	case len(c.Questions) > 0:
		problems.Add("questions", "cannot be edited, and go with none of editable, schema and fields")
	case len(c.Fields) > 0 && c.Tool != nil:
		problems.Add("fields", "are for a request with no tool; name members of tool.input in editable")
	case len(c.Fields) > maxEditable:
		problems.Add("fields", "has %d names; the limit is %d", len(c.Fields), maxEditable)
	case len(c.Editable) > maxEditable:
		problems.Add("editable", "has %d names; the limit is %d", len(c.Editable), maxEditable)
	case len(c.Editable) == 0 && c.Schema == nil:
		c.checkFields(problems)
	case c.Tool == nil || coding.MembersOf(c.Tool.Input) == nil:
		problems.Add("editable", "and schema need an object as tool.input")
	default:
		c.checkMembers(problems)
	}
}

func (c Content) checkMembers(problems *fault.Fields) {
	schema, err := parseSchema(c.Schema)
	if err != nil {
		problems.Add("schema", "%s", mask.Text(err.Error()))
		return
	}
	values := c.values()
	for i, name := range c.Editable {
		switch {
		case slices.Contains(c.Editable[:i], name):
			problems.Add("editable", "names %.60q twice", mask.Text(name))
		case values[name] == nil && schema.member(name) == nil:
			problems.Add("editable", "names %.60q, which neither tool.input nor schema has", mask.Text(name))
		}
		problems.Length("editable", name, maxName)
	}
}

func (c Content) checkFields(problems *fault.Fields) {
	for _, name := range slices.Sorted(maps.Keys(c.Fields)) {
		if len(name) > maxName || !fieldName().MatchString(name) || mask.Text(name) != name {
			problems.Add("fields", "%.60q is no name: start with a letter, and use letters, digits, _ and -",
				mask.Text(name))
		} else if err := checkLine(c.Fields[name]); err != nil {
			problems.Add("fields."+name, "%s", err)
		}
	}
	if c.Command == nil || len(*problems) > 0 {
		return
	}
	argv := c.Command.Argv
	script := strings.Join(argv, " ")
	if len(argv) > maxArguments || len(script) > maxTemplate || strings.Count(script, "{") > maxArguments {
		problems.Add("command.argv", "with fields, the limits are 16 KiB, and %d arguments or braces", maxArguments)
		return
	}
	err := c.Fields.CheckPlaces(argv)
	if err == nil && c.Command.Path != "" {
		err = c.Fields.CheckPlaces(append([]string{c.Command.Path}, argv[1:]...))
	}
	if err == nil {
		err = c.Fields.CheckValues(argv)
	}
	if err != nil {
		problems.Add("fields", "%s", mask.Text(err.Error()))
	}
}

// filled returns the content as a card shows it, with the values of its fields in its command.
// A value that is a credential, by its name or by its place, is masked in both.
func (c Content) filled() (Content, error) {
	if len(c.Fields) == 0 {
		return c, nil
	}
	fields, err := maskMap(c.Fields)
	if err != nil {
		return c, err
	}
	c.Fields, c.Editable = fields, slices.Sorted(maps.Keys(fields))
	if c.Command == nil {
		return c, nil
	}
	command := *c.Command
	plain := c.Fields.Fill(command.Argv)
	for i, masked := range mask.Args(plain) {
		for _, name := range c.Fields.In(command.Argv[i]) {
			value := c.Fields[name]
			if !mask.HasMark(value) && strings.Count(masked, value) < strings.Count(plain[i], value) {
				c.Fields[name] = mask.Whole(value)
			}
		}
	}
	templates := command.Argv
	command.Argv = mask.Args(c.Fields.Fill(templates))
	c.Command, c.Templates = &command, map[int]string{}
	for i, template := range templates {
		names := c.Fields.In(template)
		if mask.HasMark(command.Argv[i]) {
			// The argument cannot be stored, and a new value might send its credential elsewhere.
			c.Editable = slices.DeleteFunc(c.Editable, func(name string) bool { return slices.Contains(names, name) })
		} else if len(names) > 0 {
			c.Templates[i] = template
		}
	}
	return c, nil
}

// withFields returns the content with new values in its fields, and in its command.
func (c Content) withFields(changes Changes) Content {
	c.Fields = maps.Clone(c.Fields)
	for name := range changes {
		c.Fields[name] = coding.Members(changes).Text(name)
	}
	if c.Command == nil {
		return c
	}
	command := *c.Command
	command.Argv = slices.Clone(command.Argv)
	for i, template := range c.Templates {
		command.Argv[i] = c.Fields.Fill([]string{template})[0]
	}
	c.Command = &command
	return c
}

// values returns the members of the tool's input, or else the fields.
func (c Content) values() map[string]json.RawMessage {
	if c.Tool != nil {
		return coding.MembersOf(c.Tool.Input)
	}
	values := map[string]json.RawMessage{}
	for name, text := range c.Fields {
		values[name] = jsonText(text)
	}
	return values
}

// EditableFields lists what a person may change: members of the tool's input in the asker's order,
// or fields by name. It leaves out whatever is masked, even in part, or is too large to change.
func (c Content) EditableFields() (fields []Field) {
	if len(c.Editable) == 0 {
		return nil
	}
	schema, err := parseSchema(c.Schema)
	if err != nil {
		return nil // masking has spoilt it, so no value could be checked
	}
	values := c.values()
	for _, name := range c.Editable {
		value := values[name]
		if len(value) > maxChanges || isMasked(value) || mask.HasMark(name) {
			continue
		}
		f := Field{Name: name, Value: valueText(value), Type: typeOf(value), OneLine: c.Tool == nil, current: value}
		first, edited := c.Original[name]
		if !edited {
			first = value
		}
		if f.OneLine && isWhole(valueText(first)) {
			f.Type = TypeInteger
		}
		schema.describe(&f)
		if f.Type == TypeBoolean && f.Choices == nil {
			f.Choices = []string{"true", "false"}
		}
		if f.Type != typeNull {
			fields = append(fields, f)
		}
	}
	return fields
}
