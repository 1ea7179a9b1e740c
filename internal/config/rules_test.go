package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/rule"
)

const ruleSample = `[groups]
release = ["ann", "bob"]

[[rules]]
name = "production"
agent = "ci"
labels = { env = "production" }
to = ["group:release", "room:ops"]
quorum = 2
self_approval = false
remind_after = "1h30m"
escalate_after = "2d"
escalate_to = "cat"

[[rules]]
tool = "Bash"
command = ["git status", "git diff *"]
action = "allow"
`

func TestRulesAreReadAsPeopleWriteThem(t *testing.T) {
	want := rule.List{{
		Name: "production", Line: 4, Workspace: "default", Agents: []string{"ci"}, Labels: map[string]string{"env": "production"},
		Action: "route", To: []string{"ann", "bob", "room:ops"}, Quorum: 2, NoSelfApproval: true,
		RemindAfter: 90 * time.Minute, EscalateAfter: 48 * time.Hour, EscalateTo: []string{"cat"},
	}, {
		Name: "rule 2", Line: 15, Workspace: "default", Tools: []string{"Bash"}, Commands: []string{"git status", "git diff *"}, Action: "allow",
	}}
	for _, change := range [][]string{
		{},
		{"[groups]", "\uFEFF[groups]", "\n", "\r\n"},
		{`["ann", "bob"]`, `"@ann, @bob"`},
		{`"ci"`, `[" CI "]`, `"allow"`, `'Allow'`, "group:release", "Group: Release"},
		{`labels = { env = "production" }`, `labels.env = "production"`},
		{"quorum = 2", `quorum = "2"`, "false", `"no"`, "1h30m", "90 min", "2d", "2 days"},
		{"git diff *", "git  diff  * ", "[[rules]]", "[[ rules ]] # next"},
	} {
		got, err := load(t, strings.NewReplacer(change...).Replace(ruleSample), nil)
		if err != nil || !reflect.DeepEqual(got.Rules, want) {
			t.Errorf("with %q: got %+v, %v", change, got.Rules, err)
		}
	}
}

func TestASlipInARuleIsNamedWithItsLine(t *testing.T) {
	for _, c := range [][3]string{
		{"quorum", "quorom", ":9: unknown key [rules] quorom; did you mean [rules] quorum?"},
		{"agent =", "agents =", ":6: unknown key [rules] agents; did you mean [rules] agent?"},
		{"labels", "lables", ":7: unknown key [rules.lables] env"},
		{"self_approval", "self-approval", ":10: unknown key [rules] self-approval; did you mean [rules] self_approval?"},
		{"command =", "Command =", ":17: unknown key [rules] Command"},
		{"quorum = 2", "quorom = {}", ":9: [rules] quorom"},
		{`{ env = "production" }`, "{}", ":7: [rules] labels"},
		{`{ env = "production" }`, `"env=production"`, ":7: write labels as"},
		{"[[rules]]", "[[rule]]", ":4: only [[rules]]"},
		{"[groups]", "[[groups]]", ":1: write [groups] in single brackets"},
		{"[groups]", "rules = [{action = 'deny'}]\n[groups]", "gateway.toml:"},
		{`"bob"]`, `"group:other"]`, ":2: [groups] release: a group cannot hold another"},
		{"\n\n", "\nRelease = 'eve'\n", ":3: [groups] Release: another group has this name"},
		{`"ci"`, `""`, ":6: [rules] agent: want a text"},
		{`"ci"`, `[]`, ":6: [rules] agent: want a text"},
		{"quorum = 2", "quorum = 0", ":9: [rules] quorum: want a whole number"},
		{"group:release", "group:releases", `:4: rule "production": there is no group`},
		{"group:release", "release", `write it as "group:release"`},
		{`"Bash"`, `"Bash(git status)"`, `:15: rule "rule 2": a tool is a full name`},
		{"git diff *", "git diff | less", `:15: rule "rule 2": a command is one program`},
		{`"allow"`, `"alow"`, `:15: rule "rule 2": it needs action`},
		{`escalate_to = "cat"`, "", "go together"},
	} {
		if _, err := load(t, strings.Replace(ruleSample, c[0], c[1], 1), nil); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %s", c[1], err, c[2])
		}
	}
}
