package hook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

const (
	asks    = "PermissionRequest"
	allowed = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`
)

var approve = client.NewDecision{Action: client.Approve}

// approved takes a call through a card to allow.
func (g *rig) approved(call, grant string) client.Request {
	g.t.Helper()
	answer := g.start(asks, call)
	r := g.pending(1)
	if len(r.Deliveries) > 0 {
		g.showing(r.ID) // a card that is settled first is never sent
	}
	g.decide(r, client.NewDecision{Action: client.Approve, Grant: grant})
	g.want(answer(), allowed)
	return g.Get(r.ID)
}

func TestApprovalIsClaimedAndItsOutcomeShown(t *testing.T) {
	each(t, func(t *testing.T, g *rig) {
		g.setAway(true)
		transcript := filepath.Join(g.dir, "transcript")
		records := `{"payload":{"item":{"id":"c1","exit_code":0}}}` + "\n" + `{"payload":{"item":{"id":"c11","exit_code":9}}}` + "\n"
		if err := os.WriteFile(transcript, []byte(records), 0o600); err != nil {
			t.Fatal(err)
		}
		r := g.approved(shell, "")
		if r.Run == nil || r.Run.Heartbeat || r.TaskID != g.task().ID || r.Origin.Dir != g.dir {
			t.Fatalf("at allow the request is %+v", r)
		}
		if left := r.ExpiresAt.Sub(r.CreatedAt); (left - DefaultDeadline).Abs() > time.Minute {
			t.Errorf("it expires after %s", left)
		}
		g.fire(g.after, `"tool_name":"Bash","tool_input":{"command":"make other"},"tool_response":"other"`)
		response := map[*coding.Agent]string{coding.ClaudeCode: `{"stdout":"shipped","stderr":"","interrupted":false}`, coding.Codex: `"shipped"`}[g.options.Agent]
		event := g.event(g.after, `"tool_name":"Bash","tool_use_id":"c1","tool_input":{"command":"make deploy"},"tool_response":`+response)
		g.want(must(g.run(t.Context(), strings.NewReader(strings.Replace(event, "null", fmt.Sprintf("%q", transcript), 1))))(t), "{}")
		if card := g.showing("Passed · Run make deploy", "shipped"); strings.Contains(card.Text, "may have failed") {
			t.Errorf("the card says %q", card.Text)
		}
	}, coding.ClaudeCode, coding.Codex)
}

func TestOutcomeIsNoBetterThanTheHostSays(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", agents.MaxOutput) + "the end"
	for name, c := range map[string]struct {
		host          *coding.Agent
		event, fields string
		want          []string
	}{
		"failure":     {coding.ClaudeCode, "PostToolUseFailure", `"error":"Exit code 2\nno rule"`, []string{"Failed", "no rule"}},
		"interrupted": {coding.ClaudeCode, "PostToolUse", `"tool_response":{"interrupted":true}`, []string{"Failed", "interrupted"}},
		"broken text": {coding.ClaudeCode, "PostToolUse", `"tool_response":{"stdout":"half \ud83d pair"}`, []string{"Passed", "half � pair"}},
		"long":        {coding.ClaudeCode, "PostToolUse", `"tool_response":{"stdout":"` + long + `"}`, []string{"Passed", "éthe end"}},
		"no status":   {coding.Codex, "PostToolUse", `"tool_response":"boo"`, []string{"☑️ Ended", "It ended, reported after", "may have failed", "boo"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := begin(t, c.host)
			g.setAway(true)
			g.approved(shell, "")
			g.fire(c.event, shell+","+c.fields)
			g.showing(c.want...)
		})
	}
}

func TestMCPToolThatSaysItFailedHasFailed(t *testing.T) {
	g := begin(t, coding.Codex)
	g.setAway(true)
	const call = `"tool_name":"mcp__db__drop","tool_input":{"table":"a"}`
	r := g.approved(call, "")
	g.fire(g.after, call+`,"tool_response":{"content":[],"isError":true}`)
	g.want(string(g.Get(r.ID).Run.State), "failed")
}

func TestCommandInTheBackgroundGetsNoOutcome(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	for call, response := range map[string]string{
		`"tool_name":"Bash","tool_input":{"command":"make serve","run_in_background":true}`: `{"stdout":""}`,
		shell: `{"stdout":"","backgroundTaskId":"b1"}`,
	} {
		r := g.approved(call, "")
		g.fire(g.after, call+`,"tool_response":`+response)
		if after := g.Get(r.ID); after.State != client.Approved || after.Run.State != r.Run.State {
			t.Errorf("%s is %s, and its run %s", call, after.State, after.Run.State)
		}
	}
}

func TestDenialCarriesItsReason(t *testing.T) {
	each(t, func(_ *testing.T, g *rig) {
		g.setAway(true)
		answer := g.start(asks, shell)
		g.decide(g.pending(1), client.NewDecision{Action: client.Deny, Reason: "not on Friday"})
		g.want(answer(), `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":"Your user denied this, saying: not on Friday"}}}`)
	}, coding.ClaudeCode, coding.Codex)
}

