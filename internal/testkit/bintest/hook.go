package bintest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// HookRules allow one command, deny two and route one.
const HookRules = `
[[rules]]
name = "reading"
command = "git status *"
action = "allow"

[[rules]]
name = "forbidden"
command = ["git push --force*", "touch forbidden"]
action = "deny"
reason = "It is not yours."

[[rules]]
name = "routed"
command = "touch routed*"
to = "owner"
`

// SaveRules writes the home's gateway.toml.
func (m *Machine) SaveRules(rules string) {
	Must(m.T, os.MkdirAll(m.Home, 0o700))
	m.SaveInHome("gateway.toml", rules)
}

// Hook starts gateway hook with an event about the command "go test ./...".
func (m *Machine) Hook(event string, args ...string) *Process {
	return m.HookOf(Binary(), event, args...)
}

// HookOf is Hook with another build of the gateway.
func (m *Machine) HookOf(program, event string, args ...string) *Process {
	cmd := exec.Command(program, append([]string{"hook"}, args...)...)
	const input = `{"session_id":"s1","cwd":%q,"hook_event_name":%q,` +
		`"tool_name":"Bash","tool_input":{"command":"go test ./..."}}`
	cmd.Stdin = strings.NewReader(fmt.Sprintf(input, filepath.Dir(m.Home), event))
	return m.Spawn(cmd)
}
