//go:build unix

package setup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/store"
)

func TestOneCardAtATimeLeadsToReady(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	r := start(t, m)
	installed := r.install(notes, `requires: [{kind: command, name: sh}, {kind: env_var, name: MARKER}, {kind: account, name: An account}]
steps:
  - {text: First, command: echo one >>$MARKER && touch made-here}
  - {text: Second, command: test -f made-here && test -f "$SKILL_DIR/SKILL.md" && echo two >>$MARKER}
verify: {text: It works, command: echo verify >>$MARKER}`)
	for i, c := range []struct{ title, button, marks string }{
		{"prerequisite 3 of 3", confirm, ""}, {"step 1 of 2", run, ""}, {"step 2 of 2", run, "one"}, {"verification", run, "one two"},
	} {
		card := r.offered(c.button, c.title)
		r.Restart()
		r.wantMessages(i+1, "Set up notes")
		r.wantState("pending")
		r.wantMarks(c.marks)
		r.press(card, c.button, "Approved")
		r.press(card, c.button, "Nothing changed")
	}
	r.sees("✅ Ready")
	r.Restart()
	r.wantState("ready")
	r.wantMessages(1, "✅ Ready")
	r.press(installed, "Status", "Ready")
	r.wantMarks("one two verify")
	r.wantReports("files_installed", "completed")
	m.wantCalls(0)
}

func TestWithoutVerificationASkillIsOnlyInstalled(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	if card := r.install(notes, ""); !shows(card, "nothing was verified") {
		t.Errorf("the card says:\n%s", card.Text)
	}
	r.wantState("installed")
	r.wantMessages(1, "nothing was verified")

	r.install("todo", "steps: [{text: First, command: echo one >>$MARKER}]")
	r.tap(run)
	r.sees("📦 Installed", "todo", "nothing was verified")
	r.wantMessages(0, "Ready")
	r.wantReports("files_installed", "completed", "files_installed", "completed")
}

func TestAgentProposesAStepOutOfTurnButNotTheVerification(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, "steps: [{text: First, command: echo one >>$MARKER}, {text: Second}]\nverify: {text: It works}")
	first := r.offered(run, "step 1 of 2")
	_, err := r.propose("verify", 0, "true")
	r.wantRefusal(err, "invalid_state")
	if _, err = r.propose("step", 2, "true"); err == nil || !strings.Contains(err.Error(), "counting from 0") {
		t.Errorf("a step that is not there gave %v", err)
	}
	proposed, err := r.propose("step", 1, "echo two >>$MARKER")
	r.check(err)
	if again, err := r.propose("step", 1, "echo two >>$MARKER"); err != nil || again.ID != proposed.ID {
		t.Errorf("a repeat gave %s, %v", again.ID, err)
	}
	r.sees("step 1 of 2", "Withdrawn")
	r.press(first, run, "Nothing changed")
	r.tap(run, "step 2 of 2", "cli (agent)", "The agent's way.")
	r.tap(run, "step 1 of 2")
	r.sees("waiting for model", "Verification")
	_, err = r.propose("verify", 0, "echo verify >>$MARKER")
	r.check(err)
	r.tap(run, "verification")
	r.sees("✅ Ready")
	r.wantMarks("two one verify")
}

func TestChangedFileMakesTheCardStale(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	card := r.offered(run)
	skill, err := r.owner.GetSkill(t.Context(), notes, 0)
	r.check(err)
	request, err := r.owner.Get(t.Context(), r.status().RequestID)
	r.check(err)
	for _, bound := range []string{`"skill":"notes"`, `"version":1`, skill.Digest, `"phase":"step"`, `"index":0`} {
		if !strings.Contains(string(request.Tool.Input), bound) {
			t.Errorf("%s is not in %s", bound, request.Tool.Input)
		}
	}
	undo := r.tamper()
	r.press(card, run, "Stale")
	r.sees("Setup needs attention", "extra.sh was added")
	stale := r.offered("Recheck", "Stale")
	r.press(stale, "Recheck", "extra.sh was added")
	undo()
	r.press(card, run, "Nothing changed")
	r.press(stale, "Recheck", "asked again")
	r.wantMarks("")
	r.tap(run, "step 1")
	r.offered(run, "verification")
	r.wantMarks("one")
}

