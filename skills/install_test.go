package skills_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/pgtest"
)

func TestInstallShowsTheFilesAndUpdateTheDiff(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the model was called") }))
	t.Cleanup(model.Close)
	g := startPaired(t, func(o *server.Options) { o.Config.ModelURL, o.Config.ModelName = model.URL, "scripted" })
	ran := filepath.Join(t.TempDir(), "ran")
	files := tree{
		"SKILL.md": "\uFEFF---\r\nname: notes\r\ndescription: Keeps notes\r\nx-team: [docs]\r\n---\r\n", "a.txt": "one\n", "empty": "",
		"scripts/run.sh": "#!/bin/sh\ntouch " + ran, "assets/a.png": "\x89PNG\x00\xff", "setup.yaml": "steps: [{text: Run it, command: touch " + ran + "}]",
	}
	g.publish(files)
	g.askInstall()
	shown := g.showing("Install the skill", "Keeps notes", "assets/a.png", "scripts/run.sh (", "executable")
	g.wantNoFolder()
	g.chat.Press(g.user, shown, "Install")
	g.showing("Files installed")
	g.wantOnDisk(files)

	delete(files, "empty")
	files["a.txt"], files["assets/a.png"] = "two\n", "\x00"
	g.publish(files)
	g.chat.Press(g.user, g.showing("Update the skill", "-one", "+two", "empty (removed)", "not text"), "Update")
	g.showing("Files updated")
	g.wantOnDisk(files)
	if _, err := os.Stat(ran); err == nil {
		t.Error("something was run")
	}
}

func TestAnUpdateTooLongForACardStillArrives(t *testing.T) {
	g := startPaired(t)
	g.install(saying("one"))
	files := saying(strings.Repeat("a new line\n", 20_000))
	for len(files) < 200 {
		files[fmt.Sprint("docs/", len(files))] = "new\n"
	}
	g.publish(files)
	g.chat.Press(g.user, g.showing("Update the skill"), "Update")
	g.showing("Files updated")
	g.wantOnDisk(files)
}

func TestApprovalInstallsTheVersionThatWasShown(t *testing.T) {
	g := start(t)
	g.publish(saying("one"))
	r := g.askInstall()
	if again := g.askInstall(); again.ID != r.ID {
		t.Error("asking twice made two requests")
	}
	g.publish(saying("two"))
	g.approve(r.ID)
	g.offered("from version 1 to 2")
	g.wantOnDisk(saying("one"))
}

func TestSetupGoesOnceAndOnlyToTheOwnerWhoInstalled(t *testing.T) {
	g := startPaired(t)
	second, member := g.Person("default", "second"), g.As(g.Person("default", "member"))
	g.exec(`UPDATE person SET role = '` + string(directory.Owner) + `' WHERE name = 'second'`)
	user := g.pair(second)
	g.publish(tree{"SKILL.md": guide, "setup.yaml": "requires: [{kind: account, name: A wiki account}]"})
	r := must(member.InstallSkill(g.ctx, name, client.Install{}, ""))(t)
	refused(member.Decide(g.ctx, r.ID, client.NewDecision{Action: client.Approve}))(t, 404, "not_found")
	theirs, ours := g.shownTo(user, "Install the skill", "member"), g.showing("Install the skill")
	for range 3 {
		emulator.WaitToast(t, g.chat, g.chat.Press(user, theirs, "Install"))
		emulator.WaitToast(t, g.chat, g.chat.Press(g.user, ours, "Install"))
	}
	g.shownTo(user, "A wiki account")
	g.Restart()
	g.settle()
	if n := g.count(`SELECT COUNT(*) FROM setup WHERE name = 'notes'`); n != 1 || g.installations()[0].Person != "second" {
		t.Errorf("%d setups for %+v", n, g.installations())
	}
	if first, other := g.pending(), must(g.As(second).List(g.ctx, client.Pending, ""))(t).Items; len(first) != 0 || len(other) != 1 {
		t.Errorf("one owner is asked %+v, and the installer %+v", first, other)
	}
	refused(member.RemoveSkill(g.ctx, name, true))(t, 403, "forbidden")
}

