package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/coding"
)

var all = []*coding.Agent{coding.ClaudeCode, coding.Codex, coding.Gemini}

func worded(text string) string { return `Message from your user owner, sent through chat:\n` + text }

func informed(event, text string) string {
	return fmt.Sprintf(`{"hookSpecificOutput":{"hookEventName":%q,"additionalContext":"%s"}}`, event, worded(text))
}

func (g *rig) carriedOn(text string) string {
	return map[*coding.Agent]string{
		coding.ClaudeCode: informed("Stop", text),
		coding.Codex:      `{"decision":"block","reason":"` + worded(text) + `"}`,
		coding.Gemini:     `{"decision":"deny","reason":"` + worded(text) + `"}`,
	}[g.options.Agent]
}

func TestConversationIsAQuietTaskThatEndsWithIt(t *testing.T) {
	each(t, func(t *testing.T, g *rig) {
		first := g.task()
		if !strings.HasPrefix(first.Title, filepath.Base(g.dir)) || !strings.HasSuffix(first.Title, ": Fix the build") {
			t.Errorf("its title is %q", first.Title)
		}
		must(os.Stat(filepath.Join(g.link.Folder, FiredFile)))(t)
		g.fire(g.prompt, `"prompt":"And the tests"`)
		g.want(g.fire(g.stop, g.said("Both are fixed.\n\nThe details.")), "{}")
		g.showing("Fix the build", "Both are fixed.")
		g.wantNoBuzz()
		g.send("Too late")
		g.fire("SessionEnd", `"reason":"exit"`)
		g.want(g.task().ID+" "+string(g.task().State), first.ID+" finished")

		g.fire(g.prompt, `"prompt":"Resume it"`)
		if next := g.task(); next.State != client.TaskActive || !strings.HasSuffix(next.Title, "Resume it") {
			t.Errorf("the resumed conversation has %+v", next)
		}
	}, all...)
}

func TestConcurrentHooksMakeOneTaskAndGiveAMessageOnce(t *testing.T) {
	t.Parallel()
	g := newRig(t, coding.ClaudeCode)
	together := func() (all string) {
		var answers []func() string
		for range 8 {
			answers = append(answers, g.start(g.after, shell))
		}
		for _, answer := range answers {
			all += answer()
		}
		return all
	}
	together()
	if tasks := must(g.Agent.ListTasks(t.Context(), "", ""))(t).Items; len(tasks) != 1 {
		t.Fatalf("there are %d tasks", len(tasks))
	}
	g.send("Only once")
	if n := strings.Count(together(), "Only once"); n != 1 {
		t.Errorf("the message was given %d times", n)
	}
}

func TestTaskThatTheGatewayDoesNotKnowIsReplaced(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	if err := g.link.SetTask("s1", "tsk_unknown"); err != nil {
		t.Fatal(err)
	}
	g.want(g.approved(shell, "").TaskID, g.task().ID)
}