func TestChangedFilesNeedAttentionAndNoModel(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	r := start(t, m)
	r.install(notes, `steps: [{text: Spoil it, command: echo spoilt >"$SKILL_DIR/setup.yaml"}, {text: Second}]`)
	r.tap(run)
	first := r.tap("Try again", "Setup needs attention", "setup.yaml was changed")
	r.another(first, "Try again", "setup.yaml was changed")
	_, err := r.propose("step", 1, "true")
	r.wantRefusal(err, "invalid_state")
	r.wantState("needs_attention")
	r.wantReports("files_installed", "failed")
	m.wantCalls(0)
}

func TestFilesChangedAfterReadyNeedAttention(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, "verify: {text: It works, command: exit 0}")
	r.tap(run)
	ready := r.sees("✅ Ready")
	undo := r.tamper()
	r.wantState("needs_attention")
	r.press(ready, "Status", "needs attention")
	undo()
	r.tap("Try again", "extra.sh was added")
	r.poll("ready", func() bool { return r.status().State == "ready" })
	r.wantReports("files_installed", "completed")
}

// Publishing refuses such a plan, so only one that another release stored gets this far.
func TestUnreadablePlanNeedsAttentionAndNoModel(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	r := start(t, m)
	r.publish(notes, undeclared)
	r.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE skill_blob SET data = $1 WHERE data = $2`, []byte("stages: []"), []byte(undeclared))
	})
	r.accept(notes)
	r.sees("Setup needs attention", "setup.yaml", "stages")
	_, err := r.owner.RetrySetup(t.Context(), notes)
	r.check(err)
	r.wantState("needs_attention")
	m.wantCalls(0)
}

func TestMissingPrerequisiteIsNamed(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, "requires: [{kind: env_var, name: NOTES_HOME}, {kind: command, name: no-such-program}]\n"+declared)
	unset := r.sees("Setup needs attention", `"NOTES_HOME" is not set`)
	r.Stop()
	r.opts.StepEnviron = append(r.opts.StepEnviron, "NOTES_HOME=/srv/notes")
	r.Restart()
	r.press(unset, "Try again", "Trying again")
	r.sees("Setup needs attention", `"no-such-program" is not on the gateway's PATH`)
	r.wantMessages(0, "Set up notes")
}

func TestDeniedStepWaitsForItsPerson(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	denied := r.tap("Deny", "step 1")
	r.offered("Try again", "Step 1 of 1 was denied")
	r.Restart()
	r.wantMessages(1, "Set up notes")
	r.wantMessages(1, "needs attention")
	r.tap("Try again")
	r.press(r.another(denied, run, "step 1"), run, "Approved")
	r.tap(run, "verification")
	r.sees("✅ Ready")
	r.wantMarks("one verify")
	r.wantReports("files_installed", "failed", "completed")
}

