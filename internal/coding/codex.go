package coding

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
)

// transcriptTail is how far back a command's record is looked for, beside its output.
const transcriptTail = 256 << 10

// Codex is OpenAI's coding agent.
var Codex = &Agent{
	Name:            "codex",
	Title:           "Codex",
	Tools:           map[string]Tool{"Bash": {Kind: Shell}, "apply_patch": {Kind: Patch}},
	NetworkRequest:  "network-access",
	ProjectSettings: []string{".codex/hooks.json", ".codex/config.toml"},
	OwnFiles:        []string{"agents.md", "agents.override.md", ".agents"},
	ShellVariable:   "CODEX_THREAD_ID",
	SessionVariable: "CODEX_THREAD_ID",
	SessionMeta:     "sessionId",
	Hooks: &Hooks{
		// Codex skips a hook whose entry has changed, until it is trusted again.
		Events: []Event{
			{"UserPromptSubmit", Prompted, longTimeout},
			{"PreToolUse", BeforeTool, longTimeout},
			{"PermissionRequest", Permission, longTimeout},
			{"PostToolUse", AfterTool, longTimeout},
			{"Stop", TurnEnded, longTimeout},
			{"SessionEnd", SessionEnded, endTimeout},
		},
		TimeoutUnit:       time.Second,
		Encode:            encodeCodex,
		Outcome:           codexOutcome,
		HidesPrompt:       true,
		InformsBeforeTool: true,
		InjectedPrompts:   []string{"<subagent_notification", "<hook_prompt"},
	},
	Settings: codexSettings,
	ACP: ACP{
		// In its default mode codex-acp lets a model review its calls, and asks nobody.
		Program: "codex-acp", Variable: "INITIAL_AGENT_MODE=read-only",
		ShellTools: []string{"exec_command", "shell"},
		Result:     codexResult,
	},
}

func codexSettings(userHome string, getenv func(string) string) Settings {
	moved := getenv("CODEX_HOME")
	folder := cmp.Or(moved, filepath.Join(userHome, ".codex"))
	return Settings{
		Folder: folder,
		Files: []File{
			{Path: filepath.Join(folder, "hooks.json"), Hooks: true},
			{Path: filepath.Join(folder, "config.toml"), Server: true},
		},
		ServerKey: "default_tools_approval_mode", ServerValue: `"approve"`,
		Activation: "Codex skips hooks until you trust them. Start Codex, and review them under /hooks.",
	}
}

// encodeCodex can halt only by refusing every call: Codex drops an answer that asks for more, and runs the tool.
func encodeCodex(event string, a Answer) Output {
	specific := Specific{Event: event}
	refuses := a.Verdict == Deny || a.Verdict == Halt
	switch {
	case a.Verdict == Continue:
		return Output{Decision: "block", Reason: a.Text}
	case event == "PermissionRequest" && a.Verdict == Allow:
		specific.Decision = Decision{Behavior: "allow"}
	case event == "PermissionRequest" && refuses:
		specific.Decision = Decision{Behavior: "deny", Message: a.Text}
	case event == "PreToolUse" && refuses:
		specific.Permission, specific.PermissionReason = "deny", a.Text
	case a.Verdict == Inform, a.Verdict == Halt:
		specific.Context = a.Text
	default:
		return Output{}
	}
	return Output{Specific: specific}
}

// codexOutcome cannot go by the event, which Codex sends for failures too.
func codexOutcome(in Payload) client.Outcome {
	printed, _ := Decode[string](in.ToolResponse)
	switch {
	case in.Tool == "Bash":
		code := recordedExit(in)
		header, _, _ := strings.Cut(printed, "\nOutput:")
		if code == nil && strings.Contains(header, "Process running with session ID ") {
			return stillRunning
		}
		return Exited(code, printed)
	case in.Tool == "apply_patch":
		first, _, _ := strings.Cut(printed, "\n")
		code, err := strconv.Atoi(strings.TrimPrefix(first, "Exit code: "))
		if err != nil {
			return Exited(nil, printed)
		}
		return Exited(&code, printed)
	case isMCPError(in.ToolResponse):
		return client.Outcome{State: client.RunFailed}
	case isMCPResult(in.ToolResponse):
		return client.Outcome{State: client.RunPassed}
	}
	return client.Outcome{State: client.RunEnded, Reason: "the agent did not say whether it worked", Output: printed}
}

func isMCPResult(response []byte) bool {
	result, _ := Decode[struct {
		Content json.RawMessage `json:"content"`
	}](response)
	return len(result.Content) > 0
}

// recordedExit finds a command's exit status in Codex's transcript, since the event leaves it out.
func recordedExit(in Payload) *int {
	info, err := os.Stat(in.Transcript)
	if err != nil || !info.Mode().IsRegular() || in.CallID == "" {
		return nil
	}
	file, err := os.Open(in.Transcript)
	if err != nil {
		return nil
	}
	defer file.Close()
	size := min(info.Size(), transcriptTail+2*int64(len(in.ToolResponse)))
	tail, _ := io.ReadAll(io.NewSectionReader(file, info.Size()-size, size)) // a part may do
	return exitOf(in.CallID, tail)
}

func exitOf(callID string, transcript []byte) (code *int) {
	type record struct {
		Payload struct {
			Item struct {
				ID       string `json:"id"`
				ExitCode *int   `json:"exit_code"`
			} `json:"item"`
		} `json:"payload"`
	}
	for line := range bytes.Lines(transcript) {
		if !bytes.Contains(line, []byte(callID)) {
			continue
		}
		r, err := Decode[record](line)
		if err == nil && r.Payload.Item.ID == callID {
			code = r.Payload.Item.ExitCode
		}
	}
	return code
}

func codexResult(output json.RawMessage) (*int, string) {
	result, err := Decode[struct {
		ExitCode *int   `json:"exit_code"`
		Text     string `json:"formatted_output"`
	}](output)
	if err != nil {
		return nil, result.Text // a status that is not a number would be left as 0
	}
	return result.ExitCode, result.Text
}
