package inbox_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

const (
	notesPage  = "/skills/notes"
	notesGuide = "---\nname: notes\ndescription: Writes <b>release</b> notes from merged changes.\n---\nList each change.\n"
	notesPlan  = `requires:
  - {kind: account, name: A login at the issue tracker}
steps:
  - text: Make the <i>index</i>
verify: {text: Check that the index is there, command: test -f index}
`
)

// publish takes paths and contents in turn. The owner writes, unless there is a task of the agent's.
func publish(g *gatewaytest.Gateway, task, guide string, more ...string) {
	files := []skillfile.File{{Path: skillfile.Guide, Data: []byte(guide)}}
	for i := 0; i < len(more); i += 2 {
		files = append(files, skillfile.File{Path: more[i], Data: []byte(more[i+1])})
	}
	g.Write(func(tx *store.Tx) error {
		w := skills.Writing{Who: directory.Caller{Person: &g.Owner}}
		if task != "" {
			agentID, _, err := store.One(tx, store.Value[string], `SELECT agent_id FROM task WHERE id = $1`, task)
			if err != nil {
				return err
			}
			w = skills.Writing{Who: directory.Caller{Agent: &directory.Agent{ID: agentID, Workspace: g.Owner.Workspace, Name: "cli"}}, TaskID: task}
		}
		_, _, err := skills.Write(tx, must(skills.NewPackage(files)), w)
		return err
	})
}

// await reads a page until it has the text.
func (v *visitor) await(path, text string) reply {
	v.t.Helper()
	for giveUp := time.After(patience); ; {
		page := v.get(path)
		if strings.Contains(page.text(), text) {
			return page
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-giveUp:
			v.t.Fatalf("gave up on %q in:\n%s", text, page.text())
		}
	}
}

// install asks for the skill, approves, and returns the request's page.
func (v *visitor) install(label string) string {
	v.t.Helper()
	request := v.find(v.post(notesPage+"/install", nil), `href="(/requests/\w+)"`)
	v.tap(notesPage, label)
	v.await(request, "The files were put in place")
	return request
}

func editLocally(t *testing.T, g *gatewaytest.Gateway) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(g.Home, "skills", "notes", skillfile.Guide), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTheLibraryShowsFilesVersionsAndDiffsAsText(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	v.get("/skills").shows(t, 200, "No skills yet", "gateway skills publish")
	const script, image = "<script>alert(1)</script>\n", "\x89PNG\x00\xff"
	publish(g, "", notesGuide, "a b/#1 50%.html", script, "logo.png", image)
	task, taskPage := startTask(t, g, "Improve", "")
	publish(g, task, notesGuide+"<u>Thank</u> the authors.\n", "a b/#1 50%.html", script)
	publish(g, "", notesGuide+"Be brief.\n", "long.txt", strings.Repeat("a line\n", 80_000))

	v.get("/skills").shows(t, 200, "notes", "Not installed", "Writes <b>release</b>", "Version 3").lacks(t, "<b>")
	page := v.get(notesPage).shows(t, 200, "Install", "SKILL.md", "Version 3", "owner (person)", "Version 2", "cli (agent) in its task", "Version 1")
	v.find(page, `href="(`+taskPage+`)"`)
	v.get(notesPage+"/versions/2").shows(t, 200, "Changes from version 1", "SKILL.md", "<u>Thank</u>", "logo.png", "not text").lacks(t, "<u>")
	v.get(notesPage+"/versions/3?from=1").shows(t, 200, "Changes from version 1", "Be brief.", "long.txt", "too long").lacks(t, "Thank")
	v.get(notesPage+"/versions/3/files/long.txt").shows(t, 200, "too long to show")

	first := v.get(notesPage + "/versions/1")
	v.get(v.find(first, `href="([^"]+\.html)"`)).shows(t, 200, "a b/#1 50%.html", script).lacks(t, "<script>alert")
	binary := v.get(v.find(first, `href="([^"]+\.png)"`)).shows(t, 200, "not text")
	if got := v.get(v.find(binary, `id="download" href="([^"]+)"`)); got.body != image || !strings.HasPrefix(got.header.Get("Content-Disposition"), "attachment") {
		t.Errorf("downloaded %q with %v", got.body, got.header)
	}
	for _, path := range []string{"x", "/versions/0", "/versions/4", "/versions/x", "/versions/2?from=9", "/versions/2/files/logo.png"} {
		v.get(notesPage+path).shows(t, 404)
	}
	other := signIn(t, g, g.Person("elsewhere", "other"))
	other.get("/skills").shows(t, 200, "No skills yet")
	for _, path := range []string{"", "/versions/1", "/versions/1/files/SKILL.md", "/versions/1/download/SKILL.md"} {
		other.get(notesPage+path).shows(t, 404)
		stranger(t, g).get(notesPage+path).shows(t, 401)
	}
}

