package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const teamRules = `[groups]
release = ["ann", "bob"]

[[rules]]
name = "no force"
command = "git push --force"
action = "deny"
reason = "Open a pull request."

[[rules]]
name = "reading"
command = "git status *"
action = "allow"

[[rules]]
name = "production"
labels = { env = "production" }
to = "group:release"
quorum = 2
self_approval = false
escalate_after = "1s"
escalate_to = "cat"
`

func (m *machine) saveInHome(name, text string) string {
	m.t.Helper()
	path := filepath.Join(m.home, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		m.t.Fatal(err)
	}
	return path
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestRulesCheckExplainsASampleAndReportsUnknownNames(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("person", "add", "ann", "--alias", "@Ann-GH,ann@example.com", "--quiet-hours", "10pm-7am")
	m.run("person", "add", "bob")
	m.start("person", "set", "bob", "--alias", "ann-gh").wantExit(2).stderr.await(t, "already")
	m.run("person", "set", "ann", "--time-zone", "Asia/Tokyo")
	wantParts(t, m.run("person", "list"), "22:00-07:00", "ann-gh, ann@example.com")
	m.saveInHome("gateway.toml", teamRules)
	wantParts(t, m.run("rules"), "deny: Open a pull request.", "labels env=production", "ask ann, bob; quorum 2")
	m.start("rules", "check").wantExit(1).stdout.await(t, `line 15, rule "production": there is no person named "cat"`)
	m.run("person", "add", "cat")

	body := m.saveInHome("body.json", "\uFEFF"+`{"title": "Go?", "labels": {"env": "production"}, "requested_by": "ann-gh"}`)
	want := `Not "no force" (line 4): it wants the command git push --force.
Not "reading" (line 10): it wants a plain command that runs nothing but git status *.
Meets "production" (line 15): ask ann, bob; quorum 2; no self-approval; escalate to cat after 1s.
Asked: ann, bob. Approvals needed: 2.
May not approve: ann.
Asked too, after 1s: cat.`
	for _, sample := range [][]string{{"--file", body}, {"--agent", "new", "--label", "env=production", "--requested-by", "ann", "--", "./deploy"}} {
		if got := m.run(append([]string{"rules", "check"}, sample...)...); got != want {
			t.Errorf("%q gives:\n%s", sample, got)
		}
	}
	wantParts(t, m.run("rules", "check", "--script", "cd x && git push origin --force"), `Meets "no force"`, "denied at once")
	wantParts(t, m.run("rules", "check", "--", "git", "status"), "approved at once")
	wantParts(t, m.run("rules", "check", "--tool", "Edit"), "Meets no rule.", "Asked: owner.")
	m.start("rules", "check", "--label", "env=production").wantExit(1).stdout.await(t, "refused: requested_by")
	m.start("rules", "check", "--file", m.saveInHome("slip.json", `{"lables": {}}`)).wantExit(2).stderr.await(t, "lables")
}

func TestTwoOfThreeApproveFromTwoPlatformsAndItSurvivesARestore(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t)
	for _, name := range []string{"ann", "bob", "cat"} {
		e.run("person", "add", name)
	}
	e.saveInHome("gateway.toml", teamRules+"\n[[rules]]\nname = 'freeze'\nlabels.env = 'frozen'\naction = 'deny'\n")
	e.open(e.discord)
	wantParts(t, e.start("ask", "Thaw?", "--label", "env=frozen").wantExit(1).stdout.String(), `Denied by the rule "freeze".`)
	pair := func(name string, a *chatApp) (approve func(...string) string) {
		user := a.NewUser(name)
		a.Say(user, user.DM, "pair "+runJSON[struct{ Code string }](e.machine, "pair", "--person", name).Code)
		showing(t, a, user, "Paired as")
		return func(texts ...string) string {
			return emulator.WaitToast(t, a, pressOn(t, a, user, "Approve", append(texts, "Deploy?")...)).Text
		}
	}
	annInTelegram, annInSlack, catInDiscord := pair("ann", e.telegram), pair("ann", e.slack), pair("cat", e.discord)

	ask := e.start("ask", "Deploy?", "--label", "env=production", "--requested-by", "owner")
	id := ask.stderr.await(t, `decision on (\w+)`)
	wantParts(t, annInTelegram(), "1 of 2")
	wantParts(t, annInSlack("1 of 2"), "1 of 2")
	ask.stderr.await(t, "1 of 2 approvals so far: ann in Telegram")
	catInDiscord("Escalated", "May still approve: bob, cat")
	wantParts(t, ask.wantExit(0).stdout.String(), "Approved by ann in Telegram, cat in Discord.")

	dir := t.TempDir()
	keys, backup := e.saveInHome("public.json", e.run("proof", "--keys")), filepath.Join(dir, "backup.zip")
	verify := func(m *machine, people string) *process {
		return m.start("verify", m.saveInHome("proof.jws", m.run("proof", id)), "--keys", keys, "--through", "decision", "--min-approvers", people, "--by", "ann,cat")
	}
	verify(e.machine, "2").wantExit(0)
	verify(e.machine, "3").wantExit(1)
	wantRecord := func(m *machine, status int) {
		wantParts(t, m.start("wait", id, "--json").wantExit(status).stdout.String(),
			`"state":"approved"`, `"rule":"production","quorum":2`, `"name":"ann"},"via":"telegram"`, `"name":"cat"},"via":"discord"`)
		export := m.run("audit", "export")
		wantParts(t, m.run("audit", "verify", m.saveInHome("audit.jsonl", export), "--keys", keys), "valid: rows 1 to")
		var rows strings.Builder
		for row := range strings.Lines(export) {
			if strings.Contains(row, id) {
				rows.WriteString(row)
			}
		}
		wantParts(t, rows.String(), "request.escalated", "request.endorsed", "request.approved", `"production"`, `"telegram"`, `"discord"`)
		wantParts(t, m.run("rules", "check", "--label", "env=production", "--requested-by", "owner"), "Asked: ann, bob.")
	}
	wantRecord(e.machine, 0)
	e.run("backup", backup)
	e.server.signal(os.Interrupt)
	e.server.wantExit(0)

	restored := e.with("GATEWAY_HOME=" + filepath.Join(dir, "home"))
	restored.home = filepath.Join(dir, "home")
	restored.run("restore", backup)
	restored.serve()
	// The record is whole, but an approval that was never claimed is no consent after a restore.
	wantRecord(restored, 3)
	wantParts(t, restored.start("wait", id).wantExit(3).stdout.String(), "it may have been used")
	verify(restored, "2").wantExit(1).stdout.await(t, "voided")
}

func TestServeWarnsOfAnUnknownNameInARule(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("person", "add", "ann")
	m.saveInHome("gateway.toml", teamRules)
	m.serve().stderr.await(t, `WARN.*line 15.*no person named \\"bob`)
}
