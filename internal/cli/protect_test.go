package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/mediation"
)

// agentCommands act with an agent's own token, or change nothing. A new command belongs here, or in protect's list.
var agentCommands = []string{
	"ask", "away", "back", "completion", "doctor", "exec", "guard", "help", "mcp", "notify", "pending", "proof", "run",
	"service status", "skills diff", "skills list", "skills publish", "skills show", "skills status",
	"task", "verify", "version", "wait",
}

func TestAgentsAreRefusedEveryCommandThatIsNotTheirs(t *testing.T) {
	a := &app{platforms: []mediation.Driver{{Name: "chat"}}}
	places := protect.Places{Home: t.TempDir()}
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if len(cmd.Aliases) > 0 {
			t.Errorf("protect does not know the other names of `%s`", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
		if cmd.HasSubCommands() {
			return
		}
		name := strings.TrimPrefix(cmd.CommandPath(), "gateway ")
		group, _, _ := strings.Cut(name, " ")
		want := protect.Refuse
		if slices.Contains(agentCommands, name) || slices.Contains(agentCommands, group) {
			want = protect.NoOpinion
		}
		input, _ := json.Marshal(map[string]string{"command": cmd.CommandPath()})
		if got := protect.Check(protect.Call{Tool: "Bash", Input: input, Dir: t.TempDir()}, places); got.Action != want {
			t.Errorf("`%s` gets %+v, want action %d", cmd.CommandPath(), got, want)
		}
	}
	check(a.root())
}
