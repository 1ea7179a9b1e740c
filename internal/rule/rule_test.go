package rule

import (
	"encoding/json"
	"slices"
	"strings"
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

var forbidden = Rule{
	Action:   Deny,
	Commands: []string{"git push --force*", "git reset --hard", "npm publish", "psql DROP", "cat .env", "rm -rf"},
}

func TestARuleThatDeniesLeavesOtherCommandsAndPlainTextAlone(t *testing.T) {
	for _, script := range []string{
		"git push origin x && npm install --force",
		"git push origin $BRANCH; npm install --force",
		"git stash push && git worktree remove --force ../w",
		"if git push; then (npm install --force); fi",
		"git push 2>&1 | tail -3 || npm install --force",
		"git push # never with --force",
		"bash -lc 'git push origin x && npm install --force'",
		`grep -rn "git push --force" docs`,
		`make && rg 'git push --force' docs 2>/dev/null | sort | head -3`,
		`history | grep "git push --force"`,
		`echo "Never git push --force; ask first" >> CONTRIBUTING.md`,
		`git commit -m "Explain why push -f is banned"`,
		`git commit -am "Do not use --hard with reset" && git push`,
		`m="Explain why push -f is banned"; git commit -m "$m"`,
		"npm test && git commit -m \"$(cat <<'EOF'\nBan git push --force\n\nIt isn't safe.\nEOF\n)\"",
		`gh pr create --title Ship --body "Then run npm publish"`,
		"cat > README.md <<EOF\nRun npm install.\n\nWe publish weekly, with npm publish\nEOF",
		"cat > README.md <<EOF\nRun npm install, if you haven't.\n\nWe publish weekly\nEOF\nnpm test",
		"rm -f $(grep -rl old .)",
	} {
		wantMet(t, forbidden, false, bash(script))
	}
	wantMet(t, forbidden, false,
		Sample{Argv: []string{"git", "commit", "-m", "Don't push --force"}},
		Sample{Tool: "shell", Input: []byte(`{"command":["bash","-lc","git push && npm install --force"]}`)})
}

func TestARuleThatDeniesMeetsTextThatMayRun(t *testing.T) {
	for _, script := range []string{
		"a && b || git push --force &",
		"while true; do case $x in y) time ! git push --force;; esac; done",
		`git push origin "$(git branch --show-current; true)" --force`,
		"git push -o 'a;b\nc' --force",
		"git push $(echo --force)",
		"git push --{force,all}",
		`echo "done: $(git push --force)"`,
		"git commit -m \"ran `git push --force`\"",
		"cat <<EOF\n$(git push --force)\nEOF",
		"cat <(git push --force)",
		"[[ -n $(git push --force) ]]",
		"export out=$(git push --force)",
		`echo "git push --force" | sh`,
		`echo "git push --force" | cat | tee log | bash`,
		`{ echo "git push --force"; } | sh`,
		`echo "git push --force" > >(sh)`,
		`sh <(echo "git push --force")`,
		`eval "$(echo 'git push --force')"`,
		`$(echo "git push --force")`,
		`c=$(echo "git push --force"); $c`,
		`printf -v c "git push --force"; $c`,
		`echo "git push --force" > x.sh && sh x.sh`,
		`echo "git push --force" | tee x.sh; sh x.sh`,
		`(echo "git push --force") > x.sh; . x.sh`,
		"cat > x.sh <<'EOF'\ncd app\ngit push \\\n --force\nEOF\nbash x.sh",
		"bash <<EOF\ngit push --force\nEOF",
		`bash <<< "git push --force"`,
		"while read c; do $c; done <<EOF\ngit push --force\nEOF",
		`for c in "git push --force" ls; do $c; done`,
		"for f in -v --force; do git push $f; done",
		`f=--force; git push "$f"`,
		"g=git; $g push --force",
		`g() { git "$@"; }; g push --force`,
		"echo --force | xargs git push",
		`sudo -u x env A=1 timeout 5 bash -ec "cd x; git push -f"`,
		`sh -c 'echo "git push --force" | sh'`,
		`ssh host "git push" --force`,
		`find . -exec git push --force \;`,
		`git rebase --exec "git push --force" main`,
		`git submodule foreach "git push --force"`,
		`rg --pre "git push --force" x`,
		`trap "git push --force" EXIT`,
		`git "push" '--force'`,
		"psql <<EOF\nDROP TABLE a;\nEOF",
		"cat <<EOF | psql\nDROP TABLE a;\nEOF",
		`cat ".env"`,
		"cat < .env",
		"git push --force\nfi (",
		strings.Repeat("true | ", 2000) + "git push --force",
		"echo " + strings.Repeat("x", 200<<10) + "\ngit push --force",
	} {
		wantMet(t, forbidden, true, bash(script))
	}
}

// FuzzMatch holds that no text upsets the match, or hides a command that has run before it.
func FuzzMatch(f *testing.F) {
	f.Add("for a in b; do echo \"$(c <<E\n${d:-e}\nE\n)\" | tee > f; done")
	f.Fuzz(func(t *testing.T, text string) {
		wantMet(t, forbidden, true, bash("git push --force\n"+text))
	})
}
