// Package coding describes the coding agents that the gateway knows. Each is one value, in a file of its own.
//
// The bridges, the commands and the core all read these values, and name no agent themselves.
// Every run of a hook loads them, so they do no work at start-up.
package coding

import (
	"encoding/json"
	"slices"
	"strings"
)

// All lists the agents. To add one, write its file and name it here.
var All = []*Agent{
	ClaudeCode,
	Codex,
	Gemini,
	OpenCode,
}

// Agent is all that the gateway knows about one coding agent.
type Agent struct {
	// Name is for the command line, and Title for cards.
	Name, Title string
	// Tools are its own, by their full names. A name must mean the same to every agent that has it.
	Tools map[string]Tool
	// NetworkRequest starts the description with which it asks to let a running command reach a host.
	NetworkRequest string

	// ProjectSettings are the files, below any folder, that can turn its hooks or its asking off.
	// A change to one is always asked about. Paths here and in OwnFiles are in lower case.
	ProjectSettings []string
	// OwnFiles are the other files and folders that tell it what to do. No grant for edits covers them.
	OwnFiles []string

	// ShellVariable is set in its shell, and SessionVariable names the conversation there.
	ShellVariable, SessionVariable string
	// SessionMeta is the key under which it names the conversation in the _meta of an MCP call.
	SessionMeta string

	// Hooks is nil for an agent that has none. One that has them needs Settings, and can be connected.
	Hooks *Hooks
	// Settings says where its user settings are.
	Settings func(userHome string, getenv func(string) string) Settings
	ACP      ACP
}

// Settings are an agent's user settings, as far as `gateway connect` writes them.
type Settings struct {
	// Folder holds the folder for its skills.
	Folder string
	Files  []File
	// Comments says that its JSON may have them.
	Comments bool
	// ServerKey and ServerValue are one more member of the MCP server's entry. The value is written as it is.
	ServerKey, ServerValue string
	// Activation says how to make the agent run new hooks, if a restart is not enough.
	Activation string
	// Advice is anything else that its user should know after connecting.
	Advice string
}

// File is a settings file, and which of the gateway's entries belong in it.
type File struct {
	Path   string `json:"path"`
	Hooks  bool   `json:"hooks,omitempty"`
	Server bool   `json:"server,omitempty"`
	// Rule allows the MCP server's tools, which the agent would otherwise ask about.
	Rule bool `json:"rule,omitempty"`
}

// ACP holds what an agent does in its own way under the Agent Client Protocol.
// The bridge may not know which agent it drives, so it tries those of all.
type ACP struct {
	// Variable, as NAME=value, is a default for a command line that names Program.
	Program, Variable string
	// ShellTools are the names that it may give its shell tool.
	ShellTools []string
	// Folder reads where a command runs from the call's text, if the call has no input. It may return "".
	Folder func(text string) string
	// Result reads a command's raw output. It returns zero values for a shape that is not its own.
	Result func(output json.RawMessage) (exitCode *int, text string)
}

// Connectable lists the names of the agents that have hooks.
func Connectable() (names []string) {
	for _, agent := range All {
		if agent.Hooks != nil {
			names = append(names, agent.Name)
		}
	}
	return names
}

// FindConnectable returns the agent of that name if it has hooks, or nil.
func FindConnectable(name string) *Agent {
	for _, agent := range All {
		if agent.Name == name && agent.Hooks != nil {
			return agent
		}
	}
	return nil
}

// IsOwnFile reports whether a file or folder of this name, in any case, tells some agent what to do.
func IsOwnFile(name string) bool {
	for _, agent := range All {
		for _, path := range slices.Concat(agent.OwnFiles, agent.ProjectSettings) {
			top, _, _ := strings.Cut(path, "/")
			if strings.EqualFold(name, top) {
				return true
			}
		}
	}
	return false
}
