package hook

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/gateway/gateway/client"
)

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

// geminiOutcome finds a shell's status in the text for the model, which names it only if it is not 0.
func geminiOutcome(in input) client.Outcome {
	const label = "\nExit Code: "
	response, _ := decode[struct {
		Text  string          `json:"llmContent"`
		Error json.RawMessage `json:"error"`
	}](in.ToolResponse)
	if at := strings.LastIndex(response.Text, label); at >= 0 {
		digits, _, _ := strings.Cut(response.Text[at+len(label):], "\n")
		if code, err := strconv.Atoi(digits); err == nil && code != 0 {
			return client.Outcome{State: client.RunFailed, ExitCode: &code}
		}
	}
	if len(response.Error) > 0 && string(response.Error) != "null" {
		return client.Outcome{State: client.RunFailed}
	}
	return client.Outcome{State: client.RunPassed}
}
