//go:build unix

package setup_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/store"
)

// gated has a step that lasts until it is released.
const gated = `steps: [{text: Wait, command: "echo one >>$MARKER; until test -f $MARKER.go; do sleep 0.02; done"}]
verify: {text: It works, command: echo verify >>$MARKER}`

func (r *rig) release() { r.check(os.WriteFile(r.marker+".go", nil, 0o600)) }

func (r *rig) sql(statement string) {
	r.t.Helper()
	r.Write(func(tx *store.Tx) error { return tx.Exec(statement) })
}

func TestFailedVerificationIsNotRetried(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, "verify: {text: It works, command: echo tried >>$MARKER; echo no luck; exit 3}")
	card := r.tap(run)
	failed := r.sees("Failed", "Exit status 3", "no luck")
	r.sees("Setup needs attention", "Verification failed with exit status 3")
	if _, has := failed.Button("Recheck"); has {
		t.Error("a failed run offers Recheck")
	}
	r.Restart()
	r.press(card, run, "Nothing changed")
	r.tap("Try again")
	r.another(card, run)
	r.press(card, run, "Nothing changed")
	r.wantMessages(0, "Ready")
	r.wantMarks("tried")
}

// Publishing refuses such a command, so only one that another release stored gets this far.
func TestStoredStepThatWouldBeMaskedIsNotOffered(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	r.offered(run, "step 1")
	r.sql(`UPDATE setup SET progress = REPLACE(progress, 'echo verify', 'mysql -phunter2')`)
	r.tap(run, "step 1")
	r.sees("Setup needs attention", "credential")
	r.wantMessages(0, "⟦masked")
}

func TestStepThatCannotStartIsBlocked(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	inTheWay := filepath.Join(r.Home, "setup")
	r.check(os.WriteFile(inTheWay, nil, 0o600))
	r.install(notes, declared)
	card := r.tap(run)
	r.sees("Not started", "It never started")
	r.sees("Setup needs attention", "could not be started")
	r.check(os.Remove(inTheWay))
	r.Restart()
	r.press(card, run, "Nothing changed")
	r.wantState("needs_attention")
	r.wantMarks("")
}

func TestNothingStartsUntilItsStartIsStored(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	r.sql(pgtest.Break("UPDATE ON run", "NEW.state = 'running'", "disk full"))
	r.tap(run)
	r.sees("Not started")
	r.wantMarks("")
}

func TestRunningStepHoldsUpOnlyItsOwnSkill(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, gated)
	r.tap(run)
	r.waitMarks("one")
	_, err := r.owner.Decide(t.Context(), r.status().RequestID, client.NewDecision{Action: "clear"})
	r.wantRefusal(err, "still_running")
	_, err = r.propose("step", 0, "true")
	r.wantRefusal(err, "unfinished")
	_, err = r.owner.RemoveSkill(t.Context(), notes, true)
	r.wantRefusal(err, "unfinished")

	r.install("todo", "verify: {text: It works, command: echo other >>$MARKER}")
	r.tap(run, "todo")
	r.sees("✅ Ready", "todo")
	r.release()
	r.offered(run, "notes", "verification")
	r.wantMarks("one other")
}

func TestClearCannotEndAStepThatIsSilentButAlive(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, gated)
	r.tap(run)
	r.waitMarks("one")
	r.offered("Stop")
	r.sql(pgtest.Break("UPDATE ON run", "NEW.state = 'running'", "deaf"))
	r.Advance(2 * time.Minute)
	r.tap("Recover", "Outcome unknown")
	r.press(r.offered("Clear"), "Clear", "still running")
	r.release()
	r.offered(run, "verification")
	r.wantMarks("one")
}

func TestBusyLockKeepsTheConsent(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	card := r.offered(run)
	name, _ := skills.NewService(nil, skills.Options{}).Lock(r.Owner.Workspace, notes)
	var release func()
	r.poll("the lock", func() bool {
		release, _ = executor.Hold(t.Context(), runs.LockPath(config.RunLocks(r.Home), name), "another")
		return release != nil
	})
	r.press(card, run, "Approved")
	r.sees("Not started yet")
	r.Restart()
	r.install("todo", "")
	r.wantMarks("")
	release()
	r.offered(run, "verification")
	r.wantMarks("one")
}

func TestStopAndShutdownFailAStep(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, gated)
	first := r.tap(run)
	r.waitMarks("one")
	r.tap("Stop")
	r.sees("🛑 Stopped", "Stopped by owner")
	r.tap("Try again")
	r.press(r.another(first, run), run, "Approved")
	r.waitMarks("one one")
	r.Restart()
	r.sees("Setup needs attention", "the gateway was shutting down")
	r.wantMarks("one one")
}

