package coding

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEveryAgentIsWhole(t *testing.T) {
	for _, agent := range All {
		for name, tool := range agent.Tools {
			if !reflect.DeepEqual(FindTool(name), tool) {
				t.Errorf("%s of %s means something else to another agent", name, agent.Name)
			}
		}
		for _, path := range slices.Concat(agent.ProjectSettings, agent.OwnFiles) {
			if path != strings.ToLower(path) {
				t.Errorf("%s of %s is not in lower case", path, agent.Name)
			}
		}
		hooks := agent.Hooks
		if hooks == nil {
			continue
		}
		guards := slices.ContainsFunc(hooks.Events, func(e Event) bool { return e.Moment == BeforeTool })
		if !guards || hooks.Encode == nil || hooks.Outcome == nil || hooks.TimeoutUnit == 0 || agent.Settings == nil {
			t.Errorf("%s lacks a part of its hooks or its settings", agent.Name)
		}
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add(`{"payload":{"item":{"id":"c1","exit_code":2}}}`)
	f.Fuzz(func(t *testing.T, transcript string) {
		if exitOf("c1", []byte(transcript)) != nil && !strings.Contains(transcript, "c1") {
			t.Error("it took the status of another call")
		}
	})
}
