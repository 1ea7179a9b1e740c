package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Fields are named values that a command's arguments may hold as {NAME}. Any other braces are plain text.
type Fields map[string]string

// In lists the fields that have a placeholder in the argument.
func (f Fields) In(arg string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool {
		return !strings.Contains(arg, "{"+name+"}")
	})
}

// Fill returns the arguments with each value in its place. A value is never split or filled in itself.
func (f Fields) Fill(argv []string) []string {
	var pairs []string
	for name, value := range f {
		pairs = append(pairs, "{"+name+"}", value)
	}
	replacer := strings.NewReplacer(pairs...)
	filled := make([]string, len(argv))
	for i, arg := range argv {
		filled[i] = replacer.Replace(arg)
	}
	return filled
}

// CheckValues refuses a value that would turn an argument into an option, or leave an option without its value.
func (f Fields) CheckValues(argv []string) error {
	filled := f.Fill(argv)
	for i, arg := range argv {
		if strings.HasPrefix(filled[i], "-") && !strings.HasPrefix(arg, "-") {
			return fmt.Errorf("the value of %s would start an argument with a dash, and so be read as an option",
				strings.Join(f.In(arg), " or "))
		}
		if isOption(arg) && arg != filled[i] && len(filled[i]) == len("-n") {
			return fmt.Errorf("with nothing for %s, %s would take the next argument as its value",
				strings.Join(f.In(arg), " or "), filled[i])
		}
	}
	return nil
}