// An approval is stored, the files are written aside and swapped in, and then that is recorded.
func TestAnInstallIsFinishedAfterACrashAtAnyPoint(t *testing.T) {
	t.Parallel()
	old, wanted := tree{"SKILL.md": guide, "gone.txt": "x"}, saying("two")
	for state, disk := range map[string]struct{ had, folder, aside tree }{
		"first, half written":  {nil, nil, tree{"SKILL.md": "--"}},
		"first, in place":      {nil, wanted, nil},
		"update, not begun":    {old, old, nil},
		"update, half written": {old, old, tree{"SKILL.md": "--"}},
		"update, between":      {old, nil, wanted},
		"update, swapped":      {old, wanted, old},
	} {
		t.Run(state, func(t *testing.T) {
			g, installs := start(t), 1
			if disk.had != nil {
				g.install(disk.had)
				g.setMode("manual")
				installs++
			}
			v := g.publish(wanted)
			// This keeps the database as a crash leaves it: approved, and nothing recorded.
			g.exec(pgtest.Break("INSERT ON installation", "TRUE", "power cut"))
			g.approve(g.askInstall().ID)
			g.until("the failure", func() bool { return strings.Contains(g.Log(), "power cut") })
			g.Stop()
			scratch := filepath.Join(g.Home, "skills", ".scratch")
			g.check(os.RemoveAll(g.folder()))
			g.write(g.folder(), disk.folder)
			g.write(filepath.Join(scratch, "1", "skill"), disk.aside)
			g.Restart()
			g.exec(pgtest.Mend())
			g.DB().NotifyAll()
			g.untilInstalled(v.Version)
			g.wantOnDisk(wanted)
			if n := len(g.events("install.files_installed")); n != installs || g.count(`SELECT COUNT(*) FROM setup`) != installs {
				t.Errorf("%d reports, or as many setups, for %d installs", n, installs)
			}
			if _, err := os.Stat(scratch); err == nil {
				t.Error("half-written files were left")
			}
		})
	}
}

func TestFilesThatCannotBeWrittenAreReportedAndCanBeAskedForAgain(t *testing.T) {
	g := startPaired(t)
	g.install(saying("one"))
	scratch := filepath.Join(g.Home, "skills", ".scratch")
	g.check(os.WriteFile(scratch, nil, 0o600))
	g.publish(saying("two"))
	g.showing("to 2") // a card that is settled before it has gone out is never sent
	g.approve(g.offered("to 2").ID)
	g.showing("Not updated", "could not be written")
	g.wantOnDisk(saying("one"))
	g.check(os.Remove(scratch))
	g.install(saying("two"))
	g.wantOnDisk(saying("two"))
}

func TestLocalEditsAreNeverOverwritten(t *testing.T) {
	t.Parallel()
	for cause, path := range map[string]string{
		"a.txt was changed": "a.txt", "b.txt was added": "b.txt", ".git was added": ".git/HEAD", "lib/.git was added": "lib/.git/HEAD",
	} {
		t.Run(cause, func(t *testing.T) {
			g := startPaired(t)
			g.install(saying("one"))
			g.publish(saying("two"))
			offer := g.offered("to 2")
			g.showing("to 2")
			g.write(g.folder(), tree{path: "mine"})
			refused(g.owner.Decide(g.ctx, offer.ID, client.NewDecision{Action: client.Approve}))(t, 409, "content_changed", "stale", cause)
			g.showing("from version 1 to 2", cause)
			refused(g.Agent.InstallSkill(g.ctx, name, client.Install{}, ""))(t, 409, "local_edits", cause)
			refused(g.owner.RemoveSkill(g.ctx, name, false))(t, 409, "local_edits", cause)
			g.setMode("auto")
			g.publish(saying("three"))
			g.showing("Not updated", cause)
			if data := must(os.ReadFile(g.folder(path)))(t); string(data) != "mine" || g.installations()[0].Version != 1 {
				t.Errorf("the file says %q", data)
			}
			must(g.owner.RemoveSkill(g.ctx, name, true))(t)
			g.Restart()
			g.settle()
			g.wantNoFolder()
			g.wantNewest(3, "three")
		})
	}
}

func TestAnInstallationIsListedUntilItsFilesAreGone(t *testing.T) {
	g := start(t)
	g.install(saying("one"))
	// A file in the scratch folder's place holds the removal up, until a start clears it.
	g.write(filepath.Dir(g.folder()), tree{".scratch": ""})
	must(g.owner.RemoveSkill(g.ctx, name, false))(t)
	if listed := g.installations(); len(listed) != 1 || !listed[0].Removing {
		t.Errorf("with its files still there, it is listed as %+v", listed)
	}
	g.Restart()
	g.until("the removal", func() bool { return len(g.installations()) == 0 })
	g.wantNoFolder()
}

func TestAFolderThatIsAlreadyThereIsKept(t *testing.T) {
	g := start(t)
	g.write(g.folder(), saying("mine"))
	g.publish(saying("one"))
	refused(g.Agent.InstallSkill(g.ctx, name, client.Install{}, ""))(t, 409, "local_edits")
	g.install(saying("mine"))
	g.wantOnDisk(saying("mine"))
}
