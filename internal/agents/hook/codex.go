package hook

import "github.com/gateway/gateway/client"

func codexDialect() dialect {
	return dialect{
		moments: map[string]moment{
			"UserPromptSubmit": prompted, "PreToolUse": beforeTool, "PermissionRequest": permission,
			"PostToolUse": afterTool, "Stop": turnEnded, "SessionEnd": sessionEnded,
		},
		encode: encodeCodex, outcome: codexOutcome, hidesPrompt: true, informsBeforeTool: true,
	}
}

// encodeCodex can halt only by refusing every call: Codex drops an answer that asks for more, and runs the tool.
func encodeCodex(event string, a answer) output {
	told := specific{Event: event}
	switch refuses := a.verdict == deny || a.verdict == halt; {
	case a.verdict == carryOn:
		return output{Decision: "block", Reason: a.text}
	case event == "PermissionRequest" && a.verdict == allow:
		told.Decision = decision{Behavior: "allow"}
	case event == "PermissionRequest" && refuses:
		told.Decision = decision{Behavior: "deny", Message: a.text}
	case event == "PreToolUse" && refuses:
		told.Permission, told.PermissionReason = "deny", a.text
	case a.verdict == inform, a.verdict == halt:
		told.Context = a.text
	default:
		return output{}
	}
	return output{Specific: told}
}

func codexOutcome(in input) client.Outcome {
	printed, _ := decode[string](in.ToolResponse)
	return client.Outcome{State: client.RunPassed, Output: printed}
}
