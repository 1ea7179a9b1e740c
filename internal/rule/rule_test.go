package rule

import (
	"encoding/json"
	"slices"
	"testing"
)

func bash(script string) Sample {
	input, _ := json.Marshal(map[string]string{"command": script})
	return Sample{Tool: "Bash", Input: input}
}

func wantMet(t *testing.T, rule Rule, want bool, samples ...Sample) {
	t.Helper()
	for _, s := range samples {
		if got := (List{rule}).Match(s) != nil; got != want {
			t.Errorf("%s %s %q %q %v meets the rule: %v, want %v", s.Tool, s.Input, s.Program, s.Argv, s.Labels, got, want)
		}
	}
}

func TestARuleAllowsOnlyWhatItIsSureOf(t *testing.T) {
	rule, status := Rule{Action: Allow, Commands: []string{"git status *", "make test", "cat docs/*"}}, []string{"git", "status"}
	wantMet(t, rule, true, bash("git status"), bash(`git "status" -s && make test`), bash("cat docs/a/b.md"), Sample{Argv: status, Program: "/usr/bin/git"})
	for _, script := range []string{
		"", "git status; rm x", "git status && rm x", "git status | sh", "git status > x", "git status $(rm x)", "git status\nrm x",
		"A=b git status", "sudo git status", "./git status", "make test deploy", "cat docs/../../key", "git status '⟦masked⟧'",
	} {
		wantMet(t, rule, false, bash(script))
	}
	both := bash("rm x")
	both.Argv = status
	wantMet(t, rule, false, both, Sample{}, Sample{Argv: status, Program: "/bin/rm"}, Sample{Tool: "mcp__x__Bash", Input: bash("git status").Input})
}

func TestARuleThatDeniesOrRoutesFindsItsCommandAnywhere(t *testing.T) {
	for _, action := range []string{Deny, Route} {
		rule := Rule{Action: action, Commands: []string{"git push --force*", "terra* destroy"}}
		for _, script := range []string{
			"git push --force", "cd x; sudo /usr/bin/git -C y push origin --force-with-lease", `sh -c "g'i't push \--force"`,
			"echo $(git push --force)", "GIT.exe push --force", "git \\\npush --force", "terraform destroy",
		} {
			wantMet(t, rule, true, bash(script))
		}
		wantMet(t, rule, true,
			Sample{Argv: []string{`C:\bin\git.exe`, "push", "--force"}}, Sample{Argv: []string{"ls", "push", "--force"}, Program: "/usr/bin/git"},
			Sample{Tool: "run", Input: []byte(`{"cmd": ["git", "push", "--force"]}`)})
		wantMet(t, rule, false, bash("git push"), bash("legit push --force"), bash("terraform plan"), Sample{})
	}
}

func TestAToolIsMatchedByItsFullName(t *testing.T) {
	rule := Rule{Action: Allow, Tools: []string{"Read", "mcp__docs__*"}}
	wantMet(t, rule, true, Sample{Tool: "Read"}, Sample{Tool: "mcp__docs__search"})
	wantMet(t, rule, false, Sample{}, Sample{Tool: "mcp__other__Read"}, Sample{Tool: "ReadAndSend"}, Sample{Tool: "Read", Argv: []string{"rm", "x"}})
}

func TestAMaskedLabelNeverLoosens(t *testing.T) {
	s := Sample{Labels: map[string]string{"secret": "⟦masked⟧"}}
	wantMet(t, Rule{Action: Deny, Labels: map[string]string{"secret": "production-key"}}, true, s)
	wantMet(t, Rule{Action: Allow, Labels: map[string]string{"secret": "*ask*"}}, false, s)
}

func TestTheFirstRuleThatIsMetWins(t *testing.T) {
	rules := List{
		{Agents: []string{"other"}}, {Tools: []string{"Edit"}}, {Labels: map[string]string{"env": "*"}}, {Commands: []string{"rm"}},
		{Name: "met", Agents: []string{"c*"}}, {Name: "later"},
	}
	s := bash("ls")
	s.Agent = "CI"
	if got, misses := rules.Match(s), rules.Misses(s); got.Name != "met" || !slices.Equal(misses, []string{"agent", "tool", "labels", "command"}) {
		t.Errorf("met %q after %q", got.Name, misses)
	}
}