func TestStatusLeadsToTheCurrentStepForItsPersonOnly(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	ann := r.Person("default", "ann")
	ann.Role = directory.Owner
	r.Write(func(tx *store.Tx) error { return directory.UpdatePerson(tx, ann, directory.Admin()) })
	anns := r.pair(ann)
	r.publish(notes, declared)
	// A card that is decided before its turn to be sent never is. Accepting then finds this request.
	asked, err := r.Agent.InstallSkill(t.Context(), notes, client.Install{}, "")
	r.check(err)
	emulator.WaitMessage(t, r.tg, anns.DM.Chat, func(m emulator.Message) bool { return shows(m, asked.ID) })
	installed := r.accept(notes)
	r.tap(run, "step 1")
	r.tap("Defer", "verification")
	deferred, passed := r.offered(run, "Deferred"), r.offered("Status", "Passed")
	r.catchUp()
	r.press(passed, "Status", "Verification")
	brought := r.another(deferred, run, "Deferred")

	annsCopy := emulator.WaitMessage(t, r.tg, anns.DM.Chat, func(m emulator.Message) bool { return shows(m, "Files installed") })
	if got := emulator.WaitToast(t, r.tg, r.tg.Press(anns, annsCopy, "Status")).Text; strings.Contains(got, "Verification") {
		t.Errorf("another owner was told %q", got)
	}
	_, err = r.As(ann).Decide(t.Context(), r.status().RequestID, client.NewDecision{Action: "approve"})
	r.wantRefusal(err, "not_found")

	r.Advance(72 * time.Hour)
	r.offered("Recheck", "Expired")
	r.catchUp()
	before := len(r.messages())
	r.press(installed, "Status", "Verification")
	emulator.Wait(t, r.tg, "the expired card", func() bool { return len(r.messages()) > before })
	r.press(brought, run, "Nothing changed")
	r.press(r.messages()[before], "Recheck", "asked again")
	r.tap(run, r.latest())
	r.sees("✅ Ready")
	r.wantMarks("one verify")
	for _, m := range r.tg.Messages(anns.DM.Chat) {
		if shows(m, "Set up") || shows(m, "Ready") {
			t.Errorf("another owner got:\n%s", m.Text)
		}
	}
}

// latest waits for the setup to be at a pending request, and returns its id.
func (r *rig) latest() (id string) {
	r.t.Helper()
	r.poll("a pending request", func() bool {
		id = r.status().RequestID
		request, err := r.owner.Get(r.t.Context(), id)
		return id != "" && err == nil && request.State == client.Pending
	})
	return id
}

func TestUpdateSupersedesASetupThatIsUnderWay(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	old := r.offered(run)
	r.publish(notes, declared)
	r.tap("Update")
	r.offered(run, "version 2")
	r.press(old, run, "Nothing changed")
	r.press(old, "Status", "superseded")
	if _, has := r.sees("Stale", "version 1").Button("Recheck"); has {
		t.Error("a superseded step offers Recheck")
	}
	r.wantMarks("")
	r.wantReports("files_installed", "failed")
}

func TestUpdateVoidsAQueuedReadyAndStartsAgain(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	const plan = "requires: [{kind: account, name: An account}]\nverify: {text: It works, command: echo verify >>$MARKER}"
	r.install(notes, plan)
	r.tap(confirm)
	r.offered(run)
	approve := func(id string) {
		_, err := r.owner.Decide(t.Context(), id, client.NewDecision{Action: "approve"})
		r.check(err)
	}
	emulator.WaitAcked(t, r.tg, r.tg.Block(r.user))
	approve(r.latest())
	r.poll("ready", func() bool { return r.status().State == "ready" })
	r.publish(notes, plan)
	update, err := r.owner.InstallSkill(t.Context(), notes, client.Install{}, "")
	r.check(err)
	approve(update.ID)
	r.poll("version 2", func() bool { return r.status().Version == 2 })
	if s := r.wantState("pending"); s.Steps[0].State != "current" || s.Steps[1].State != "waiting" {
		t.Errorf("the steps are %+v", s.Steps)
	}
	r.tg.Unblock(r.user)
	r.offered(confirm, "version 2")
	r.wantMessages(0, "✅ Ready")
	r.wantMessages(0, "Superseded")
	r.wantMarks("verify")
}

func TestRemovalEndsTheSetup(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	card := r.offered(run)
	_, err := r.owner.RemoveSkill(t.Context(), notes, false)
	r.check(err)
	r.press(card, run, "Nothing changed")
	r.wantState("not_installed")
	r.poll("the folder to go", func() bool {
		_, err := os.Stat(filepath.Join(r.Home, "skills", notes))
		return err != nil
	})
	r.wantMarks("")
}
