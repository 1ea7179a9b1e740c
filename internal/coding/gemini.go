package coding

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
)

const geminiShell = "run_shell_command"

// Gemini is Google's coding agent.
var Gemini = &Agent{
	Name:  "gemini",
	Title: "Gemini",
	Tools: map[string]Tool{
		geminiShell: {Kind: Shell},
		"read_file": readTool, "read_many_files": readTool, "list_directory": readTool,
		"glob": readTool, "grep_search": readTool, "search_file_content": readTool,
		"web_fetch": readTool, "google_web_search": readTool,

		"write_file": editTool("file_path", "content"),
		"replace": editTool("file_path",
			"old_string", "new_string", "instruction", "expected_replacements", "allow_multiple"),
	},
	ProjectSettings: []string{".gemini/settings.json"},
	OwnFiles:        []string{"gemini.md"},
	ShellVariable:   "GEMINI_CLI",
	Hooks: &Hooks{
		Events: []Event{
			{"BeforeAgent", Prompted, longTimeout},
			{"BeforeTool", BeforeTool, nodeGuardTimeout},
			{"AfterTool", AfterTool, longTimeout},
			{"AfterAgent", TurnEnded, longTimeout},
			{"SessionEnd", SessionEnded, endTimeout},
		},
		TimeoutUnit: time.Millisecond,
		Encode:      encodeGemini,
		Outcome:     geminiOutcome,
		NeverAsks:   true,
	},
	Settings: geminiSettings,
	ACP:      ACP{ShellTools: []string{geminiShell}, Folder: geminiFolder},
}

func geminiSettings(userHome string, getenv func(string) string) Settings {
	moved := getenv("GEMINI_CLI_HOME")
	folder := filepath.Join(cmp.Or(moved, userHome), ".gemini")
	return Settings{
		Folder:    folder,
		Files:     []File{{Path: filepath.Join(folder, "settings.json"), Hooks: true, Server: true}},
		Comments:  true,
		ServerKey: "trust", ServerValue: "true",
		Advice: "Gemini's hooks steer it, but cannot approve. " +
			"For approvals from chat, start it with `gateway run -- gemini --acp`.",
	}
}

// geminiFolder reads how Gemini starts the text of a command that runs in another folder.
func geminiFolder(text string) string {
	match := regexp.MustCompile(`^\[in (.+?)\](?:$| \(| \[background\])`).FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return match[1]
}

// encodeGemini has no way to say allow, since Gemini would ask at its terminal all the same.
func encodeGemini(event string, a Answer) Output {
	switch a.Verdict {
	case Inform:
		return Output{Specific: Specific{Event: event, Context: a.Text}}
	case Continue, Deny:
		return Output{Decision: "deny", Reason: a.Text}
	case Halt:
		return Output{Continue: new(false), StopReason: a.Text, Decision: "deny", Reason: a.Text}
	default:
		return Output{}
	}
}

func geminiOutcome(in Payload) client.Outcome {
	response, _ := Decode[struct {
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
	code, signal := lastNumberAfter(text, "\nExit Code: "), lastNumberAfter(text, "\nSignal: ")
	if code != 0 {
		return client.Outcome{State: client.RunFailed, ExitCode: &code}
	}
	if signal != 0 {
		return client.Outcome{State: client.RunFailed, Signal: "signal " + strconv.Itoa(signal)}
	}
	if !strings.Contains("\n"+text, "\nOutput:") { // such as a model's summary of the result
		return Exited(nil, "")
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
