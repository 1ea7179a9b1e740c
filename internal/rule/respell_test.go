package rule

import "testing"

func TestARuleThatDeniesKnowsItsOptionsInAnySpelling(t *testing.T) {
	for pattern, c := range map[string]struct{ met, other []string }{
		"rm -rf *": {
			met: []string{
				"rm -fr x", "rm -r -f x", "rm -Rf x", "rm -rfv x", "rm -f x -r", "rm --force --recursive x",
				"rm a; sudo /bin/rm -fr b", "sh -c 'rm -fr x'", "find . | xargs rm -fr",
			},
			other: []string{"rm -r x", "rm -f x", "rm -f a && grep -r b .", "rm -f a\ncp -r b c"},
		},
		"rm -rf*": {met: []string{"rm -fr x"}, other: []string{"rm -f x"}},
		"git push --force*": {
			met:   []string{"git push -f", "git push -uf origin main", "git -C app push origin -f"},
			other: []string{"git push --follow-tags", "git push -u origin f", "git add -f a && git push"},
		},
		"git push -f origin": {met: []string{"git push origin --force"}, other: []string{"git push -f fork"}},
		"git branch -D":      {met: []string{"git branch -rD a"}, other: []string{"git branch -d a"}},
		"kubectl delete --namespace prod": {
			met:   []string{"kubectl --namespace=prod delete pod a"},
			other: []string{"kubectl --namespace=dev delete pod a"},
		},
		"kubectl delete --force": {other: []string{"kubectl delete -f a.yaml"}},
		"find -delete":           {other: []string{"find . -type d -ls -xdev"}},
	} {
		rule := Rule{Action: Deny, Commands: []string{pattern}}
		for _, script := range c.met {
			wantMet(t, rule, true, bash(script))
		}
		for _, script := range c.other {
			wantMet(t, rule, false, bash(script))
		}
	}
	wantMet(t, Rule{Action: Route, Commands: []string{"rm -rf"}}, true, Sample{Argv: []string{"rm", "-fr", "x"}})
	wantMet(t, Rule{Action: Allow, Commands: []string{"rm -rf x"}}, false, bash("rm -fr x"))
}
