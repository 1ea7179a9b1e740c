package cli

import (
	"maps"
	"testing"

	"github.com/gateway/gateway/internal/agents/protect"
)

func TestEveryCommandIsClassifiedForAgents(t *testing.T) {
	a := &app{platforms: []Platform{{Name: "chat"}}}
	root := a.root()
	root.InitDefaultHelpCmd()
	unused := maps.Clone(protect.Commands)
	for _, cmd := range root.Commands() {
		action, listed := protect.Commands[cmd.Name()]
		if !listed || len(cmd.Aliases) > 0 {
			t.Errorf("protect.Commands must say whether an agent may run `%s`, by each of its names", cmd.CommandPath())
		}
		delete(unused, cmd.Name())
		// Whatever is under these uses only the caller's own token, or none.
		covered := action == protect.Refuse || cmd.Name() == "task" || cmd.Name() == "completion"
		for _, sub := range cmd.Commands() {
			name := cmd.Name() + " " + sub.Name()
			if _, listed := protect.Commands[name]; !listed && !covered {
				t.Errorf("protect.Commands must say whether an agent may run `%s`", sub.CommandPath())
			}
			delete(unused, name)
		}
	}
	for name := range unused {
		t.Errorf("protect.Commands lists %q, which is not a command", name)
	}
}
