package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/testkit/agenttest"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

var hookHold = flag.Duration("hook-hold", 0, "how long a real agent's hook is held open before its card is approved")

// hooked is a real agent whose hooks call the built gateway, and its person in Telegram.
type hooked struct {
	*agenttest.Agent
	t    *testing.T
	m    *bintest.Machine
	tg   *telegram.Server
	user emulator.User
	args []string

	server *bintest.Process
}

func newHooked(t *testing.T, host *coding.Agent) *hooked {
	t.Helper()
	t.Parallel()
	h := &hooked{t: t, m: bintest.NewMachine(t).With("GATEWAY_DELIVERY_PACE=false")}
	h.tg = h.m.WithTelegram()
	h.m.SaveRules(bintest.HookRules)
	h.server = h.m.Serve()
	h.user = bintest.PairOwner(t, h.server, h.tg)
	hooks := map[string]any{}
	for _, event := range host.Hooks.Events {
		command := fmt.Sprintf("%q hook %s --home %q --patience 1m", bintest.Binary(), host.Name, h.m.Home)
		hooks[event.Name] = []any{map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": event.Timeout / host.Hooks.TimeoutUnit}}}}
	}
	settings, file := map[string]any{}, ".codex/hooks.json"
	if host == coding.Codex {
		h.Agent, h.args = agenttest.Codex(t), []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"}
	} else {
		h.Agent, h.args, file = agenttest.Gemini(t), []string{"--approval-mode", "yolo", "-p"}, ".gemini/settings.json"
		if data, err := os.ReadFile(h.Settings); err != nil || json.Unmarshal(data, &settings) != nil {
			t.Fatalf("cannot read Gemini's settings: %v", err)
		}
	}
	settings["hooks"] = hooks
	data, _ := json.Marshal(settings)
	h.Write(file, string(data))
	return h
}

// prompt starts a conversation, and returns a function that waits for its end.
func (h *hooked) prompt(text string) (wait func()) {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(h.t.Context(), *hookHold+2*agenttest.Patience)
	cmd := h.CommandContext(ctx, append(h.args, text)...)
	var printed bintest.Output
	cmd.Stdout, cmd.Stderr = &printed, &printed
	if err := cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	var err error
	exited := make(chan struct{})
	go func() {
		err = cmd.Wait()
		close(exited)
	}()
	h.t.Cleanup(func() {
		cancel()
		if <-exited; h.t.Failed() {
			h.t.Logf("the agent printed:\n%s", &printed)
		}
	})
	h.Model.Await(text)
	return func() {
		h.t.Helper()
		if <-exited; err != nil {
			h.t.Fatalf("the agent failed: %v", err)
		}
	}
}

func (h *hooked) say(text, answer string) {
	h.t.Helper()
	h.tg.Say(h.user, h.user.DM, text)
	h.showing(answer)
}

func (h *hooked) showing(texts ...string) emulator.Message {
	h.t.Helper()
	return bintest.Showing(h.t, h.tg, h.user, texts...)
}

func (h *hooked) press(label string, texts ...string) emulator.Event {
	h.t.Helper()
	return bintest.PressOn(h.t, h.tg, h.user, label, texts...)
}

func (h *hooked) wantFile(name string, want bool) {
	h.t.Helper()
	if _, err := os.Stat(filepath.Join(h.Dir, name)); (err == nil) != want {
		h.t.Errorf("the file %s exists: %t, want %t", name, err == nil, want)
	}
}

// pauseAt holds the model's first answer to a text until resume is called.
func (h *hooked) pauseAt(text string, reply agenttest.Reply) (resume func()) {
	ctx, resume := context.WithCancel(h.t.Context())
	h.Model.Script(func(r agenttest.Request) agenttest.Reply {
		if ctx.Err() != nil || !strings.Contains(r.Latest, text) {
			return agenttest.Say(agenttest.Done)
		}
		<-ctx.Done()
		return reply
	})
	return resume
}

func TestRealCodexIsApprovedAndSteeredThroughItsHooks(t *testing.T) {
	h := newHooked(t, coding.Codex)
	h.Model.On("Tidy the build", agenttest.Shell("touch refused"), agenttest.Shell("touch allowed && echo made-$((40+2)) && exit 3"), agenttest.Say("All tidy."))
	h.Model.On("Now the changelog", agenttest.Say("The changelog is written."))
	h.say("/away", "You are away")
	wait := h.prompt("Tidy the build")

	h.press("Deny", "Run touch refused?")
	h.Model.Await("Your user denied this")
	h.press("Approve", "Run touch allowed", "The task needs it.")
	h.showing("Run touch allowed", "made-42", "Exit status 3")
	h.wantFile("refused", false)
	h.wantFile("allowed", true)

	last := h.showing("All tidy.", "Waiting for your reply until")
	before := len(h.Model.Requests())
	h.tg.Reply(h.user, last, "Now the changelog")
	h.showing("The changelog is written.", "Waiting for your reply until")
	if next := h.Model.Requests()[before]; !strings.Contains(next.Latest, "Now the changelog") {
		t.Errorf("the next request to the model ended with %q", next.Latest)
	}
	h.say("/back", "You are back")
	wait()
}

func TestRealCodexWaitsForALateApproval(t *testing.T) {
	h := newHooked(t, coding.Codex)
	h.Model.On("Take your time", agenttest.Shell("touch late"), agenttest.Say("Made it."))
	h.say("/away", "You are away")
	wait := h.prompt("Take your time")
	card := h.showing("Run touch late?")
	time.Sleep(*hookHold)
	h.wantFile("late", false)
	if open := bintest.RunJSON[client.Page[client.Request]](h.m, "pending").Items; len(open) != 1 {
		t.Fatalf("after %s the pending requests are %+v", *hookHold, open)
	}
	h.tg.Press(h.user, card, "Approve")
	h.showing("Made it.", "Waiting for your reply")
	h.wantFile("late", true)
	h.say("/back", "You are back")
	wait()
}

func TestRealCodexPatchesUnderAGrantOnlyInItsFolder(t *testing.T) {
	h := newHooked(t, coding.Codex)
	elsewhere := t.TempDir()
	add := func(dir, name string) agenttest.Reply {
		return agenttest.Tool("exec_command", fmt.Sprintf(`{"workdir":%q,"cmd":%q}`, dir,
			"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: "+name+"\n+hello\n*** End Patch\nEOF"))
	}
	h.Model.On("Add the notes", add(h.Dir, "first.txt"), add(h.Dir, "second.txt"), add(elsewhere, "third.txt"), agenttest.Say("Added."))
	h.say("/away", "You are away")
	wait := h.prompt("Add the notes")
	h.press("Allow for this task", "Change first.txt?", "+hello")
	h.press("Deny", "Change third.txt?", elsewhere)
	h.showing("Added.", "Waiting for your reply")
	h.wantFile("second.txt", true)
	if files, _ := os.ReadDir(elsewhere); len(files) > 0 {
		t.Errorf("the other folder has %v", files)
	}
	h.say("/back", "You are back")
	wait()
}

func TestRealCodexRunsUnderAGrantOnlyInItsFolder(t *testing.T) {
	h := newHooked(t, coding.Codex)
	elsewhere := t.TempDir()
	touch := func(workdir string) agenttest.Reply {
		return agenttest.Tool("exec_command", fmt.Sprintf(`{"workdir":%q,"cmd":"touch made","justification":"Needed.","sandbox_permissions":"require_escalated"}`, workdir))
	}
	relative, err := filepath.Rel(h.Dir, elsewhere)
	if err != nil {
		t.Fatal(err)
	}
	h.Model.On("Make the file", touch(h.Dir), touch("."), touch(relative), agenttest.Say("Made."))
	h.say("/away", "You are away")
	wait := h.prompt("Make the file")
	h.press("Allow for this task", "Run touch made?")
	h.press("Deny", "Run touch made?", filepath.Base(elsewhere)+" · ")
	h.showing("Made.", "Waiting for your reply")
	h.wantFile("made", true)
	h.wantFile(filepath.Join(relative, "made"), false)
	h.say("/back", "You are back")
	wait()
}

func TestRealCodexAtTheDeskIsLeftToItsOwnPrompt(t *testing.T) {
	h := newHooked(t, coding.Codex)
	h.Model.On("Work at the desk", agenttest.Shell("touch unasked"))
	h.prompt("Work at the desk")()
	h.wantFile("unasked", false) // codex exec has no prompt, and so refuses
	for _, m := range h.tg.Messages(h.user.DM.Chat) {
		if strings.Contains(m.Text, "touch unasked") {
			t.Errorf("the chat got %q", m.Text)
		}
	}
}

func TestRealAgentsReadAMessageInMidTurn(t *testing.T) {
	t.Parallel()
	for host, call := range map[*coding.Agent]agenttest.Reply{
		coding.Codex:  agenttest.Tool("exec_command", `{"cmd":"true"}`),
		coding.Gemini: agenttest.Shell("true"),
	} {
		t.Run(host.Name, func(t *testing.T) {
			h := newHooked(t, host)
			resume := h.pauseAt("Port the parser", call)
			h.Model.On("Keep the old name", agenttest.Say("Ported, under its old name."))
			h.Model.On("And the lexer", call, agenttest.Say("The lexer too."))
			h.say("/away", "You are away")
			wait := h.prompt("Port the parser")
			emulator.WaitAcked(t, h.tg, h.tg.Reply(h.user, h.showing("Port the parser"), "Keep the old name"))
			resume()
			h.tg.Reply(h.user, h.showing("Ported, under its old name.", "Waiting for your reply"), "And the lexer")
			if last := h.showing("The lexer too.", "Waiting for your reply"); strings.Contains(last.Text, "Ported") {
				t.Errorf("the second answer repeats the first: %q", last.Text)
			}
			if requests := h.Model.Requests(); len(requests) != 4 || !strings.Contains(requests[1].Latest, "Keep the old name") {
				t.Errorf("the message did not come with the tool's result, in the second of %d requests", len(requests))
			}
			h.say("/back", "You are back")
			wait()
		})
	}
}

func TestRealAgentsRunNothingAfterStop(t *testing.T) {
	t.Parallel()
	for _, host := range []*coding.Agent{coding.Codex, coding.Gemini} {
		t.Run(host.Name, func(t *testing.T) {
			h := newHooked(t, host)
			resume := h.pauseAt("Clean the disk", agenttest.Shell("touch stopped"))
			wait := h.prompt("Clean the disk")
			emulator.WaitAcked(t, h.tg, h.press("Stop", "Clean the disk"))
			resume()
			wait()
			h.wantFile("stopped", false)
			if host == coding.Codex {
				h.Model.Await("Your user pressed Stop")
			} else if n := len(h.Model.Requests()); n != 1 {
				t.Errorf("the model was called %d times, want once", n)
			}
		})
	}
}

// unasked is a command that the agent's own settings let it run with no prompt.
func (h *hooked) unasked(host *coding.Agent, script string) agenttest.Reply {
	if host == coding.Gemini {
		return agenttest.Shell(script) // in yolo mode
	}
	if !slices.Contains(h.args, "--sandbox") {
		h.args = append(h.args, "--sandbox", "danger-full-access")
	}
	return agenttest.Tool("exec_command", fmt.Sprintf(`{"cmd":%q}`, script))
}

func TestRealAgentsObeyRulesWhateverTheirOwnSettingsAllow(t *testing.T) {
	t.Parallel()
	for _, host := range []*coding.Agent{coding.Codex, coding.Gemini} {
		t.Run(host.Name, func(t *testing.T) {
			h := newHooked(t, host)
			run := func(script string) agenttest.Reply { return h.unasked(host, script) }
			h.Model.On("Make the files",
				run("touch free"), run("touch forbidden"), run("touch admin; gateway login"),
				run("touch routed-no"), run("touch routed-yes"), agenttest.Say("Made."))
			wait := h.prompt("Make the files")
			h.Model.Await("It is not yours")
			h.Model.Await("administrator")
			h.press("Deny", "Run touch routed-no?")
			h.press("Approve", "Run touch routed-yes?")
			wait()

			h.server.Kill()
			h.Model.On("Make some more",
				run("touch forbidden"), run("touch routed-down"), run("touch free-down"), agenttest.Say("Made."))
			h.prompt("Make some more")()
			for _, name := range []string{"free", "routed-yes", "free-down"} {
				h.wantFile(name, true)
			}
			for _, name := range []string{"forbidden", "admin", "routed-no", "routed-down"} {
				h.wantFile(name, false)
			}
		})
	}
}

func TestRealCodexGetsOneCardForARoutedCallThatItAsksAbout(t *testing.T) {
	h := newHooked(t, coding.Codex)
	elsewhere := t.TempDir()
	h.Model.On("Make the file", agenttest.Tool("exec_command", fmt.Sprintf(
		`{"workdir":%q,"cmd":"touch routed","justification":"Needed.","sandbox_permissions":"require_escalated"}`,
		elsewhere)))
	wait := h.prompt("Make the file")
	h.press("Approve", "Run touch routed?", elsewhere)
	wait() // a second card would hold it up
	if _, err := os.Stat(filepath.Join(elsewhere, "routed")); err != nil {
		t.Error(err)
	}
}

func TestRealCodexObeysRulesUnderABridge(t *testing.T) {
	h := newHooked(t, coding.Codex)
	h.Env = append(h.Env, "GATEWAY_BRIDGED=run-1")
	h.Model.On("Make the files",
		h.unasked(coding.Codex, "touch forbidden"), h.unasked(coding.Codex, "touch free"),
		h.unasked(coding.Codex, "touch routed-no"), h.unasked(coding.Codex, "touch routed-yes"), agenttest.Say("Made."))
	wait := h.prompt("Make the files")
	h.press("Deny", "Run touch routed-no?")
	h.press("Approve", "Run touch routed-yes?")
	wait()
	for name, want := range map[string]bool{"forbidden": false, "free": true, "routed-no": false, "routed-yes": true} {
		h.wantFile(name, want)
	}
}
