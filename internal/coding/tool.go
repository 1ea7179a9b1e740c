package coding

import (
	"slices"
	"strings"
)

// Kind is what a tool does. It is zero for a tool that the gateway does not know.
type Kind int

// The kinds of tool.
const (
	// Shell runs its "command" as Bash does, and PowerShell in that language.
	Shell Kind = iota + 1
	PowerShell
	// Read changes nothing.
	Read
	// Edit changes one file.
	Edit
	// Patch changes the files that the headers in its "command" name.
	Patch
	// Plan and Question can be answered only by a person. A bare allow does not do.
	Plan
	Question
)

// Tool is one of an agent's own tools.
type Tool struct {
	Kind Kind
	// File is the member of an Edit's input that names its file. Members are the others that it may have.
	File    string
	Members []string
}

var readTool = Tool{Kind: Read}

func editTool(file string, members ...string) Tool {
	return Tool{Kind: Edit, File: file, Members: members}
}

// FindTool returns the tool of that full name. A request does not say which coding agent made it.
func FindTool(name string) Tool {
	for _, agent := range All {
		if agent.Tools[name].Kind != 0 {
			return agent.Tools[name]
		}
	}
	return Tool{}
}

// IsNetworkRequest reports whether a command's description asks to let it reach a host.
func IsNetworkRequest(description string) bool {
	return slices.ContainsFunc(All, func(agent *Agent) bool {
		return agent.NetworkRequest != "" && strings.HasPrefix(description, agent.NetworkRequest)
	})
}

// PatchFiles lists the files that the headers of a patch name.
func PatchFiles(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "***")
		_, file, named := strings.Cut(header, ": ")
		if isHeader && named {
			files = append(files, strings.TrimSpace(file))
		}
	}
	return files
}
