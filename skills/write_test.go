package skills_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/pgtest"
)

func TestRetriesOfAnEditMakeOneVersionAndOneAuditRow(t *testing.T) {
	g := start(t)
	g.publish(saying("one"))
	task := g.task()
	retry := func() {
		if v, err := g.edit(g.Agent, task, "two", 1, "k"); err != nil || v.Version != 2 {
			t.Errorf("got version %d, %v", v.Version, err)
		}
	}
	var retries sync.WaitGroup
	for range 8 {
		retries.Go(retry)
	}
	retries.Wait()
	g.Restart()
	g.publish(saying("three"))
	retry()
	g.wantNewest(3, "three")
	if rows := g.events("skill.edited"); len(rows) != 1 || rows[0].Actor.Name != "cli" || !strings.Contains(string(rows[0].Data), task) {
		t.Errorf("the audit log has %+v", rows)
	}
	refused(g.edit(g.Agent, task, "other", 1, "k"))(t, 409, "idempotency_conflict")
	refused(g.edit(g.Agent, task, "other", 2, "new"))(t, 409, "version_conflict", "version 3")
	if old := must(g.Agent.ReadSkillFile(g.ctx, name, "a.txt", 1))(t); *old.Text != "one\n" {
		t.Errorf("version 1 now says %q", *old.Text)
	}
}

func TestOneOfCompetingEditsWins(t *testing.T) {
	g := start(t)
	g.publish(saying("one"))
	task, errs, winner := g.task(), make([]error, 8), ""
	var edits sync.WaitGroup
	for i := range errs {
		edits.Go(func() { _, errs[i] = g.edit(g.Agent, task, fmt.Sprint(i), 1, fmt.Sprint(i)) })
	}
	edits.Wait()
	for i, err := range errs {
		if err == nil && winner == "" {
			winner = fmt.Sprint(i)
		} else {
			refused(0, err)(t, 409, "version_conflict")
		}
	}
	g.wantNewest(2, winner)
}

func TestUnchangedBytesMakeNoVersion(t *testing.T) {
	g := start(t)
	g.publish(saying("one"))
	g.publish(saying("one"))
	must(g.edit(g.Agent, g.task(), "one", 1, ""))(t)
	g.wantNewest(1, "one")
	if n := len(g.events("skill.published")) + len(g.events("skill.edited")); n != 1 {
		t.Errorf("%d audit rows", n)
	}
	fresh := saying("two").skill()
	fresh.ExpectedVersion = new(int64(0))
	refused(g.owner.PublishSkill(g.ctx, fresh, ""))(t, 409, "version_conflict")
}

func TestAnEditStoresOnlyItsFileAndKeepsItsRunBit(t *testing.T) {
	g := start(t)
	g.publish(tree{"SKILL.md": guide, "big.txt": strings.Repeat("words\n", 10_000), "bin/a b.sh": "old"})
	before := g.count(storedBytes)
	v := must(g.owner.EditSkill(g.ctx, name, "bin/a b.sh", client.SkillEdit{SkillContent: client.ContentOf([]byte("newer")), ExpectedVersion: 1}, ""))(t)
	if added := g.count(storedBytes) - before; added != len("newer") || len(v.Files) != 3 || !v.Files[2].Executable {
		t.Errorf("stored %d bytes for %+v", added, v.Files)
	}
	if d := must(g.Agent.SkillDiff(g.ctx, name, 0, 0))(t).Items; len(d) != 1 || !hasAll(d[0].Diff, []string{"-old\n", "+newer\n"}) {
		t.Errorf("the diff is %+v", d)
	}
}

const storedBytes = `SELECT SUM(LENGTH(data)) FROM skill_blob`

func TestPolicyIsCheckedInOrderOnEveryCall(t *testing.T) {
	g := start(t)
	g.publish(saying("one"))
	task, member := g.task(), g.As(g.Person("default", "member"))
	must(g.edit(g.Agent, task, "two", 1, "k"))(t)
	policy := client.NewSkillPolicy{Default: "deny", Rules: []client.SkillRule{{Effect: "deny", Agent: "CL*", Skill: "no*"}, {Effect: "allow", Agent: "*"}}}
	refused(g.Agent.SetSkillPolicy(g.ctx, policy))(t, 403, "forbidden")
	refused(member.SetSkillPolicy(g.ctx, policy))(t, 403, "forbidden")
	must(g.owner.SetSkillPolicy(g.ctx, policy))(t)
	refused(g.owner.SetSkillPolicy(g.ctx, client.NewSkillPolicy{Default: "allow"}))(t, 409, "version_conflict")

	refused(g.edit(g.Agent, task, "two", 1, "k"))(t, 403, "policy_denied", "rule 1")
	refused(member.PublishSkill(g.ctx, saying("three").skill(), ""))(t, 403, "policy_denied", "the default")
	other := tree{"SKILL.md": strings.Replace(guide, name, "other", 1)}.skill()
	other.TaskID = task
	must(g.Agent.PublishSkill(g.ctx, other, ""))(t)
	g.wantNewest(2, "two")
	must(g.edit(g.owner, "", "three", 2, ""))(t)
}

