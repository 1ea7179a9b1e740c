package coding

import (
	"cmp"
	"testing"

	"github.com/gateway/gateway/client"
)

func TestOnlyAKnownSuccessHasPassed(t *testing.T) {
	const (
		passed, failed  = client.RunPassed, client.RunFailed
		ended, running  = client.RunEnded, client.RunRunning
		inTheBackground = `{"run_in_background":true}`
	)
	for _, c := range []struct {
		agent                 *Agent
		tool, input, response string
		want                  client.RunState
	}{
		{ClaudeCode, "Bash", "", `{"stdout":"ok"}`, passed},
		{ClaudeCode, "Bash", "", `{"stdout":"","returnCodeInterpretation":"Files differ"}`, ended},
		{ClaudeCode, "Bash", "", `"something new"`, ended},
		{ClaudeCode, "PowerShell", "", `{"stdout":"ok"}`, passed},
		{ClaudeCode, "PowerShell", "", `{"stdout":"","interrupted":true}`, failed},
		{ClaudeCode, "PowerShell", inTheBackground, `{"stdout":""}`, running},
		{ClaudeCode, "PowerShell", "", `{"stdout":"","backgroundTaskId":"b1"}`, running},
		{ClaudeCode, "Monitor", "", `{"taskId":"b1","timeoutMs":300000}`, running},
		{ClaudeCode, "Agent", "", `{"status":"async_launched","agentId":"a1"}`, running},
		{ClaudeCode, "Agent", "", `{"status":"completed"}`, passed},
		{ClaudeCode, "Write", "", `{"type":"create"}`, passed},
		{ClaudeCode, "mcp__db__drop", "", `[{"type":"text","text":"dropped"}]`, passed},
		{ClaudeCode, "mcp__db__drop", "", `{"content":[],"isError":true}`, failed},
		{ClaudeCode, "mcp__db__drop", "", `[{"type":"text","text":"It was moved to the background as task k1"}]`, running},

		{Codex, "Bash", "", `"done"`, ended},
		{Codex, "Bash", "", `"Wall time: 10 seconds\nProcess running with session ID 7\nOutput:\n"`, running},
		{Codex, "apply_patch", "", `"Exit code: 0\nSuccess."`, passed},
		{Codex, "apply_patch", "", `"no such file"`, ended},
		{Codex, "mcp__db__drop", "", `{"content":[]}`, passed},
		{Codex, "mcp__db__drop", "", `{"content":[],"isError":true}`, failed},
		{Codex, "spawn_agent", "", `"{\"agent_id\":\"a1\"}"`, ended},

		{Gemini, geminiShell, "", `{"llmContent":"Output: ok\nProcess Group PGID: 4"}`, passed},
		{Gemini, geminiShell, "", `{"llmContent":"Two of the tests did not pass."}`, ended},
		{Gemini, geminiShell, "", `{}`, ended},
		{Gemini, geminiShell, "", `{"llmContent":"Output: no\nExit Code: 2"}`, failed},
		{Gemini, geminiShell, "", `{"llmContent":"Output: \nSignal: 9"}`, failed},
		{Gemini, geminiShell, "", `{"llmContent":"Command was cancelled by user before it could complete."}`, failed},
		{Gemini, geminiShell, `{"is_background":true}`, `{"llmContent":"Command moved to background (PID: 4)."}`, running},
		{Gemini, geminiShell, "", `{"llmContent":"<untrusted_context>\nCommand is running in background."}`, running},
		{Gemini, "write_file", "", `{"llmContent":"no","error":{"message":"read-only"}}`, failed},
	} {
		in := Payload{Tool: c.tool, ToolInput: []byte(cmp.Or(c.input, "{}")), ToolResponse: []byte(c.response)}
		if got := c.agent.Hooks.Outcome(in); got.State != c.want {
			t.Errorf("%s of %s answered %s: it is %s, want %s", c.tool, c.agent.Name, c.response, got.State, c.want)
		}
	}
}