func TestASetupReachesReadyWithNoChatAppAndNoScript(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, member := signIn(t, g, g.Owner), signIn(t, g, g.Person("default", "member"))
	publish(g, "", notesGuide, skillfile.Setup, notesPlan)
	installed := v.install("Install")
	status := v.find(v.get(installed).shows(t, 200, "Files installed", "Nothing has been run", "Approval used"), `href="([^"]+)">Status<`)
	v.get(v.find(v.get(installed), `href="([^"]+/proof)"`)).shows(t, 200)
	v.await(status, "Confirm prerequisite").shows(t, 200, "Setting up", "0 of 3 passed", "Prerequisite 1 of 1 Now").lacks(t, "superseded")
	member.get(status).shows(t, 200, "Setting up").lacks(t, "Confirm prerequisite")
	v.tap(notesPage, "Confirm prerequisite")

	open := v.await("/", "Setup waiting for model").shows(t, 200, "(1) Inbox", "Make the <i>index</i>", "Give a command", "Status")
	open.lacks(t, "Nothing needs your decision")
	id := v.find(open, `id="(stp_\w+)"`)
	member.get("/?waiting="+id).lacks(t, id)
	member.press("command", id).shows(t, 404)
	give := func(command string) reply {
		data := v.find(v.tap("/", "Give a command"), `type="hidden" name="button" value="([^"]+)"`)
		return v.post("/reply", url.Values{"button": {data}, "text": {command}, "back": {notesPage}})
	}
	give("one\ntwo").shows(t, 200, "was not used", "one\ntwo")
	give("exit 3").shows(t, 200, "exit 3", "Run this step")
	v.tap(notesPage, "Run this step")
	v.await("/", "Setup needs attention").shows(t, 200, "exit status 3", "Try again")
	v.get(notesPage).shows(t, 200, "Needs attention", "Try again", "Failed", "exit 3", "Step 1 of 1 Held up")
	v.tap("/", "Try again")
	v.await("/", "Setup waiting for model")
	give("touch index")
	v.tap(notesPage, "Run this step")
	last := v.find(v.await(notesPage, "test -f index"), `id="(req_\w+)"`)
	v.tap(notesPage, "Run this step")
	v.await(notesPage, "3 of 3 passed").shows(t, 200, "Ready")
	v.get("/?waiting="+last).shows(t, 200, "Ready", "Its verification passed")
	v.get("/").shows(t, 200, "Nothing needs your decision").lacks(t, id)

	publish(g, "", notesGuide+"Be brief.\n", skillfile.Setup, notesPlan)
	v.await(notesPage, "Update a skill?").shows(t, 200, "version 2 is available", "Be brief.").lacks(t, `id="install"`)
	v.tap(notesPage, "Update")
	v.await(status, "0 of 3 passed").shows(t, 200, "version 1, and is superseded", "Setting up")
}

func TestADismissedSetupWaitsOnItsSkillsPageUntilThereIsNews(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	publish(g, "", notesGuide, skillfile.Setup, "steps: [{text: Make the index, command: exit 3}]")
	v.install("Install")
	fail := func() {
		v.await(notesPage, "Run this step")
		v.tap(notesPage, "Run this step")
		v.await("/", "Setup needs attention").shows(t, 200, "(1) Inbox", "Give a command").lacks(t, "reply with a command")
	}
	fail()
	v.tap("/", "Dismiss").shows(t, 200, "Dismissed", "Nothing needs your decision").lacks(t, "(1) Inbox")
	v.get(notesPage).shows(t, 200, "Setup needs attention").lacks(t, ":dismiss:")
	v.tap(notesPage, "Try again")
	fail()
}

