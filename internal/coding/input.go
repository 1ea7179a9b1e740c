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

// Lookup returns a member, if it is a string.
func (m Members) Lookup(name string) (value string, ok bool) {
	raw := m[name]
	ok = len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &value) == nil
	return value, ok
}

// Text is empty for a member that is missing, or is not a string.
func (m Members) Text(name string) string {
	value, _ := m.Lookup(name)
	return value
}

// OnlyHas reports whether the input has no members but those named. Any other might change what the call does.
func (m Members) OnlyHas(names ...string) bool {
	for name := range m {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return true
}
