package hook

const geminiShell = "run_shell_command"

func geminiDialect() dialect {
	return dialect{
		moments: map[string]moment{
			"BeforeAgent": prompted, "BeforeTool": beforeTool, "AfterTool": afterTool, "AfterAgent": turnEnded, "SessionEnd": sessionEnded,
		},
		encode: encodeGemini, outcome: geminiOutcome,
	}
}

// encodeGemini has no way to say allow, since Gemini would ask at its terminal all the same.
func encodeGemini(event string, a answer) output {
	switch a.verdict {
	case inform:
		return output{Specific: specific{Event: event, Context: a.text}}
	case carryOn, deny:
		return output{Decision: "deny", Reason: a.text}
	case halt:
		return output{Continue: new(false), StopReason: a.text, Decision: "deny", Reason: a.text}
	default:
		return output{}
	}
}