func TestOnlyOwnersInstallChooseTheModeAndRemove(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, member := signIn(t, g, g.Owner), signIn(t, g, g.Person("default", "member"))
	publish(g, "", notesGuide)
	member.post(notesPage+"/install", nil).shows(t, 200, "The owners have been asked").lacks(t, "Install a skill?")
	v.get("/").shows(t, 200, "Install a skill?", "member", "SKILL.md", "Go to the skill")
	v.tap("/", "Install")
	v.await(notesPage, "nothing was verified")

	member.get(notesPage).shows(t, 200, "Installed").lacks(t, "Remove")
	member.post(notesPage+"/mode", url.Values{"mode": {"auto"}}).shows(t, http.StatusForbidden)
	member.post(notesPage+"/remove", nil).shows(t, http.StatusForbidden)
	v.post(notesPage+"/mode", url.Values{"mode": {"never"}}).shows(t, http.StatusUnprocessableEntity, "ask, auto or manual")
	if mode := v.find(v.post(notesPage+"/mode", url.Values{"mode": {"manual"}}), `value="(\w+)" aria-pressed="true"`); mode != "manual" {
		t.Errorf("the mode is %s", mode)
	}

	publish(g, "", notesGuide+"Be brief.\n")
	v.get(notesPage).shows(t, 200, "Update", "See the changes")
	request := v.find(v.post(notesPage+"/install", nil), `href="(/requests/\w+)"`)
	editLocally(t, g)
	v.tap(notesPage, "Update")
	v.find(v.get(request).shows(t, 200, "Timeline", "Went stale", "Local edits would be lost"), `class="card (stale)"`)
	v.post(notesPage+"/remove", nil).shows(t, 200, "has local edits", "Needs attention", "Force the removal")
	v.post(notesPage+"/remove", url.Values{"force": {"true"}}).shows(t, 200, "Removed", "Not installed")
}

func TestStatusLeadsToADeferredOrExpiredStep(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	publish(g, "", notesGuide, skillfile.Setup, notesPlan)
	status := v.find(v.get(v.install("Install")), `href="([^"]+)">Status<`)
	v.await(status, "Confirm prerequisite")
	v.tap(notesPage, "Defer")
	v.get(status).shows(t, 200, "Deferred", "A login at the issue tracker", "Confirm prerequisite")
	g.Advance(10 * 24 * time.Hour)
	v.await(status, "Recheck").shows(t, 200, "Expired")
	v.tap(notesPage, "Recheck").shows(t, 200, "Confirm prerequisite")
}

func TestAnInstallationThatFailsIsNotGreen(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	publish(g, "", notesGuide)
	request := v.find(v.post(notesPage+"/install", nil), `href="(/requests/\w+)"`)
	// A link to nowhere looks empty, and cannot hold a folder.
	if err := os.Symlink(filepath.Join(g.Home, "gone", "away"), filepath.Join(g.Home, "skills")); err != nil {
		t.Fatal(err)
	}
	v.tap(notesPage, "Install")
	v.find(v.await(request, "Not installed").shows(t, 200, "Timeline", "ran into trouble"), `class="card (failed)"`)
}

func setUpLive(t *testing.T, g *gatewaytest.Gateway, b tab) {
	wide := strings.Repeat("W", 90)
	b.do(chromedp.Navigate(g.URL + "/skills"))
	b.untilText("#items", "No skills yet")
	task, _ := startTask(t, g, "Improve", "")
	publish(g, task, notesGuide, skillfile.Setup, notesPlan, wide+".md", wide)
	b.do(chromedp.EmulateViewport(1000, 1600))
	b.untilText("#items", "Not installed")
	b.click("#skill-notes")
	b.click("#install")
	next := func(text string) {
		t.Helper()
		b.aim(".brand") // a resting mouse holds new cards back
		b.untilText(".card:not([data-leaving])", text)
	}
	b.untilText(".card", "Install a skill?")
	b.click(".card .positive")
	next("Confirm prerequisite")
	b.click(".card .positive")
	next("Setup waiting for model")
	b.click(`button[value^="1:command:"]`)
	b.until(`document.activeElement.matches("textarea")`)
	b.do(chromedp.KeyEvent("touch index\t\r"))
	next("touch index")
	b.click(".card .positive")
	next("test -f index")
	b.click(".card .positive")
	b.untilText("#about", "Ready")
	b.untilText("#progress", "3 of 3 passed")

	publish(g, "", notesGuide+wide+wide+"\n", skillfile.Setup, notesPlan)
	b.untilText("#about", "version 2 is available")
	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	for _, path := range []string{"/skills", notesPage, notesPage + "/versions/2", notesPage + "/versions/1/files/" + wide + ".md"} {
		b.fits(g, path)
	}
	b.click("#more")
	b.until(`document.querySelector("#others:popover-open")`)
	b.click(`#others [href="/grants"]`)
	b.untilText("#items", "No grants")
}