func TestMessageReachesTheNextHook(t *testing.T) {
	each(t, func(t *testing.T, g *rig) {
		events := []string{g.prompt, g.after}
		if g.options.Agent != coding.Gemini {
			events = append(events, g.before)
		}
		for _, event := range events {
			g.send("Use tabs")
			g.want(g.fire(event, shell+`,"agent_id":"a1"`), "{}")
			g.want(g.fire(event, shell), informed(event, "Use tabs"))
			g.want(g.fire(event, shell), "{}")
		}
		g.send("One more thing")
		g.want(g.fire(g.stop, g.said("First answer.")), g.carriedOn("One more thing"))
		g.want(g.fire(g.stop, g.said("Second answer.")+`,"stop_hook_active":true`), "{}")
		if posted := g.showing("💬", "Second answer."); posted.Silent || g.unread() > 0 {
			t.Errorf("the answer to a message from chat is %+v, with %d unread", posted, g.unread())
		}
	}, all...)
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestMessageThatCouldNotBeWrittenStaysUnread(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	g.send("Keep me")
	if err := Run(t.Context(), g.options, strings.NewReader(g.event(g.after, shell)), brokenPipe{}); err == nil || g.unread() != 1 {
		t.Errorf("the hook returned %v, and left %d unread", err, g.unread())
	}
}

func TestNothingLongIsCutSilently(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	long := strings.Repeat("é", 20_000) + " the end"
	g.send(strings.Repeat("a", 6000))
	g.send(strings.Repeat("b", 6000))
	g.send(long)
	var text string
	for i, want := range []string{"aaa\n\nMore messages", "bbb\n\nMore messages", "é\n[The message goes on"} {
		text = must(coding.Decode[coding.Output]([]byte(g.fire(g.after, shell))))(t).Specific.Context
		if len(text) > 10_000 || !strings.Contains(text, want) || g.unread() != 2-i {
			t.Fatalf("part %d has %d bytes, leaves %d unread and ends %q", i+1, len(text), g.unread(), text[max(0, len(text)-300):])
		}
	}
	if saved := must(os.ReadFile(regexp.MustCompile(`of it in (.*) before`).FindStringSubmatch(text)[1]))(t); !strings.HasSuffix(string(saved), long) {
		t.Errorf("the file has %d bytes", len(saved))
	}
	g.fire(g.stop, g.said("Summary\n```\n"+strings.Repeat("many words\n", 4000)))
	g.showing("The rest is too long for chat")
}

func TestEndOfTurnWaitsForAReplyWhileAway(t *testing.T) {
	each(t, func(_ *testing.T, g *rig) {
		g.setAway(true)
		answer := g.start(g.stop, g.said("Fixed."))
		g.chat.Reply(g.user, g.showing("Fixed.", "Waiting for your reply until"), "Now push")
		g.want(answer(), g.carriedOn("Now push"))

		answer = g.start(g.stop, g.said("Pushed."))
		g.showing("Pushed.", "Waiting for your reply until")
		g.setAway(false)
		g.want(answer(), "{}")
	}, all...)
}

func TestReplyAfterTheDeadlineIsKeptForTheNextPrompt(t *testing.T) {
	g := begin(t, coding.Codex)
	g.setAway(true)
	g.options.Deadline = 200 * time.Millisecond
	g.want(g.fire(g.stop, g.said("")), "{}")
	g.showing("The turn has ended.", "A later one is kept")
	g.send("Late")
	g.want(g.fire(g.prompt, `"prompt":"Go on"`), informed(g.prompt, "Late"))
}

func TestMessageIsKeptWhenClaudeCodeWouldIgnoreIt(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	g.setAway(true)
	g.env["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"] = "2"
	for i, want := range []string{g.carriedOn("More"), g.carriedOn("More"), "{}"} {
		g.send("More")
		g.want(g.fire(g.stop, fmt.Sprintf(`%s,"stop_hook_active":%t`, g.said("Done."), i > 0)), want)
	}
	g.showing("takes no more replies in a row")
	g.want(g.fire(g.stop, g.said("A new turn.")), g.carriedOn("More"))
}

func TestStopHaltsTheAgentUntilTheNextPrompt(t *testing.T) {
	const why = `"` + haltText + `"`
	const stop = `{"continue":false,"stopReason":` + why
	const refusal = `"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":` + why + `}}`
	const denied = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":` + why
	const gemini = stop + `,"decision":"deny","reason":` + why + `}`
	answers := map[*coding.Agent]map[string]string{
		coding.ClaudeCode: {"PreToolUse": stop + "," + refusal, "PostToolUse": stop + "}", asks: denied + `,"interrupt":true}}}`},
		coding.Codex:      {"PreToolUse": "{" + refusal, "PostToolUse": `{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":` + why + `}}`, asks: denied + "}}}"},
		coding.Gemini:     {"BeforeTool": gemini, "AfterTool": gemini},
	}
	each(t, func(t *testing.T, g *rig) {
		g.setAway(true)
		want, first := answers[g.options.Agent], g.task()
		waiting := g.start(asks, shell)
		if want[asks] != "" {
			g.pending(1)
		}
		must(g.owner.CancelTask(t.Context(), first.ID))(t)
		if got := waiting(); want[asks] != "" {
			g.want(got, want[asks])
		}
		for event, answer := range want {
			g.want(g.fire(event, shell), answer)
		}
		g.want(g.fire(g.stop, g.said("Stopped.")), "{}")
		g.want(string(g.task().State), "cancelled")

		g.want(g.fire(g.prompt, `"prompt":"Try again"`)+g.fire(g.before, shell), "{}{}")
		waiting = g.start(g.stop, g.said("Tried."))
		g.showing("Tried.", "Waiting")
		must(g.owner.CancelTask(t.Context(), g.task().ID))(t)
		g.want(waiting(), "{}")
		if next := g.task(); next.ID == first.ID || next.State != client.TaskCancelled {
			t.Errorf("the next task is %+v", next)
		}
	}, all...)
}

func TestEndOfAConversationWithdrawsWhatItsMCPServerAsked(t *testing.T) {
	g := begin(t, coding.ClaudeCode)
	own := must(g.Agent.Create(t.Context(), client.NewRequest{Title: "Deploy?", TaskID: g.task().ID}, ""))(t)
	other := must(g.Agent.Create(t.Context(), client.NewRequest{Title: "Of no task"}, ""))(t)
	g.fire("SessionEnd", `"reason":"clear"`)
	g.want(string(g.Get(own.ID).State), "cancelled")
	g.want(string(g.Get(other.ID).State), "pending")
}
