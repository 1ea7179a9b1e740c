package hook

import (
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/coding"
)

var deny = client.NewDecision{Action: client.Deny}

func (g *rig) wantHeard(answer string, texts ...string) {
	g.t.Helper()
	for _, text := range texts {
		if !strings.Contains(answer, text) || strings.Contains(answer, noWorkaround) {
			g.t.Errorf("want %q, and no ban on other ways, in %s", text, answer)
		}
	}
}

func TestDenialComesWithTheNotesAndRepliesBeforeIt(t *testing.T) {
	each(t, func(_ *testing.T, g *rig) {
		g.setAway(true)
		answer := g.start(asks, shell)
		r := g.pending(1)
		g.send("Use staging")
		g.decide(r, deny)
		g.wantHeard(answer(), `"deny"`, "denied this", "Use staging")
		g.want(g.fire(g.before, shell), "{}")

		answer = g.start(asks, shell)
		r = g.pending(1)
		g.Note(g.Owner, r.ID, "Keep that folder")
		g.decide(r, deny)
		g.wantHeard(answer(), `"deny"`, "saying: Keep that folder")
	}, coding.ClaudeCode, coding.Codex)
}

func TestNoteOnAnApprovalComesOnceWithTheToolsResult(t *testing.T) {
	each(t, func(_ *testing.T, g *rig) {
		g.setAway(true)
		answer := g.start(asks, shell)
		r := g.pending(1)
		g.Note(g.Owner, r.ID, "Then check the logs")
		g.send("And tell me")
		g.decide(r, approve)
		g.want(answer(), allowed)
		g.want(g.fire(g.after, `"agent_id":"a1","tool_name":"Read","tool_input":{}`), "{}")
		g.wantHeard(g.fire(g.after, shell), "Then check the logs", "changes nothing", "And tell me")
		g.want(g.fire(g.before, shell), "{}")
	}, coding.ClaudeCode, coding.Codex)
}

func TestReplyIsNotLostWithADenialThatCameTooLate(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	answer := g.start(asks, shell)
	r := g.pending(1)
	g.send("Use staging")
	g.decide(r, deny)
	answer()
	g.wantHeard(g.fire(g.after, shell), "allowed at the desk", "Use staging")
}
