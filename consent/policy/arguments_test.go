package policy

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSafeCommandsAreGrantedWithOtherArguments(t *testing.T) {
	for want, scripts := range map[string][]string{
		"git commit": {
			`git commit -m "Fix the parser"`, `git commit -am 'See https://example.com/a, and ../b'`,
			`git commit -qma`,
			"git commit -m \"Say \\\"a=b\\\"\n\nIt costs \\$5!\"", `git commit --message=/health -- a.go`,
		},
		"git diff":         {`git diff HEAD~1`, `git diff HEAD^ -- config`, `git diff --cached -U5 main..HEAD`},
		"git log":          {`git log --oneline -5`, `git log --format="%h %s" -n 3`, `git log -n3 --grep a`},
		"git show":         {`git show HEAD:src/a.go`, `git show --stat HEAD@{1}`},
		"git status":       {`git status -sb`, `git status --porcelain=v2 -uno`},
		"git branch":       {`git branch`, `git branch --list`, `git branch -avv --sort refname`},
		"git add":          {`git add .`, `git add -A ./src/a.go`},
		"go test":          {`go test ./... -run X`, `go test -race -count=1 -run 'TestA|TestB/x$' ./a`},
		"go vet":           {`go vet ./...`},
		"npm test":         {`npm test`, ` npm test # quick`, `npm test -- src/a.test.ts -t "adds up"`, `npm test -- test/a.js`},
		"cargo test":       {`cargo test`, `cargo test --package core parser::tests -- --nocapture`},
		"cargo clippy":     {`cargo clippy --all-targets -- -D warnings`},
		"pytest":           {`pytest -xvs tests/test_a.py::test_b`, `pytest -k a --tb=short app/a_test.py`},
		"python -m pytest": {`python -m pytest tests`, `python -m pytest tests/unit/`},
		"gh pr view":       {`gh pr view 12 --json title,body`},
	} {
		for _, script := range scripts {
			if got := command(t, script); len(got) != 1 || got[0].Reach != Subcommand || got[0].What != want {
				t.Errorf("%s needs %+v, want %s", script, got, want)
			}
		}
	}
}

func TestOtherArgumentsAreGrantedOnlyAsWritten(t *testing.T) {
	for kind, scripts := range map[string][]string{
		"not listed": {
			`git push`, `git stash drop`, `terraform apply`, `npm run build`, `./git status`, `git -C a status`,
		},
		"writes":    {`git branch -D a`, `git branch a`, `git branch -v a`, `git branch -- a`, `git commit --amend`},
		"does less": {`git add -n .`, `git commit --dry-run`, `cargo test --no-run`, `pytest --collect-only`},
		"skips more": {
			`git commit --no-verify -m a`, `git add -f .env`, `cargo test -- --ignored`, `go test -tags live`,
		},
		"makes a file": {
			`git diff --output=a`, `git log --output a`, `go build -o a`, `go test -coverprofile=a`,
			`pytest --basetemp=src`,
		},
		"starts a program": {
			`git diff --ext-diff`, `go test -exec a`, `go vet -vettool=a`, `go build -ldflags=-s`, `pytest -p a`,
			`cargo test --config a`, `npm test --script-shell=a`, `gh pr view --web`, `gh pr view --json a --jq env`,
		},
		"abbreviated": {`git commit --am`, `git commit --mess a`, `git branch --del a`, `git diff --out=a`},
		"bundled": {
			`git commit -anm a`, `git branch -aD`, `git add -Af .`, `git add -`, `go test -pkgdir a`, `go test -vx`,
			`git commit -5`, `git add --all=a`, `git diff '--stat[=]'`,
		},
		"no value": {
			`git commit -m`, `git commit -m --amend`, `git diff --stat --output=a`, `git diff -U /etc/a`,
			`pytest -k @a`,
		},
		"after dashes": {`git commit -- -m ../a`, `npm test -t scripts/wipe.js`, `npm test -- -u`, `git add -- -- a`},
		"other code": {
			`go test example.com/a`, `go test all`, `go build a.go`, `pytest scripts/wipe.py`, `pytest latest.py`,
			`pytest wipe.py::test_a`, `pytest @tests`, `npm test scripts`, `npm test test/A=b`, `cargo build a`,
			`pytest tests/scripts/reset_db.py`, `pytest tests/reset_db.py`, `npm test -- test/scripts/reset.js`,
			`pytest scripts/wipe_test_db.py`, `npm test -- scripts/reset-test-db.js`, `npm test -- test-data/wipe.js`,
		},
		"another place": {
			`git add ../a`, `git add /etc/a`, `git add a/../../b`, `git add :/`, `git add ''`, `git show HEAD:../a`,
			`git diff C:a b`, `git diff '..\a' b`, `git diff --no-index a b`, `git commit -F a`, `go test -C a`,
			`go test ./../a`, `gh pr view https://example.com/1`, `gh pr view 1 -R a/b`,
		},
		"hidden": {
			`git diff .git/config a`, `git show HEAD:.claude/settings.json`, `git add .env`, `git diff a/.aws/keys b`,
		},
	} {
		for _, script := range scripts {
			if got := command(t, script); len(got) != 1 || got[0].Reach != SameCommand {
				t.Errorf("%s: %q needs %+v", kind, script, got)
			}
		}
	}
}

// Any run of an entry's options is accepted, until an unlisted word is put anywhere among them.
func TestOneUnlistedWordMakesACommandExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(all []string) string { return all[random.IntN(len(all))] }
	unlisted := []string{"--force", "--output=a", "-D", "-vD", "-exec", "--config", "/etc/a", "../a", "@a"}
	for range 5000 {
		entry := safeCommands[random.IntN(len(safeCommands))]
		name := strings.Fields(pick(strings.Split(entry.names, ",")))
		var args [][]string
		for option := range strings.FieldsSeq(entry.options) {
			if random.IntN(4) == 0 {
				args = append(args, spell(option, entry.bundles, random.IntN(2) == 0))
			}
		}
		random.Shuffle(len(args), func(i, j int) { args[i], args[j] = args[j], args[i] })
		words := slices.Concat(name, slices.Concat(args...))
		if got, says := findSafe(words); !slices.Equal(got, name) || says == "" {
			t.Fatalf("%q is not accepted", words)
		}
		args = slices.Insert(args, random.IntN(len(args)+1), []string{pick(unlisted)})
		words = slices.Concat(name, slices.Concat(args...))
		if got, _ := findSafe(words); got != nil {
			t.Fatalf("%q is accepted", words)
		}
	}
}

// spell writes an option of the table as it is typed.
func spell(option string, bundles, attached bool) []string {
	name, joint := strings.TrimRight(option, "[=]"), "="
	if bundles && len(name) == len("-n") {
		joint = ""
	}
	switch {
	case option == "-NUMBER":
		return []string{"-12"}
	case name != option && attached:
		return []string{name + joint + "value"}
	case strings.HasSuffix(option, "="):
		return []string{name, "value"}
	}
	return []string{name}
}

func FuzzCommandNeeds(f *testing.F) {
	for _, seed := range []string{`git add a && git commit -am "b" && git push`, `go test -run=a ./b`, `pytest -xk a -- -`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		needs, err := scope{tool: "Bash", dir: project}.commandNeeds(script, nil)
		if err != nil || len(needs) == 0 || len(needs) > maxNeeds {
			t.Fatalf("it needs %+v, %v", needs, err)
		}
		if name, _ := findSafe(append(strings.Fields(script), "--output=a")); name != nil {
			t.Fatalf("%q hides the option after it", script)
		}
	})
}
