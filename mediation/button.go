package mediation

import (
	"strings"

	"github.com/gateway/gateway/internal/ids"
)

// Buttons outlive releases, so a new layout needs a new version and this one stays readable.
const (
	buttonVersion = "1"
	maxButtonData = 64
)

// Verb says what a button does. Each kind of subject declares its own, and sent buttons keep them for good.
type Verb string

// ButtonData returns what a button carries: "1:VERB:SUBJECT:ARG".
func ButtonData(verb Verb, subject, arg string) string {
	return strings.Join([]string{buttonVersion, string(verb), subject, arg}, ":")
}

// ParseButton reads button data, which anyone may have made up, into an Action's
// Verb, Subject and Arg.
func ParseButton(data string) (Action, bool) {
	if len(data) > maxButtonData {
		return Action{}, false
	}
	parts := strings.SplitN(data, ":", 4)
	if len(parts) != 4 || parts[0] != buttonVersion || parts[1] == "" || ids.Kind(parts[2]) == "" {
		return Action{}, false
	}
	return Action{Verb: Verb(parts[1]), Subject: parts[2], Arg: parts[3]}, true
}
