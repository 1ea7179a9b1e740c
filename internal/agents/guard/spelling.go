package guard

import (
	"encoding/json"
	"fmt"
	"strings"
)

// checkSpelling refuses a name that is nearly one of the server's. Many servers ignore case, and
// would run another tool, or take another value, than the one that a rule or an edit was about.
func (u *upstream) checkSpelling(name string, arguments json.RawMessage) error {
	u.mu.Lock()
	known, found := u.tools[name]
	err := misspelt(name, u.tools)
	u.mu.Unlock()
	if !found {
		return err
	}
	return checkMembers(known.Schema, arguments)
}

// checkMembers follows a schema's properties and items.
func checkMembers(schema, value json.RawMessage) error {
	node := objectOf(schema)
	if node["items"] != nil {
		for _, item := range read[[]json.RawMessage](value) {
			if err := checkMembers(node["items"], item); err != nil {
				return err
			}
		}
	}
	properties := objectOf(node["properties"])
	if len(properties) == 0 {
		return nil
	}
	for name, member := range objectOf(value) {
		if err := misspelt(name, properties); err != nil {
			return err
		}
		if err := checkMembers(properties[name], member); err != nil {
			return err
		}
	}
	return nil
}

func misspelt[T any](name string, known map[string]T) error {
	_, exact := known[name]
	if exact {
		return nil
	}
	for other := range known {
		if strings.EqualFold(strings.TrimSpace(name), other) {
			return fmt.Errorf("%q must be written %q", name, other)
		}
	}
	return nil
}
