package hook

import "time"

// Host is a coding agent whose hooks the gateway can answer.
type Host string

// The hosts, as the command line names them.
const (
	ClaudeCode Host = "claude-code"
	Codex      Host = "codex"
	Gemini     Host = "gemini"
)

// FiredFile is touched in the link's folder by every call, which shows that the host runs its hooks.
const FiredFile = "hook-fired"

const (
	// DefaultGrace is how long a card stays out of chat while the host's own prompt can be answered.
	DefaultGrace = 30 * time.Second
	// DefaultDeadline ends a wait well before the host's timeout, since no host fails closed.
	DefaultDeadline = 23 * time.Hour

	longTimeout = 24 * time.Hour
	// guardTimeout outlasts a machine's sleep, which Node's timers count on macOS. At its timeout a host
	// runs the call that the hook holds. It is near the most that those timers take, 2^31 ms.
	guardTimeout = 24 * 24 * time.Hour
	// endTimeout is short because the person is waiting for the program to exit.
	endTimeout = 3 * time.Second
)

// Event is an entry that a host's settings need.
type Event struct {
	Name string
	// Timeout is in the host's own unit: milliseconds for Gemini, and otherwise seconds.
	Timeout int64
}

// Events lists the events for which the host should run `gateway hook`. It is empty for an unknown host.
func (h Host) Events() []Event {
	var names []string
	unit := time.Second
	switch h {
	case ClaudeCode:
		names = []string{
			"UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure",
			"Stop", "SubagentStop",
		}
	case Codex:
		names = []string{"UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"}
	case Gemini:
		names, unit = []string{"BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"}, time.Millisecond
	default:
		return nil
	}
	events := make([]Event, 0, len(names)+1)
	for _, name := range names {
		timeout := longTimeout
		// Codex would skip a changed hook until it is trusted again, and does not run on Node.
		if h != Codex && (name == "PreToolUse" || name == "BeforeTool") {
			timeout = guardTimeout
		}
		events = append(events, Event{Name: name, Timeout: int64(timeout / unit)})
	}
	return append(events, Event{Name: "SessionEnd", Timeout: int64(endTimeout / unit)})
}
