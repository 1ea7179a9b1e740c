package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

// changesSkills reports whether a command under `skills` does more than read.
func changesSkills(cmd *cobra.Command) bool {
	if cmd.Name() == "policy" {
		return given(cmd, "default", "rule", "no-rules", "file")
	}
	if cmd.Name() == "status" {
		return given(cmd, "retry")
	}
	return !slices.Contains([]string{"skills", "list", "show", "diff"}, cmd.Name())
}

// insidePlanMode reports whether this is the shell of a coding agent whose hooks last saw it in plan mode.
func (a *app) insidePlanMode() bool {
	home, err := a.findHome()
	if err != nil {
		return false // the command fails on that itself
	}
	return slices.ContainsFunc(coding.All, func(agent *coding.Agent) bool {
		return agents.Link{Folder: agentFolder(home, agent.Name)}.Planning(os.Getenv(agent.SessionVariable))
	})
}
