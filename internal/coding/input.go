package coding

import (
	"encoding/json"
	"slices"
)

// Members are those of a tool call's input, whose shape is the agent's own.
type Members map[string]json.RawMessage

// MembersOf is nil for an input that is missing, or is not an object.
func MembersOf(input json.RawMessage) (m Members) {
	_ = json.Unmarshal(input, &m)
	return m
}

// Text is empty for a member that is missing, or is not a string.
func (m Members) Text(name string) (value string) {
	_ = json.Unmarshal(m[name], &value)
	return value
}

// OnlyHas reports whether the input has no members but those named.
func (m Members) OnlyHas(names ...string) bool {
	for name := range m {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return true
}