func TestApprovalAnswersOnlyOneOfTwoLikeCalls(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	first := g.start(asks, shell)
	one := g.pending(1)
	second := g.start(asks, shell)
	other := g.pending(2)
	g.decide(one, approve)
	g.want(first(), allowed)
	g.decide(other, client.NewDecision{Action: client.Deny})
	if got := second(); !strings.Contains(got, `"deny"`) {
		t.Errorf("the second call got %s", got)
	}
}

func TestCardGoesToChatOnlyAfterTheGrace(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	answer := g.start(asks, shell)
	g.pending(1)
	g.wantNoBuzz()
	g.Advance(g.options.Grace)
	g.chat.Press(g.user, g.showing("Run make deploy?", "Ship it"), "Approve")
	g.want(answer(), allowed)
}

func TestCardAnsweredAtTheDeskIsWithdrawn(t *testing.T) {
	t.Parallel()
	const write = `"tool_name":"Write","tool_input":{"file_path":"a","content":"b"}`
	for event, fields := range map[string]string{
		"PostToolUse":      `"tool_name":"Write","tool_input":{ "content":"b", "file_path":"a" },"tool_response":{}`,
		"Stop":             `"last_assistant_message":"Done"`,
		"UserPromptSubmit": `"prompt":"No, not that"`,
		"SessionEnd":       `"reason":"logout"`,
	} {
		t.Run(event, func(t *testing.T) {
			g := begin(t, coding.ClaudeCode)
			answer := g.start(asks, write)
			r := g.pending(1)
			g.want(g.fire(event, fields), "{}")
			g.want(answer(), "{}")
			g.want(string(g.Get(r.ID).State), "cancelled")
			g.wantNoBuzz()
		})
	}
}

func TestSubagentsCardOutlastsTheMainAgentsTurn(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	answer := g.start(asks, shell+`,"agent_id":"a1"`)
	r := g.pending(1)
	g.fire(g.after, shell)
	g.fire(g.stop, g.said("It works on in the background."))
	g.decide(r, approve)
	g.want(answer(), allowed)
}

func TestCodexAsksOnlyWhileThePersonIsAway(t *testing.T) {
	g := begin(t, coding.Codex)
	g.options.Grace = 0
	g.want(must(g.run(t.Context(), strings.NewReader(g.event(asks, shell))))(t), "{}")
	g.wantNoBuzz()
	if made := g.requests(""); len(made) > 0 {
		t.Errorf("a prompt at the desk left %+v", made)
	}

	g.setAway(true)
	g.send("An unread message must not hide the return")
	answer := g.start(asks, shell)
	g.showing("Run make deploy?")
	g.setAway(false)
	g.want(answer(), "{}")
	if open := g.requests(client.Pending); len(open) > 0 {
		t.Errorf("still pending: %+v", open)
	}
}

func TestGrantAnswersAtTheDesk(t *testing.T) {
	each(t, func(t *testing.T, g *rig) {
		g.setAway(true)
		g.approved(shell, "task")
		g.setAway(false)
		g.want(g.fire(asks, shell), allowed)
		if r := g.requests("")[0]; r.Decision.By.Type != "grant" || r.Run == nil || len(r.Deliveries) > 0 {
			t.Errorf("the second request is %+v", r)
		}
	}, coding.ClaudeCode, coding.Codex)
}