func TestUpdateWaitsForAnUnknownStepToBeCleared(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	r.tap(run)
	r.offered(run, "verification")
	// As a crash leaves it: started, and never heard of again.
	id := r.status().RequestID
	r.Write(func(tx *store.Tx) error { return r.claim(tx, id) })
	r.Advance(2 * time.Minute)
	unknown := r.offered("Recover", "Outcome unknown")
	_, err := r.owner.RetrySetup(t.Context(), notes)
	r.wantRefusal(err, "unfinished")

	r.publish(notes, declared)
	r.tap("Update")
	r.press(r.sees("Setup needs attention", "version 2", "unknown"), "Status", "unfinished")
	r.wantMessages(0, "Set up notes", "version 2")
	r.wantMessages(0, "Setup needs attention", "version 1")
	r.press(unknown, "Recover", "")
	r.tap("Clear")
	r.offered(run, "version 2", "step 1")
	r.wantMarks("one")
}

func TestOwnersClearTheUnknownStepOfAPersonWhoWasRemoved(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	ann := r.Person("default", "ann")
	ann.Role = directory.Owner
	r.Write(func(tx *store.Tx) error { return directory.UpdatePerson(tx, ann, directory.Admin()) })
	anns := r.pair(ann)
	r.install(notes, declared)
	r.offered(run)
	id := r.status().RequestID
	r.Write(func(tx *store.Tx) error { return r.claim(tx, id) })
	r.Advance(2 * time.Minute)
	r.offered("Recover", "Outcome unknown")
	r.Write(func(tx *store.Tx) error { return admin.AsAdministrator(tx, r.Owner.Workspace).RemovePerson(r.Owner) })

	r.user = anns
	r.tap("Recover", "Outcome unknown")
	r.press(r.offered("Clear"), "Clear", "Cleared")
	r.accept(notes)
	r.offered(run, "step 1")
	r.wantMarks("")
}

func TestASetupGoesOnWhenTheAgentThatProposedAStepIsRemoved(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	r.install(notes, declared)
	first := r.offered(run, "step 1")
	cli := r.Agent
	r.Agent = r.NewAgent(r.Owner, "helper")
	_, err := r.propose("step", 0, "echo other >>$MARKER")
	r.check(err)
	r.Agent = cli
	proposed := r.offered(run, "helper (agent)")
	r.catchUp()
	r.Write(func(tx *store.Tx) error {
		helper, err := directory.FindAgent(tx, r.Owner.Workspace, "helper")
		if err != nil {
			return err
		}
		team, err := admin.AsOwner(tx, r.Owner, "inbox", nil)
		if err != nil {
			return err
		}
		return team.RemoveAgent(helper)
	})
	again := emulator.WaitMessage(t, r.tg, r.user.DM.Chat, func(m emulator.Message) bool {
		_, offered := m.Button(run)
		return offered && m.ID != first.ID && m.ID != proposed.ID
	})
	r.press(again, run, "")
	r.tap(run, "verification")
	r.sees("✅ Ready")
	r.wantMarks("one verify")
}

func TestAnotherOwnerGoesOnWithTheSetupOfAPersonWhoWasRemoved(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	ann := r.Person("default", "ann")
	ann.Role = directory.Owner
	r.Write(func(tx *store.Tx) error { return admin.AsAdministrator(tx, ann.Workspace).UpdatePerson(ann) })
	anns := r.pair(ann)
	r.install(notes, declared)
	r.offered(run, "step 1")
	r.Write(func(tx *store.Tx) error { return admin.AsAdministrator(tx, r.Owner.Workspace).RemovePerson(r.Owner) })

	r.user = anns
	r.tap(run, "step 1")
	r.tap(run, "verification")
	r.poll("the setup to be ready", func() bool { return r.status().State == "ready" })
	r.wantMarks("one verify")
}

// claim approves a step and takes it in one transaction, so that the gateway's own runner never sees it.
func (r *rig) claim(tx *store.Tx, id string) error {
	err := tx.Exec(`UPDATE request SET state = 'approved', closed_at = $2 WHERE id = $1`, id, tx.Now())
	request, loadErr := consent.Load(tx, id)
	if err := cmp.Or(err, loadErr); err != nil {
		return err
	}
	agent := directory.Agent{ID: request.AgentID, Workspace: request.Workspace}
	err = runs.TakeOwn(tx, agent, id, runs.Claim{ID: "dead", About: request.Content.Runnable, Watched: true})
	return err
}
