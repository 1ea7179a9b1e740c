package hook

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/rule"
)

const (
	editedInput = `{"command":"make stage","description":"Ship it"}`
	editedShell = `"tool_name":"Bash","tool_input":` + editedInput
	printed     = `,"tool_response":{"stdout":"staged"}`
)

// edit changes the command of the one pending request, and returns the successor.
func (g *rig) edit(command string) client.Request {
	g.t.Helper()
	r := g.pending(1)
	g.decide(r, client.NewDecision{Action: client.Edit, Changes: client.Changes{"command": fmt.Appendf(nil, "%q", command)}})
	return g.Get(g.Get(r.ID).SuccessorID)
}

func (g *rig) wantIn(answer string, texts ...string) {
	g.t.Helper()
	for _, text := range texts {
		if !strings.Contains(answer, text) {
			g.t.Errorf("%q is missing from %s", text, answer)
		}
	}
}

func TestAnEditedCommandRunsAndTheModelIsTold(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	answer := g.start(asks, shell)
	r := g.edit("make stage")
	g.decide(r, approve)
	g.want(answer(), `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow","updatedInput":`+editedInput+`}}}`)
	g.wantIn(g.fire(g.after, editedShell+printed), "changed your command `make deploy` to:\\nmake stage")
	if run := g.Get(r.ID).Run; run.State != client.RunPassed || run.Output != "staged" {
		t.Errorf("the run is %+v", run)
	}
}

func TestAnEditOfAHeldCallAlsoAnswersTheHostsPrompt(t *testing.T) {
	g := begin(t, coding.ClaudeCode, rule.Rule{Name: "deploys", Commands: []string{"make deploy"}, Action: "route", To: []string{"owner"}})
	answer := g.start(g.before, shell+`,"tool_use_id":"c1"`)
	r := g.edit("make stage")
	g.decide(r, approve)
	g.wantIn(answer(), `"permissionDecision":"allow","updatedInput":`+editedInput)
	g.want(g.fire(asks, editedShell), allowed)
	g.fire(g.after, editedShell+`,"tool_use_id":"c1"`+printed)
	if run := g.Get(r.ID).Run; run.State != client.RunPassed {
		t.Errorf("the run is %+v", run)
	}
}

func TestAnEditGetsRoundNeitherARuleNorTheGatewaysProtection(t *testing.T) {
	g := begin(t, coding.ClaudeCode, rule.Rule{Name: "never", Commands: []string{"shred"}, Action: "deny"})
	for command, want := range map[string]client.State{"shred a": client.Denied, "gateway login": client.Cancelled} {
		answer := g.start(asks, shell)
		r := g.edit(command)
		g.wantIn(answer(), `"behavior":"deny"`, "to:\\n"+command)
		if got := g.Get(r.ID).State; got != want {
			t.Errorf("%s is %s", command, got)
		}
	}
	g.showing("no edit can allow that")
}

func TestTheAgentsOwnCommandNeverPassesForTheEditedOne(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	answer := g.start(asks, shell)
	r := g.edit("make stage")
	g.fire(g.after, shell+printed) // it was allowed at the desk
	if g.want(answer(), "{}"); g.Get(r.ID).State != client.Cancelled {
		t.Errorf("the successor is %s", g.Get(r.ID).State)
	}

	answer = g.start(asks, shell)
	r = g.edit("make stage")
	g.decide(r, approve)
	answer()
	g.wantIn(g.fire(g.after, shell+printed), "Correction. The edit was not applied")
	g.showing("The edit was not applied")
	if run := g.Get(r.ID).Run; run.State != client.RunBlocked {
		t.Errorf("the run is %+v", run)
	}
}

func TestAHostThatTakesNoNewInputOffersNoEdit(t *testing.T) {
	g := begin(t, coding.Codex)
	g.setAway(true)
	if r := g.approved(shell, ""); len(r.Editable) > 0 {
		t.Errorf("%q may be changed", r.Editable)
	}
}
