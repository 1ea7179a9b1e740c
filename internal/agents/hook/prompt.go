package hook

import (
	"slices"
	"strings"
)

// injectedStarts begin the prompts that a host writes itself: the end of a background
// job, a message from another agent or a channel, the tick of a loop.
var injectedStarts = []string{
	"<task-notification", "<subagent_notification", "<teammate-message", "<agent-message", "<cross-session-message",
	"<channel ", "<scheduled-task", "<tick>", "<<autonomous-loop", "<hook_prompt", "[SYSTEM NOTIFICATION",
}

// byPerson reports whether a prompt is a person's own. A source that is not known is not a person.
func (in input) byPerson() bool {
	switch {
	case in.Subagent != "":
		return false // its parent wrote it
	case in.Source == "user":
		return true
	case in.Source == "", in.Source == "sdk": // editors and `claude -p` pass a person's words through the SDK
		return !injected(in.Prompt)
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
	return slices.ContainsFunc(injectedStarts, func(start string) bool { return strings.HasPrefix(prompt, start) })
}
