package hook

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/coding"
)

// byPerson reports whether a prompt is a person's own. A source that is not known is not a person.
func (c *call) byPerson() bool {
	switch {
	case c.Subagent != "":
		return false // its parent wrote it
	case c.Source == "user":
		return true
	case c.Source == "", c.Source == "sdk": // editors and `claude -p` pass a person's words through the SDK
		return !injected(c.Prompt)
	default:
		return false
	}
}

func injected(prompt string) bool {
	prompt = strings.TrimSpace(prompt)
	// A reminder may come ahead of a person's words, or be all that there is.
	for strings.HasPrefix(prompt, "<system-reminder>") {
		_, rest, _ := strings.Cut(prompt, "</system-reminder>")
		prompt = strings.TrimSpace(rest)
		if prompt == "" {
			return true
		}
	}
	starts := func(start string) bool { return strings.HasPrefix(prompt, start) }
	return slices.ContainsFunc(coding.All, func(agent *coding.Agent) bool {
		return agent.Hooks != nil && slices.ContainsFunc(agent.Hooks.InjectedPrompts, starts)
	})
}
