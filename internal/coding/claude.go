package coding

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
)

// ClaudeCode is Anthropic's coding agent.
var ClaudeCode = &Agent{
	Name:  "claude-code",
	Title: "Claude Code",
	Tools: map[string]Tool{
		"Bash": {Kind: Shell}, "PowerShell": {Kind: PowerShell},
		"ExitPlanMode": {Kind: Plan}, "AskUserQuestion": {Kind: Question},
		"Read": readTool, "Glob": readTool, "Grep": readTool, "LS": readTool,
		"NotebookRead": readTool, "WebFetch": readTool, "WebSearch": readTool,

		"Edit":         editTool("file_path", "old_string", "new_string", "replace_all"),
		"MultiEdit":    editTool("file_path", "edits"),
		"Write":        editTool("file_path", "content"),
		"NotebookEdit": editTool("notebook_path", "cell_id", "new_source", "cell_type", "edit_mode"),
	},
	ProjectSettings: []string{".claude/settings.json", ".claude/settings.local.json"},
	OwnFiles:        []string{"claude.md", "claude.local.md", ".claude.json", ".mcp.json"},
	ShellVariable:   "CLAUDECODE",
	SessionVariable: "CLAUDE_CODE_SESSION_ID",
	Hooks: &Hooks{
		Events: []Event{
			{"UserPromptSubmit", Prompted, longTimeout},
			{"PreToolUse", BeforeTool, nodeGuardTimeout},
			{"PermissionRequest", Permission, longTimeout},
			{"PostToolUse", AfterTool, longTimeout},
			{"PostToolUseFailure", AfterTool, longTimeout},
			{"Stop", TurnEnded, longTimeout},
			{"SubagentStop", SubagentEnded, longTimeout},
			{"SessionEnd", SessionEnded, endTimeout},
		},
		TimeoutUnit:       time.Second,
		Encode:            encodeClaude,
		Outcome:           claudeOutcome,
		InformsBeforeTool: true,
		TakesEdits:        true,
		MaxContinues:      claudeMaxContinues,
		InjectedPrompts: []string{
			"<task-notification", "<teammate-message", "<agent-message", "<cross-session-message", "<channel ",
			"<scheduled-task", "<tick>", "<<autonomous-loop", "[SYSTEM NOTIFICATION",
		},
	},
	Settings: claudeSettings,
	ACP:      ACP{ShellTools: []string{"Bash"}},
}

func claudeSettings(userHome string, getenv func(string) string) Settings {
	moved := getenv("CLAUDE_CONFIG_DIR")
	folder := cmp.Or(moved, filepath.Join(userHome, ".claude"))
	return Settings{
		Folder: folder,
		Files: []File{
			{Path: filepath.Join(folder, "settings.json"), Hooks: true, Rule: true},
			// It keeps its servers beside its folder, unless that was moved.
			{Path: filepath.Join(cmp.Or(moved, userHome), ".claude.json"), Server: true},
		},
		ServerKey: "type", ServerValue: `"stdio"`,
	}
}

func encodeClaude(event string, a Answer) (out Output) {
	specific := Specific{Event: event}
	asks := event == "PermissionRequest"
	switch {
	case a.Verdict == Inform, a.Verdict == Continue:
		// At Stop this carries on as a block does, but is not shown as an error.
		specific.Context = a.Text
	case asks && a.Verdict == Allow:
		specific.Decision = Decision{Behavior: "allow", Input: a.Input}
	case asks:
		specific.Decision = Decision{Behavior: "deny", Message: a.Text, Interrupt: a.Verdict == Halt}
	case event == "PreToolUse" && a.Verdict == Allow:
		specific.Permission, specific.Input = "allow", a.Input
	case event == "PreToolUse":
		specific.Permission, specific.PermissionReason = "deny", a.Text
	default:
		specific = Specific{}
	}
	out.Specific = specific
	if a.Verdict == Halt && !asks {
		out.Continue, out.StopReason = new(false), a.Text
	}
	return out
}

func claudeMaxContinues(getenv func(string) string) int {
	limit, err := strconv.Atoi(getenv("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"))
	if err == nil && limit > 0 {
		return limit
	}
	return 8
}

// claudeOutcome relies on Claude Code sending PostToolUse only for a call that it counts as a success.
func claudeOutcome(in Payload) client.Outcome {
	switch {
	case in.Event == "PostToolUseFailure":
		return client.Outcome{State: client.RunFailed, Output: in.ToolError}
	case claudeOnlyStarted(in):
		return stillRunning
	case in.Tool == "Bash" || in.Tool == "PowerShell":
		return claudeShellOutcome(in)
	case isMCPError(in.ToolResponse):
		return client.Outcome{State: client.RunFailed}
	}
	return client.Outcome{State: client.RunPassed}
}

func claudeOnlyStarted(in Payload) bool {
	asked, _ := Decode[struct {
		Background bool `json:"run_in_background"`
	}](in.ToolInput)
	if asked.Background || in.Tool == "Monitor" {
		return true
	}
	if strings.HasPrefix(in.Tool, "mcp__") {
		// For a slow MCP call, Claude Code puts a notice of its own in place of the result.
		return strings.Contains(string(in.ToolResponse), "moved to the background")
	}
	response, _ := Decode[struct {
		Task   string `json:"backgroundTaskId"`
		Status string `json:"status"`
	}](in.ToolResponse)
	switch response.Status {
	case "async_launched", "remote_launched", "teammate_spawned": // agents and workflows
		return true
	}
	return response.Task != ""
}

func claudeShellOutcome(in Payload) client.Outcome {
	shell, _ := Decode[struct {
		Stdout      *string `json:"stdout"`
		Stderr      string  `json:"stderr"`
		Interrupted bool    `json:"interrupted"`
		// Excuse is set for a status other than 0 that Claude Code lets pass, such as that of diff.
		Excuse string `json:"returnCodeInterpretation"`
	}](in.ToolResponse)
	printed := shell.Stderr
	if shell.Stdout != nil {
		printed = *shell.Stdout + "\n" + shell.Stderr
	}
	printed = strings.Trim(printed, "\n")
	switch {
	case shell.Interrupted:
		return client.Outcome{State: client.RunFailed, Reason: "it was interrupted", Output: printed}
	case shell.Excuse != "":
		reason := "its exit status was not 0, which the agent read as: " + shell.Excuse
		return client.Outcome{State: client.RunEnded, Reason: reason, Output: printed}
	case shell.Stdout == nil: // not the result of a command as we know it
		return Exited(nil, printed)
	}
	return client.Outcome{State: client.RunPassed, Output: printed}
}
