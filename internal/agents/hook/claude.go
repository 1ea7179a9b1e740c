package hook

import (
	"strconv"
)

// Claude Code's tools that only a person can answer. A bare allow does not.
const (
	planTool     = "ExitPlanMode"
	questionTool = "AskUserQuestion"
)

func claudeDialect() dialect {
	return dialect{
		moments: map[string]moment{
			"UserPromptSubmit": prompted, "PreToolUse": beforeTool, "PermissionRequest": permission,
			"PostToolUse": afterTool, "PostToolUseFailure": afterTool, "Stop": turnEnded, "SessionEnd": sessionEnded,
			"SubagentStop": subagentEnded,
		},
		encode: encodeClaude, outcome: claudeOutcome, informsBeforeTool: true, maxCarryOns: claudeCarryOns,
	}
}

func encodeClaude(event string, a answer) (out output) {
	told := specific{Event: event}
	switch asks := event == "PermissionRequest"; {
	case a.verdict == inform, a.verdict == carryOn:
		// At Stop this carries on as a block does, but is not shown as an error.
		told.Context = a.text
	case asks && a.verdict == allow:
		told.Decision = decision{Behavior: "allow", Input: a.input}
	case asks:
		told.Decision = decision{Behavior: "deny", Message: a.text, Interrupt: a.verdict == halt}
	case event == "PreToolUse" && a.verdict == allow:
		told.Permission, told.Input = "allow", a.input
	case event == "PreToolUse":
		told.Permission, told.PermissionReason = "deny", a.text
	default:
		told = specific{}
	}
	if out.Specific = told; a.verdict == halt && event != "PermissionRequest" {
		out.Continue, out.StopReason = new(false), a.text
	}
	return out
}

func claudeCarryOns(getenv func(string) string) int {
	if limit, err := strconv.Atoi(getenv("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")); err == nil && limit > 0 {
		return limit
	}
	return 8
}
