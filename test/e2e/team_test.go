package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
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
	m := bintest.NewMachine(t)
	m.Run("person", "add", "ann", "--alias", "@Ann-GH,ann@example.com", "--quiet-hours", "10pm-7am")
	m.Run("person", "add", "bob")
	m.Start("person", "set", "bob", "--alias", "ann-gh").WantExit(2).Stderr.Await(t, "already")
	m.Run("person", "set", "ann", "--time-zone", "Asia/Tokyo")
	wantParts(t, m.Run("person", "list"), "22:00-07:00", "ann-gh, ann@example.com")
	m.SaveInHome("gateway.toml", teamRules)
	wantParts(t, m.Run("rules"), "deny: Open a pull request.", "labels env=production", "ask ann, bob; quorum 2")
	m.Start("rules", "check").WantExit(1).Stdout.Await(t, `line 15, rule "production": there is no person named "cat"`)
	m.Run("person", "add", "cat")

	body := m.SaveInHome("body.json", "\uFEFF"+`{"title": "Go?", "labels": {"env": "production"}, "requested_by": "ann-gh"}`)
	want := `Not "no force" (line 4): it wants the command git push --force.
Not "reading" (line 10): it wants a plain command that runs nothing but git status *.
Meets "production" (line 15): ask ann, bob; quorum 2; no self-approval; escalate to cat after 1s.
Asked: ann, bob. Approvals needed: 2.
May not approve: ann.
Asked too, after 1s: cat.`
	for _, sample := range [][]string{{"--file", body}, {"--agent", "new", "--label", "env=production", "--requested-by", "ann", "--", "./deploy"}} {
		if got := m.Run(append([]string{"rules", "check"}, sample...)...); got != want {
			t.Errorf("%q gives:\n%s", sample, got)
		}
	}
	wantParts(t, m.Run("rules", "check", "--script", "cd x && git push origin --force"), `Meets "no force"`, "denied at once")
	wantParts(t, m.Run("rules", "check", "--", "git", "status"), "approved at once")
	wantParts(t, m.Run("rules", "check", "--tool", "Edit"), "Meets no rule.", "Asked: owner.")
	m.Start("rules", "check", "--label", "env=production").WantExit(1).Stdout.Await(t, "refused: requested_by")
	m.Start("rules", "check", "--file", m.SaveInHome("slip.json", `{"lables": {}}`)).WantExit(2).Stderr.Await(t, "lables")
}

func TestTwoOfThreeApproveFromTwoPlatformsAndItSurvivesARestore(t *testing.T) {
	t.Parallel()
	e := bintest.NewEverywhere(t)
	for _, name := range []string{"ann", "bob", "cat"} {
		e.Run("person", "add", name)
	}
	e.SaveInHome("gateway.toml", teamRules+"\n[[rules]]\nname = 'freeze'\nlabels.env = 'frozen'\naction = 'deny'\n")
	e.Open(e.Discord)
	wantParts(t, e.Start("ask", "Thaw?", "--label", "env=frozen").WantExit(1).Stdout.String(), `Denied by the rule "freeze".`)
	pair := func(name string, a *bintest.ChatApp) (approve func(...string) string) {
		user := a.NewUser(name)
		a.Say(user, user.DM, "pair "+bintest.RunJSON[struct{ Code string }](e.Machine, "pair", "--person", name).Code)
		bintest.Showing(t, a, user, "Paired as")
		return func(texts ...string) string {
			return emulator.WaitToast(t, a, bintest.PressOn(t, a, user, "Approve", append(texts, "Deploy?")...)).Text
		}
	}
	annInTelegram, annInSlack, catInDiscord := pair("ann", e.Telegram), pair("ann", e.Slack), pair("cat", e.Discord)

	ask := e.Start("ask", "Deploy?", "--label", "env=production", "--requested-by", "owner")
	id := ask.Stderr.Await(t, `decision on (\w+)`)
	wantParts(t, annInTelegram(), "1 of 2")
	wantParts(t, annInSlack("1 of 2"), "1 of 2")
	ask.Stderr.Await(t, "1 of 2 approvals so far: ann in Telegram")
	catInDiscord("Escalated", "May still approve: bob, cat")
	wantParts(t, ask.WantExit(0).Stdout.String(), "Approved by ann in Telegram, cat in Discord.")

	dir := t.TempDir()
	keys, backup := e.SaveInHome("public.json", e.Run("proof", "--keys")), filepath.Join(dir, "backup.zip")
	verify := func(m *bintest.Machine, people string) *bintest.Process {
		return m.Start("verify", m.SaveInHome("proof.jws", m.Run("proof", id)), "--keys", keys, "--through", "decision", "--min-approvers", people, "--by", "ann,cat")
	}
	verify(e.Machine, "2").WantExit(0)
	verify(e.Machine, "3").WantExit(1)
	wantRecord := func(m *bintest.Machine, status int) {
		wantParts(t, m.Start("wait", id, "--json").WantExit(status).Stdout.String(),
			`"state":"approved"`, `"rule":"production","quorum":2`, `"name":"ann"},"via":"telegram"`, `"name":"cat"},"via":"discord"`)
		export := m.Run("audit", "export")
		wantParts(t, m.Run("audit", "verify", m.SaveInHome("audit.jsonl", export), "--keys", keys), "valid: rows 1 to")
		var rows strings.Builder
		for row := range strings.Lines(export) {
			if strings.Contains(row, id) {
				rows.WriteString(row)
			}
		}
		wantParts(t, rows.String(), "request.escalated", "request.endorsed", "request.approved", `"production"`, `"telegram"`, `"discord"`)
		wantParts(t, m.Run("rules", "check", "--label", "env=production", "--requested-by", "owner"), "Asked: ann, bob.")
	}
	wantRecord(e.Machine, 0)
	e.Run("backup", backup)
	e.Server.Signal(os.Interrupt)
	e.Server.WantExit(0)

	restored := e.With("GATEWAY_HOME=" + filepath.Join(dir, "home"))
	restored.Home = filepath.Join(dir, "home")
	restored.Run("restore", backup)
	restored.Serve()
	// The record is whole, but an approval that was never claimed is no consent after a restore.
	wantRecord(restored, 3)
	wantParts(t, restored.Start("wait", id).WantExit(3).Stdout.String(), "it may have been used")
	verify(restored, "2").WantExit(1).Stdout.Await(t, "voided")
}

func TestServeWarnsOfAnUnknownNameInARule(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	m.Run("person", "add", "ann")
	m.SaveInHome("gateway.toml", teamRules)
	m.Serve().Stderr.Await(t, `WARN.*line 15.*no person named \\"bob`)
}
