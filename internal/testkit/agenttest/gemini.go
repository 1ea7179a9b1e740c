package agenttest

import (
	"encoding/json"
	"strings"
	"testing"
)

const geminiSettings = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "telemetry": {"enabled": false},
  "tools": {"useRipgrep": false}
}
`

// Gemini is the Gemini CLI. Run one turn with Command("--approval-mode", "yolo", "-p", PROMPT),
// or add "--acp" to its Argv.
func Gemini(t testing.TB) *Agent {
	t.Helper()
	a := newAgent(t, "@google/gemini-cli@0.72.0", "@google/gemini-cli/bundle/gemini.js")
	a.Model = newModel(t, generateContent{})
	a.Settings = a.Write(".gemini/settings.json", geminiSettings)
	// Naming a model keeps Gemini from asking another one which to use.
	a.Argv = append(a.Argv, "-m", "gemini-2.5-flash")
	a.Env = append(a.Env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+a.Model.URL,
		"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
	return a
}

// generateContent is Google's Gemini API.
type generateContent struct{}

func (generateContent) serves(path string) bool {
	return strings.HasSuffix(path, ":streamGenerateContent")
}

func (generateContent) latest(body []byte) (string, error) {
	var call struct{ Contents []object }
	err := json.Unmarshal(body, &call)
	return since(call.Contents, func(item object) bool { return item["role"] == "model" }), err
}

func (generateContent) events(r Reply, _ int) []object {
	part := object{"text": r.text}
	switch {
	case r.command != "":
		part = object{"functionCall": object{"name": "run_shell_command", "args": object{"command": r.command}}}
	case r.server != "":
		part = object{"functionCall": object{"name": "mcp_" + r.server + "_" + r.tool, "args": r.arguments}}
	case r.tool != "":
		part = object{"functionCall": object{"name": r.tool, "args": r.arguments}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
