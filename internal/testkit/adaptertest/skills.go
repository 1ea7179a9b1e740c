package adaptertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

const notesPlan = `requires: [{kind: account, name: An account with the notes service}]
steps:
  - {text: Make the cache, command: echo cache >>marker}
  - {text: Build the index}
  - {text: Warm it up}
verify: {text: It answers, command: echo verify >>marker}
`

func (r *rig) publishNotes(advice string) {
	r.t.Helper()
	guide := "---\nname: notes\ndescription: Keeps notes.\n---\n" + advice + "\n"
	_, err := r.As(r.Owner).PublishSkill(r.t.Context(), client.NewSkill{Files: []client.NewSkillFile{
		{Path: "SKILL.md", SkillContent: client.ContentOf([]byte(guide))},
		{Path: "setup.yaml", SkillContent: client.ContentOf([]byte(notesPlan))},
	}}, "")
	r.check(err)
}

// offered waits for a message with the button and all of the texts.
func (p person) offered(label string, texts ...string) emulator.Message {
	p.r.t.Helper()
	return p.waitFor(func(m emulator.Message) bool {
		_, has := m.Button(label)
		return has && shows(m, texts)
	})
}

func skillIsInstalledSetUpAndUpdated(t *testing.T, s Setup) {
	const run, typed = "Run this step", `true && echo "a<b" >>marker`
	r, owner := startPaired(t, s)
	r.publishNotes("Be brief.")
	install, err := r.Agent.InstallSkill(t.Context(), "notes", client.Install{}, "")
	r.check(err)
	owner.tap(owner.offered("Install", "SKILL.md", "setup.yaml"), "Install")
	installed := owner.card(install.ID, "Files installed")
	r.wantButtons(installed, "Status")
	owner.tap(owner.offered("Confirm prerequisite", "An account with the notes service"), "Confirm prerequisite")

	first := owner.offered(run, "step 1 of 3", "echo cache >>marker")
	r.wantButtons(first, run, "Deny", "Defer", "Add a note", "Status")
	r.wantText(owner.tap(installed, "Status").Text, "Step 1 of 3")
	owner.tap(owner.waitFor(func(m emulator.Message) bool {
		return m.ID != first.ID && shows(m, []string{"step 1 of 3"})
	}), run)

	// With no model the person gives the commands: one as a reply, and one when prompted.
	waiting := owner.offered("Give a command", "waiting for model", "Build the index")
	r.chat.Reply(owner.user, waiting, typed)
	owner.tap(owner.offered(run, "step 2 of 3", typed, "owner (person)"), run)
	waiting = owner.offered("Give a command", "waiting for model", "Warm it up")
	owner.fillIn(owner.startText(waiting, "Give a command"), "echo warm >>marker")
	owner.tap(owner.offered(run, "step 3 of 3", "echo warm >>marker"), run)
	owner.tap(owner.offered(run, "verification"), run)
	owner.sees("Ready", "notes, version 1")
	marker, err := os.ReadFile(filepath.Join(r.Home, "setup", r.Owner.Workspace, "notes", "marker"))
	if string(marker) != "cache\na<b\nwarm\nverify\n" {
		t.Errorf("the marker is %q (%v)", marker, err)
	}

	r.wantText(owner.command("mute").Text, "will not be offered")
	r.publishNotes("Be thorough.")
	r.publishNotes("Be kind.")
	r.chat.Command(owner.user, owner.at, "unmute")
	owner.tap(owner.offered("Update", "version 1 to 3", "-Be brief.", "+Be kind."), "Update")
	owner.sees("Files updated")
	owner.offered("Confirm prerequisite", "notes, version 3")
	r.wantText(owner.tap(installed, "Status").Text, "superseded")
	for _, m := range owner.messages() {
		if shows(m, []string{"version 1 to 2"}) {
			t.Errorf("a version was offered to a muted person:\n%s", m.Text)
		}
	}
}
