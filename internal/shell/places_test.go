package shell

import (
	"slices"
	"strings"
	"testing"
)

// Arguments are split at spaces, and _ stands for a space inside one.
func arguments(line string) []string {
	argv := strings.Fields(line)
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "_", " ")
	}
	return argv
}

func TestAPlaceholderIsRefusedWhereItsValueWouldBeCode(t *testing.T) {
	for line := range strings.SplitSeq(`{x} a; ./run-{x}; tool; tool --{x}; tool --no-{x}=1; head -{x}
		sh -c echo_{x}; /bin/BASH.exe -euo pipefail -c {x}; bash +o history -c {x}; bash --rcfile a -c {x}; sh {x}
		bash --norc -c -- {x}; zsh -ec {x}; fish --command={x}; python3.12 -c print({x}); python -c{x}; python -Ic {x}
		python -W ignore {x}; python -m {x}; node -e {x}; node --eval={x}; node -r ./a.js {x}; node -pe {x}
		perl -le {x}; perl -e 1 -e {x}; perl -e 1 -M{x}; ruby -e {x}; php -r {x}; awk {x} f; awk -F , {print_{x}}
		sed s/a/{x}/ f; sed -i f -e {x}; sed --quiet {x}; psql db -c drop_{x}; psql -Atc {x}; mysql --execute={x}
		sqlite3 db {x}; pwsh -Command {x}; cmd /c echo {x}; deploy.bat {x}; watch ls {x}; su bob -c {x}
		env {x}; env A=1 -u B {x}; env - {x}; env -S a_{x}; env PATH={x} ls; env {x}=1 ls; env A=1 python -c {x}
		sudo {x}; sudo -u bob {x}; sudo --user bob {x}; sudo -E -- sh -c {x}; sudo -i ls {x}; sudo env nice -n 5 {x}
		xargs {x}; xargs -n 1 sh -c {x}; xargs -I % perl -e {x}; timeout 5 {x}; timeout -s KILL 5 ssh host ls {x}
		flock lock -c {x}; busybox sh -c {x}; ssh host scale {x}; ssh -o ProxyCommand={x} host; nohup ssh host {x}
		docker exec -u root web {x}; docker run --rm image python -c {x}; kubectl exec web -- {x}; uv run python -c {x}
		find . -exec {x} +; find . -exec ls + -exec perl -e {x} +; unknown-wrapper sh -c {x}
		bash --login -c {x}; node -p -e {x}; node --print --eval {x}; psql -c --_a_{x}; psql -c -1_{x}
		vault exec -- python -c {x}; vault bash --login -c {x}; docker run --platform arm image node -e {x}
		vault python -u -c {x}; vault node --eval={x}; vault psql -h db -c {x}; vault -- ssh host ls {x}; vault -- sed {x}`, "\n") {
		for command := range strings.SplitSeq(line, ";") {
			if (Fields{"x": "1"}).CheckPlaces(arguments(command)) == nil {
				t.Errorf("%s passes", command)
			}
		}
	}
}

func TestAPlaceholderPassesWhereItsValueIsData(t *testing.T) {
	for line := range strings.SplitSeq(`kubectl scale deploy node --replicas={x}; kubectl drain node {x}; head -n{x} f
		sh -c echo_"$1" sh {x}; bash -eu deploy.sh -c {x}; python -u deploy.py -c {x}; python -c pass {x}
		python -m tool --to={x}; node a.js --eval={x}; awk -v n={x} 1 {x}; sed -n p {x}; psql -h {x} -c select_1 {x}
		env N={x} make; sudo -u {x} ls {x}; timeout {x} make; xargs -n {x} rm; ssh {x} uptime; apt install ssh {x}
		docker run -e N={x} image:{x} serve {x}; kubectl exec {x} -- ls {x}; find {x} -exec rm {} +
		vault -- python a.py -c {x}; git checkout -- {x}; bash --login -c a sh {x}; kubectl label node {x} -e; docker run --name node -p {x} image`, "\n") {
		for command := range strings.SplitSeq(line, ";") {
			if err := (Fields{"x": "1"}).CheckPlaces(arguments(command)); err != nil {
				t.Errorf("%s: %v", command, err)
			}
		}
	}
}

func TestAValueIsFilledInOnceAndStartsNoOption(t *testing.T) {
	fields := Fields{"a": "{b} $(c)", "b": "", "n": "-1"}
	got := fields.Fill([]string{"{a}", "{b}", "{}", "{{.Name}}", "--by={n}"})
	if want := []string{"{b} $(c)", "", "{}", "{{.Name}}", "--by=-1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for arg, refused := range map[string]bool{"{n}": true, "{b}{n}": true, "{b}-rf": true, "--by={n}": false, "a{n}": false,
		"-n{b}": true, "--by={b}": false, "-n{n}": false} {
		if err := fields.CheckValues([]string{arg}); (err != nil) != refused {
			t.Errorf("%s gives %v", arg, err)
		}
	}
}

func FuzzCheckPlaces(f *testing.F) {
	f.Add("sudo -u a find -exec perl -le {x} ; --")
	f.Fuzz(func(t *testing.T, line string) {
		fields := Fields{"x": "1"}
		argv := strings.Split(line, " ")
		if fields.CheckPlaces(argv) == nil && len(fields.In(argv[0])) > 0 {
			t.Errorf("%q passes", argv)
		}
	})
}