func TestGrantDoesNotCoverAnEditThroughALink(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	project := g.dir
	g.dir = filepath.Join(t.TempDir(), "project") // the way to the folder may have links
	for link, target := range map[string]string{g.dir: project, project + "/out": t.TempDir(), project + "/dangling": t.TempDir() + "/new"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	write := func(path string) string {
		return fmt.Sprintf(`"tool_name":"Write","tool_input":{"file_path":%q,"content":"x"}`, path)
	}
	g.approved(write(g.dir+"/a.go"), "task")
	g.want(g.fire(asks, write(g.dir+"/new/b.go")), allowed)
	for _, path := range []string{g.dir + "/out/c.go", "out/deep/c.go", g.dir + "/dangling"} {
		if r := g.approved(write(path), ""); r.Decision.By.Type != "person" {
			t.Errorf("%s was approved by %+v", path, r.Decision.By)
		}
	}
}

func TestGrantCoversAPatchOnlyInAKnownFolderAndThroughNoLink(t *testing.T) {
	g := begin(t, coding.Codex)
	g.setAway(true)
	if err := os.Symlink(t.TempDir(), g.dir+"/out"); err != nil {
		t.Fatal(err)
	}
	home := g.dir
	patch := func(file string, dirs ...string) string {
		call := `"tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Add File: ` + file + `\n+x\n*** End Patch"}`
		for _, g.dir = range dirs {
			g.fire(g.before, call)
		}
		g.dir = home
		return call
	}
	g.approved(patch("a", home), "task")
	g.want(g.fire(asks, patch("b", home, home)), allowed)
	g.approved(patch("out/c", home), "")
	g.approved(patch("unannounced"), "")
	g.approved(patch("twice", home, t.TempDir()), "")
	elsewhere := t.TempDir()
	g.want(g.approved(patch("d", elsewhere), "").Origin.Dir, elsewhere)
}

func TestPlanIsAlwaysAskedAndItsInputReturned(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	g.setAway(true)
	answer := g.start(asks, `"tool_name":"ExitPlanMode","tool_input":{"plan":"1. Test\n2. Ship"}`)
	card := g.showing("Go ahead with this plan?", "▎ 1. Test\n▎ 2. Ship")
	if _, offered := card.Button("Allow for this task"); offered {
		t.Error("the card offers a grant")
	}
	g.chat.Press(g.user, card, "Approve")
	g.want(answer(), `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow","updatedInput":{"plan":"1. Test\n2. Ship"}}}}`)
}

func TestOwnQuestionsBecomeACardWhileAway(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	const questions = `[{"question":"Which store?","header":"Store","options":[{"label":"SQLite"},{"label":"Files"}],"multiSelect":false},` +
		`{"question":"Which systems?","header":"OS","options":[{"label":"Linux","description":"Servers"},{"label":"macOS"}],"multiSelect":true}]`
	const call = `"tool_name":"AskUserQuestion","tool_input":{"questions":` + questions + `}`
	g.want(g.fire(g.before, call), "{}")
	g.want(g.fire(asks, call), "{}")
	if made := g.requests(""); len(made) > 0 {
		t.Fatalf("at the desk it asked %+v", made)
	}

	g.setAway(true)
	answer := g.start(g.before, call)
	r := g.pending(1)
	g.want(string(must(json.Marshal(r.Questions[1]))(t)), `{"id":"2","text":"Which systems?","choices":[{"value":"Linux","description":"Servers"},"macOS"],"multi":true}`)
	must(g.owner.AnswerAll(t.Context(), r.ID, map[string]client.Answer{"1": {Texts: []string{"Files"}}, "2": {Texts: []string{"Linux", "macOS"}, Many: true}}))(t)
	g.want(answer(), `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":`+
		`{"answers":{"Which store?":"Files","Which systems?":"Linux, macOS"},"questions":`+questions+`}}}`)

	answer = g.start(g.before, call)
	r = g.pending(1)
	g.setAway(false)
	g.want(answer(), "{}")
	g.want(string(g.Get(r.ID).State), "cancelled")
}

func TestGeminiIsNeverAskedFor(t *testing.T) {
	g := begin(t, coding.Gemini)
	g.setAway(true)
	const call = `"tool_name":"run_shell_command","tool_input":{"command":"make deploy"}`
	g.want(g.fire(g.before, call), "{}")
	g.want(g.fire(asks, call), "{}")
	if made := g.requests(""); len(made) > 0 {
		t.Errorf("it asked %+v", made)
	}
	g.fire(g.after, call+`,"tool_response":{"llmContent":"Output: no rule\nExit Code: 2\nProcess Group PGID: 7"}`)
	g.want(g.task().Latest, "Exit status 2 from: make deploy")
	g.fire(g.after, call+`,"tool_response":{"llmContent":"Output: ok"}`)
	g.want(g.task().Latest, "Ran: make deploy")
}
