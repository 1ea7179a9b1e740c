package agenttest

import (
	"encoding/json"
	"fmt"
	"testing"
)

const codexSettings = `model = "fake"
model_provider = "fake"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false

[model_providers.fake]
name = "fake"
base_url = "%s/v1"
wire_api = "responses"
env_key = "FAKE_KEY"
`

// Codex is the Codex CLI. Run one turn with Command("exec", "--skip-git-repo-check", PROMPT).
func Codex(t testing.TB) *Agent {
	t.Helper()
	a := newAgent(t, "@openai/codex@0.177.3", "@openai/codex/bin/codex.js")
	a.Model = newModel(t, responses{})
	a.Settings = a.Write(".codex/config.toml", fmt.Sprintf(codexSettings, a.Model.URL))
	a.Env = append(a.Env, "FAKE_KEY=dummy")
	return a
}

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) serves(path string) bool { return path == "/v1/responses" }

func (responses) latest(body []byte) (string, error) {
	var call struct{ Input []object }
	err := json.Unmarshal(body, &call)
	return since(call.Input, func(item object) bool { return item["role"] == "assistant" || item["type"] == "function_call" }), err
}

func (responses) events(r Reply, serial int) []object {
	if r.command != "" {
		r.tool = "exec_command"
		r.arguments, _ = json.Marshal(map[string]string{"cmd": r.command, "justification": "The task needs it.", "sandbox_permissions": "require_escalated"})
	}
	item := object{"type": "function_call", "call_id": fmt.Sprint("call", serial), "name": r.tool, "arguments": string(r.arguments)}
	if r.server != "" {
		item["namespace"] = "mcp__" + r.server
	}
	if r.tool == "" {
		item = object{"type": "message", "role": "assistant", "id": fmt.Sprint("message", serial), "content": []object{{"type": "output_text", "text": r.text}}}
	}
	response := object{"id": fmt.Sprint("response", serial)}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	}
}