func TestAnAgentWritesOnlyFromItsOwnLiveWorkTask(t *testing.T) {
	g := start(t)
	g.publish(saying("one"))
	planning := must(g.Agent.StartTask(g.ctx, client.NewTask{Title: "Plan", Mode: "planning"}, ""))(t)
	child := must(g.Agent.StartTask(g.ctx, client.NewTask{Title: "Part", ParentID: planning.ID}, ""))(t)
	for _, task := range []string{planning.ID, child.ID} {
		whole := saying("two").skill()
		whole.TaskID = task
		refused(g.edit(g.Agent, task, "two", 1, ""))(t, 403, "planning_mode")
		refused(g.Agent.PublishSkill(g.ctx, whole, ""))(t, 403, "planning_mode")
	}
	task := g.task()
	refused(g.edit(g.Agent, "", "two", 1, ""))(t, 422, "invalid_params", "task_id")
	refused(g.edit(g.NewAgent(g.Owner, "other"), task, "two", 1, ""))(t, 422, "invalid_params", "task_id")
	must(g.Agent.FinishTask(g.ctx, task, client.Finish{}))(t)
	refused(g.edit(g.Agent, task, "two", 1, ""))(t, 409, "invalid_state")
	g.wantNewest(1, "one")
}

func TestWorkspacesKeepTheirSkillsApart(t *testing.T) {
	g := start(t)
	g.install(saying("ours"))
	other := g.As(g.Person("elsewhere", "stranger"))
	refused(other.GetSkill(g.ctx, name, 1))(t, 404, "not_found")
	refused(other.ReadSkillFile(g.ctx, name, "a.txt", 0))(t, 404, "not_found")
	refused(other.SkillVersions(g.ctx, name, ""))(t, 404, "not_found")
	refused(other.SkillDiff(g.ctx, name, 0, 0))(t, 404, "not_found")
	refused(g.edit(other, "", "theirs", 1, ""))(t, 404, "not_found")
	refused(other.InstallSkill(g.ctx, name, client.Install{}, ""))(t, 404, "not_found")
	refused(other.RemoveSkill(g.ctx, name, true))(t, 404, "not_found")
	if list := must(other.ListSkills(g.ctx, ""))(t).Items; len(list) > 0 {
		t.Errorf("a stranger sees %+v", list)
	}
	must(other.PublishSkill(g.ctx, saying("theirs").skill(), ""))(t)
	must(other.Decide(g.ctx, must(other.InstallSkill(g.ctx, name, client.Install{}, ""))(t).ID, client.NewDecision{Action: client.Approve}))(t)
	g.until("their installation", func() bool { return len(must(other.GetSkill(g.ctx, name, 0))(t).Installations) == 1 })
	g.wantNewest(1, "ours")
	g.wantOnDisk(saying("ours"))
}

func TestAWriteThatFailsMidwayChangesNothing(t *testing.T) {
	g := start(t)
	g.publish(saying("one"))
	task, stored := g.task(), g.count(storedBytes)
	for _, table := range []string{"skill_version", "event"} {
		g.exec(pgtest.Break("INSERT ON "+table, "TRUE", "bad sector"))
		refused(g.edit(g.Agent, task, "two", 1, "k"))(t, 503, "unavailable")
		refused(g.owner.PublishSkill(g.ctx, saying("two").skill(), ""))(t, 503, "unavailable")
		g.exec(pgtest.Mend())
		g.Restart()
		if g.wantNewest(1, "one"); g.count(storedBytes) != stored {
			t.Errorf("a failure at %s left a file behind", table)
		}
	}
	must(g.edit(g.Agent, task, "two", 1, "k"))(t)
	g.wantNewest(2, "two")
}

func TestABadPackageIsRefusedWholeAndByName(t *testing.T) {
	g := start(t)
	g.publish(saying("one"))
	const token = "ghp_" + "q7Zt2LmX9vKb4RwP8nHc3JdF6sYg1TuE5aVo"
	for _, bad := range []struct{ path, data, cause string }{
		{"/etc/a", "", "absolute"}, {"../a", "", ".."}, {"A.TXT", "", "letter case"}, {"SKILL.md", "# Notes", "front matter"},
		{"b.env", "\nKEY=" + token, "line 2"}, {"setup.yaml", "stepz: []", "stepz"}, {"setup.yml", "", "rename"},
	} {
		files := saying("two")
		files[bad.path] = bad.data
		refused(g.owner.PublishSkill(g.ctx, files.skill(), ""))(t, 422, "invalid_params", bad.path, bad.cause)
		edit := client.SkillEdit{SkillContent: client.ContentOf([]byte(bad.data)), ExpectedVersion: 1}
		refused(g.owner.EditSkill(g.ctx, name, bad.path, edit, ""))(t, 422, "invalid_params", bad.path, bad.cause)
	}
	renamed := client.SkillEdit{SkillContent: client.ContentOf([]byte(strings.Replace(guide, name, "other", 1))), ExpectedVersion: 1}
	refused(g.owner.EditSkill(g.ctx, name, "SKILL.md", renamed, ""))(t, 422, "invalid_params", "name")
	if g.wantNewest(1, "one"); strings.Contains(string(g.Stored())+g.Log(), token) {
		t.Error("the credential was kept")
	}
}

func TestASkillMayReachItsLimitsAndNotPassThem(t *testing.T) {
	g := start(t)
	many := func(n int) tree {
		files := tree{"SKILL.md": guide}
		for len(files) < n {
			files[fmt.Sprint("f", len(files))] = ""
		}
		return files
	}
	g.publish(many(200))
	refused(g.edit(g.owner, "", "", 1, ""))(t, 422, "invalid_params", "limit is 200")
	refused(g.owner.PublishSkill(g.ctx, many(20_000).skill(), ""))(t, 422, "invalid_params", "limit is 200")

	// JSON's escapes would make this text three times as long.
	sized := func(n int) tree { return tree{"SKILL.md": guide, "a.xml": strings.Repeat("<a>\n", n/4)[:n-len(guide)]} }
	g.install(sized(10 << 20))
	g.wantOnDisk(sized(10 << 20))
	refused(g.edit(g.owner, "", "", 2, ""))(t, 413, "too_large", "10 MiB")
	refused(g.owner.PublishSkill(g.ctx, sized(10<<20+1).skill(), ""))(t, 413, "too_large", "10 MiB")
}
