package hook

import (
	"bytes"
	"io"
	"os"
)

// transcriptTail is how far back a command's record is looked for, beside its output.
const transcriptTail = 256 << 10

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

// recordedExit finds a command's exit status in Codex's transcript, since the event leaves it out.
func (in input) recordedExit() *int {
	if info, err := os.Stat(in.Transcript); err == nil && info.Mode().IsRegular() && in.CallID != "" {
		size := min(info.Size(), transcriptTail+2*int64(len(in.ToolResponse)))
		return exitOf(in.CallID, readAt(in.Transcript, info.Size()-size, size))
	}
	return nil
}

func readAt(path string, offset, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, size)) // a part may do
	return data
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
		if r, err := decode[record](line); err == nil && r.Payload.Item.ID == callID {
			code = r.Payload.Item.ExitCode
		}
	}
	return code
}
