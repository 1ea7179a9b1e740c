package agenttest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/need"
)

const openCodePackage = "opencode-ai@1.19.5"

const openCodeSettings = `{
  "autoupdate": false,
  "share": "disabled",
  "snapshot": false,
  "permission": {"bash": "ask", "edit": "ask"},
  "agent": {"title": {"disable": true}},
  "enabled_providers": ["scripted"],
  "model": "scripted/model",
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
    "models": {"model": {}}
  }}
}`

// OpenCode is opencode, speaking the Agent Client Protocol. It asks before each command and edit.
func OpenCode(t testing.TB) *Agent {
	t.Helper()
	a := newAgent(t, openCodePackage, "")
	// An install script would link the program, from the optional package for this platform.
	platform := "opencode-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	program := filepath.Join(need.NPM(t, openCodePackage), "node_modules", platform, "bin", "opencode")
	a.Argv = []string{program, "acp"}
	a.Model = newModel(t, chatCompletions{})
	a.Env = append(a.Env, "OPENCODE_PURE=1", "OPENCODE_CONFIG_CONTENT="+fmt.Sprintf(openCodeSettings, a.Model.URL))
	// Whatever else it would fetch goes to the model's server, which passes nothing on.
	a.Env = append(a.Env, "HTTP_PROXY="+a.Model.URL, "HTTPS_PROXY="+a.Model.URL, "NO_PROXY=127.0.0.1")
	for _, feature := range []string{
		"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS",
	} {
		a.Env = append(a.Env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	return a
}

// chatCompletions is OpenAI's older API, which many other makers serve too.
type chatCompletions struct{}

func (chatCompletions) serves(path string) bool { return strings.HasSuffix(path, "/chat/completions") }

func (chatCompletions) latest(body []byte) (string, error) {
	var call struct{ Messages []object }
	err := json.Unmarshal(body, &call)
	return since(call.Messages, func(item object) bool { return item["role"] == "assistant" }), err
}

func (chatCompletions) events(r Reply, serial int) []object {
	switch {
	case r.command != "":
		r.tool = "bash"
		r.arguments, _ = json.Marshal(object{"command": r.command}) // a string always encodes
	case r.server != "":
		r.tool = r.server + "_" + r.tool
	}
	delta, finish := object{"role": "assistant", "content": r.text}, "stop"
	if r.tool != "" {
		function := object{"name": r.tool, "arguments": string(r.arguments)}
		call := object{"index": 0, "id": fmt.Sprint("call_", serial), "type": "function", "function": function}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	return []object{
		{"choices": []object{{"index": 0, "delta": delta}}},
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}},
	}
}
