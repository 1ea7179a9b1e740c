package hook

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

// stillRunning is for a call that has only started its work. No later event gives the result.
var stillRunning = client.Outcome{State: client.RunRunning}

// claudeOutcome relies on Claude Code sending PostToolUse only for a call that it counts as a success.
func claudeOutcome(in input) client.Outcome {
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

func claudeOnlyStarted(in input) bool {
	asked, _ := decode[struct {
		Background bool `json:"run_in_background"`
	}](in.ToolInput)
	if asked.Background || in.Tool == "Monitor" {
		return true
	}
	if strings.HasPrefix(in.Tool, "mcp__") {
		// For a slow MCP call, Claude Code puts a notice of its own in place of the result.
		return strings.Contains(string(in.ToolResponse), "moved to the background")
	}
	response, _ := decode[struct {
		Task   string `json:"backgroundTaskId"`
		Status string `json:"status"`
	}](in.ToolResponse)
	switch response.Status {
	case "async_launched", "remote_launched", "teammate_spawned": // agents and workflows
		return true
	}
	return response.Task != ""
}

func claudeShellOutcome(in input) client.Outcome {
	shell, _ := decode[struct {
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
		reason := "its exit status was not 0, which the agent read as: " + gist(shell.Excuse)
		return client.Outcome{State: client.RunEnded, Reason: reason, Output: printed}
	case shell.Stdout == nil: // not the result of a command as we know it
		return agents.Exited(nil, printed)
	}
	return client.Outcome{State: client.RunPassed, Output: printed}
}

func isMCPError(response []byte) bool {
	result, _ := decode[struct {
		Failed bool `json:"isError"`
	}](response)
	return result.Failed
}

// codexOutcome cannot go by the event, which Codex sends for failures too.
func codexOutcome(in input) client.Outcome {
	printed, _ := decode[string](in.ToolResponse)
	switch {
	case in.Tool == "Bash":
		code := in.recordedExit()
		header, _, _ := strings.Cut(printed, "\nOutput:")
		if code == nil && strings.Contains(header, "Process running with session ID ") {
			return stillRunning
		}
		return agents.Exited(code, printed)
	case in.Tool == patchTool:
		first, _, _ := strings.Cut(printed, "\n")
		code, err := strconv.Atoi(strings.TrimPrefix(first, "Exit code: "))
		if err != nil {
			return agents.Exited(nil, printed)
		}
		return agents.Exited(&code, printed)
	case isMCPError(in.ToolResponse):
		return client.Outcome{State: client.RunFailed}
	case isMCPResult(in.ToolResponse):
		return client.Outcome{State: client.RunPassed}
	}
	return client.Outcome{State: client.RunEnded, Reason: "the agent did not say whether it worked", Output: printed}
}

func isMCPResult(response []byte) bool {
	result, _ := decode[struct {
		Content json.RawMessage `json:"content"`
	}](response)
	return len(result.Content) > 0
}

func geminiOutcome(in input) client.Outcome {
	response, _ := decode[struct {
		Text  string          `json:"llmContent"`
		Error json.RawMessage `json:"error"`
	}](in.ToolResponse)
	outcome := client.Outcome{State: client.RunPassed}
	if in.Tool == geminiShell {
		outcome = geminiShellOutcome(response.Text)
	}
	hasError := len(response.Error) > 0 && string(response.Error) != "null"
	if hasError && outcome.State != client.RunFailed {
		return client.Outcome{State: client.RunFailed}
	}
	return outcome
}

// geminiShellOutcome reads the text for the model, which names a status only if it is not 0.
// A call with is_background may have ended at once, so the text decides that too.
func geminiShellOutcome(text string) client.Outcome {
	text = strings.TrimSpace(strings.TrimPrefix(text, "<untrusted_context>"))
	switch {
	case strings.HasPrefix(text, "Command moved to background"),
		strings.HasPrefix(text, "Command is running in background"):
		return stillRunning
	case strings.HasPrefix(text, "Command was cancelled"),
		strings.HasPrefix(text, "Command was automatically cancelled"):
		return client.Outcome{State: client.RunFailed, Reason: "it was interrupted"}
	}
	if code := lastNumberAfter(text, "\nExit Code: "); code != 0 {
		return client.Outcome{State: client.RunFailed, ExitCode: &code}
	}
	if signal := lastNumberAfter(text, "\nSignal: "); signal != 0 {
		return client.Outcome{State: client.RunFailed, Signal: "signal " + strconv.Itoa(signal)}
	}
	if !strings.Contains("\n"+text, "\nOutput:") { // such as a model's summary of the result
		return agents.Exited(nil, "")
	}
	return client.Outcome{State: client.RunPassed}
}

// lastNumberAfter returns the number that fills the line after the last label, or 0.
func lastNumberAfter(text, label string) int {
	at := strings.LastIndex(text, label)
	if at < 0 {
		return 0
	}
	digits, _, _ := strings.Cut(text[at+len(label):], "\n")
	number, _ := strconv.Atoi(digits)
	return number
}
