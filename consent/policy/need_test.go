package policy

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/mediation/card"
)

const project = "/srv/app"

func needsOf(t *testing.T, tool, dir string, input map[string]string) []Need {
	t.Helper()
	raw, _ := json.Marshal(input)
	needs, err := Needs(Call{Tool: tool, Input: raw, Host: "laptop", Dir: dir})
	if err != nil || len(needs) == 0 {
		t.Fatalf("%s needs %v, %v", raw, needs, err)
	}
	return needs
}

func command(t *testing.T, script string) []Need {
	t.Helper()
	return needsOf(t, "Bash", project, map[string]string{"command": script})
}

func covers(granted, asked []Need) bool {
	return !slices.ContainsFunc(asked, func(n Need) bool {
		return !slices.ContainsFunc(granted, func(g Need) bool { return g.Key == n.Key || g.Key == n.ExactKey })
	})
}

func TestOtherCommandsAreGrantedOnlyAsWritten(t *testing.T) {
	for kind, scripts := range map[string][]string{
		"wrapper": {
			`sudo git status`, `env git status`, `/usr/bin/timeout go test`, `xargs rm`, `time git status`,
			`npx jest`, `uv run pytest`,
		},
		"interpreter": {
			`bash build`, `Python3.12 manage`, `sh -c 'git status'`, `yarn node a`, `go run .`,
			`docker compose run app`, `eval git status`,
		},
		"pipeline": {
			`git log | head`, `git log |& cat`, `git status || ls`, `git status; ls`, "git status\nls",
			`git status &`, `! git diff`,
		},
		"redirection": {
			`git log > a`, `go test 2>&1`, `git apply < a`, "git apply <<E\na\nE", `git status && ls > a`,
		},
		"substitution": {
			`git add $(ls)`, "git add `ls`", `git add "$A"`, `git add ${A}`, `git diff <(ls)`, `git add $((1))`,
			`git add $'a'`, `git add $"a"`,
		},
		"expansion": {
			`git add *`, `git add {a,b}`, `git add a{1..3}`, `git add ~`, `git add a\ b`, `git add =ls`,
			`git add --a=~`,
		},
		"assignment": {`A=b git status`, `A=b && git status`, `export A=b && git status`, `npm test A=b`},
		"shell state": {
			`cd sub && git status`, `(git status)`, `{ git status; }`, `test a -a -v b`, "git status # \\\nls",
			"git status\r",
		},
		"no one subcommand": {
			`ls`, `rm build`, `make test`, `./gradlew test`, `npm run`, `git stash`, `"git status" now`,
			`git "status`, ``,
		},
		"long chain": {`git a && git b && git c && git d && git e`},
	} {
		for _, script := range scripts {
			if got := command(t, script); len(got) != 1 || got[0].Reach != SameCommand || covers(got, command(t, script+" z")) {
				t.Errorf("%s: %q needs %+v", kind, script, got)
			}
		}
	}
}

func TestAChainPassesWhenEachPartDoes(t *testing.T) {
	granted := slices.Concat(command(t, `git add a && git commit -m a`), command(t, `python check.py`), command(t, `gh pr view 1`))
	for script, want := range map[string]bool{
		`git commit -m b`: true, "git add b &&\n python check.py && git commit -m 'a && b'": true,
		`git add b && git push`: false, `git add b && python check.py --all`: false, `git add b; git commit`: false,
		`cd .. && git add b`: false, `./git add b`: false, `gh pr merge 1`: false,
	} {
		if covers(granted, command(t, script)) != want {
			t.Errorf("%q: want covered %v", script, want)
		}
	}
}

func TestAGrantFromAChainKeepsWhatCameFirst(t *testing.T) {
	granted := command(t, `git add a && git commit -m a && git push`)
	for script, want := range map[string]bool{
		`git add a && git commit -m a && git push`:    true,
		`git add -A && git commit -m a && git push`:   false,
		`git add a && git commit -m b && git push`:    false,
		`git commit -m b`:                             true,
		`git push`:                                    false,
		`git add b && git push`:                       false,
		`git add b && git commit -m b && git push -f`: false,
	} {
		if covers(granted, command(t, script)) != want {
			t.Errorf("%q: want covered %v", script, want)
		}
	}
	exact := []Need{{Key: command(t, `pytest tests/a`)[0].ExactKey}}
	if !covers(exact, command(t, `pytest tests/a`)) || covers(exact, command(t, `pytest tests/a && pytest tests/b`)) {
		t.Error("a grant for one command as written must cover just that")
	}
}

func TestTheCheckBeforeAnExactCommandCannotBeEmptied(t *testing.T) {
	for shown, emptied := range map[string]string{
		`go test ./... && ./deploy.sh`:            `go test -run NoSuchTest . && ./deploy.sh`,
		`git diff --exit-code && npm publish`:     `git diff && npm publish`,
		`go test ./a && go test ./b && ./ship.sh`: `go test ./a && ./ship.sh`,
	} {
		granted := command(t, shown)
		if !covers(granted, granted) || covers(granted, command(t, emptied)) {
			t.Errorf("a grant for %q must cover it, and not %q", shown, emptied)
		}
	}
}

func TestWhatComesWithACallIsPartOfTheMatch(t *testing.T) {
	npmTest := func(members string) Call {
		return Call{Tool: "Bash", Input: json.RawMessage(`{"command":"npm test"` + members + `}`), Dir: project}
	}
	with := func(change func(*Call)) Call {
		c := npmTest("")
		change(&c)
		return c
	}
	// The calls of one group cover each other, and none of another.
	groups := [][]Call{
		{npmTest(""), npmTest(`,"description":"Run the tests","timeout":5`), npmTest(`,"description":"Again"`)},
		{npmTest(`,"description":"network-access https://a.example:443"`)},
		{npmTest(`,"description":"network-access https://b.example:443"`)},
		{npmTest(`,"dangerouslyDisableSandbox":true`), npmTest(`,"dangerouslyDisableSandbox":true,"description":"A"`)},
		{npmTest(`,"dangerouslyDisableSandbox":false`)},
		{npmTest(`,"workdir":"a"`), npmTest(`,"workdir":"a","description":"A"`)},
		{npmTest(`,"workdir":"b"`)},
		{npmTest(`,"description":{"host":"a"}`)},
		{with(func(c *Call) { c.Detail = "It may write to /etc." })},
		{with(func(c *Call) { c.Detail = "It may write to /tmp." })},
		{with(func(c *Call) { c.RequestedBy = "a" })},
		{with(func(c *Call) { c.Links = []string{"https://a.example"} })},
		{with(func(c *Call) { c.Labels = map[string]string{"env": "prod"} })},
		{with(func(c *Call) { c.Labels = map[string]string{"env": "test"} })},
	}
	groupOf := map[string]int{}
	for i, calls := range groups {
		for _, c := range calls {
			needs, err := Needs(c)
			if err != nil || len(needs) != 1 || (needs[0].With == "") != (i == 0) {
				t.Fatalf("%+v needs %+v, %v", c, needs, err)
			}
			groupOf[needs[0].Key] = i
		}
		if len(groupOf) != i+1 {
			t.Fatalf("the calls of group %d differ from each other, or are like earlier ones", i)
		}
	}
}

func TestACardSaysWhatItsGrantCovers(t *testing.T) {
	for input, want := range map[string]string{
		`{"command":"git push origin feature"}`: "exactly git push origin feature",
		`{"command":"git branch --list"}`:       "git branch with options that only list branches",
		`{"command":"gh pr checks 1 && gh pr merge 1"}`: "gh pr checks with any number; " +
			"exactly gh pr merge 1 after gh pr checks 1",
		`{"command":"make","dangerouslyDisableSandbox":true}`: "exactly make, with dangerouslyDisableSandbox on",
		`{"command":"make","description":"network-access https://a.example:443"}`: "exactly make, " +
			"with network-access https://a.example:443",
	} {
		needs, err := Needs(Call{Tool: "Bash", Input: json.RawMessage(input), Host: "laptop", Dir: project})
		if err != nil {
			t.Fatal(err)
		}
		if got := card.PlainText([]card.Block{card.Line(Describe("", needs)...)}); got != want+", in /srv/app on laptop" {
			t.Errorf("%s is described as %q", input, got)
		}
	}
}

func TestOnlyKnownOrRepeatableToolsAreGranted(t *testing.T) {
	for tool, want := range map[string]Reach{
		"Read": SameCall, "WebFetch": SameCall, "Write": SameCall, "PowerShell": SameCommand,
		"refund": "", "mcp__fs__Read": "", "mcp__ci__Bash": "", "Agent": "",
	} {
		needs, err := Needs(Call{Tool: tool, Input: json.RawMessage(`{"command":"git status"}`), Dir: project})
		var got Reach
		if len(needs) > 0 {
			got = needs[0].Reach
		}
		if err != nil || got != want {
			t.Errorf("%s needs %+v, %v", tool, needs, err)
		}
	}
	inOtherShell := needsOf(t, "Bash", project, map[string]string{"command": "git status", "shell": "python"})
	if inOtherShell[0].Reach != SameCommand {
		t.Errorf("with an unknown member it needs %+v", inOtherShell)
	}
}

func TestAGrantNamesTheWholeToolItsInputAndItsPlace(t *testing.T) {
	needs := func(c Call) []Need {
		got, err := Needs(c)
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	call := func(tool, input string) Call {
		return Call{Tool: tool, Input: json.RawMessage(input), Host: "laptop", Dir: project, Repeatable: true}
	}
	const query, status = `{"q":"a","n":1}`, `{"command":"git status"}`
	search, shell := call("mcp__docs__search", query), call("Bash", status)
	for name, tc := range map[string]struct {
		granted, asked Call
		want           bool
	}{
		"keys in another order":   {search, call(search.Tool, `{"n": 1.0, "q": "a"}`), true},
		"other input":             {search, call(search.Tool, `{"q":"b","n":1}`), false},
		"another server":          {search, call("mcp__web__search", query), false},
		"the bare name":           {search, call("search", query), false},
		"another description":     {shell, call("Bash", `{"command":"git status -s","description":"Look"}`), true},
		"a server's Bash":         {shell, call("mcp__ci__Bash", status), false},
		"a server's Bash, wider":  {call("mcp__ci__Bash", status), call("mcp__ci__Bash", `{"command":"git status -s"}`), false},
		"a server's Write":        {call("Write", `{"file_path":"a"}`), call("mcp__fs__Write", `{"file_path":"a"}`), false},
		"an unknown member":       {shell, call("Bash", `{"command":"git status","dangerouslyDisableSandbox":true}`), false},
		"a member in other case":  {shell, call("Bash", `{"command":"git status","Command":"ls"}`), false},
		"another host":            {shell, Call{Tool: "Bash", Input: shell.Input, Host: "server", Dir: project}, false},
		"a folder below":          {shell, Call{Tool: "Bash", Input: shell.Input, Host: "laptop", Dir: project + "/sub"}, false},
		"no folder to widen in":   {Call{Tool: "Bash", Input: shell.Input}, Call{Tool: "Bash", Input: json.RawMessage(`{"command":"git status -s"}`)}, false},
		"secrets that mask alike": {call("login", `{"password":"aaaa1111aaaa"}`), call("login", `{"password":"bbbb2222bbbb"}`), false},
	} {
		if covers(needs(tc.granted), needs(tc.asked)) != tc.want {
			t.Errorf("%s: want covered %v", name, tc.want)
		}
	}
	if got := needs(Call{Tool: "deploy"}); got != nil {
		t.Errorf("a call with no input can be granted as %+v", got)
	}
}

func TestEditsWidenOnlyToOrdinaryFilesUnderTheFolder(t *testing.T) {
	widens := func(dir, file string) bool {
		return needsOf(t, "Write", dir, map[string]string{"file_path": file, "content": "a"})[0].Reach == Edits
	}
	for _, tc := range [][2]string{
		{project, project + "/a.go"}, {project + "/", "src/é b.go"}, {project, "./a"}, {"/w", "a"}, {`C:\app`, `C:\app\src\a.go`},
		{project + "/.claude/worktrees/fix", "a.go"},
	} {
		if !widens(tc[0], tc[1]) {
			t.Errorf("%s in %s is not an ordinary edit", tc[1], tc[0])
		}
	}
	for dir, files := range map[string][]string{
		project: {
			"", "/etc/a", project, project + "2/a", project + "/../a", "a/../../b", "~/a", "\u00a0/etc/a", `..\a`, ".git/config", "sub/.GIT/config", "GIT~1/config",
			"opencode.json", ".claude/settings.json", ".mcp.json", ".env", "CLAUDE.md", "sub/Agents.MD",
			"AGENTS.md.", "AGENTS.md ", "AGENTS.md::$DATA", "AGENTS\u200c.md",
		},
		`C:\app`: {`D:\app\a`, `C:\app\.git\config`, `\\host\a`},
		"/":      {"etc/a"}, `C:\`: {"a"}, "": {"a"}, "app": {"a"},
		project + "/.git": {"config"}, project + "/.git/worktrees/a": {"config"}, "/home/a/.claude": {"settings.json"},
	} {
		for _, file := range files {
			if widens(dir, file) {
				t.Errorf("%q in %q counts as an ordinary edit", file, dir)
			}
		}
	}
}

func TestAPatchWidensOnlyIfAllOfItsFilesDo(t *testing.T) {
	granted := needsOf(t, "Edit", project, map[string]string{"file_path": "a", "old_string": "a", "new_string": "b"})
	patch := func(lines ...string) string {
		return "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch"
	}
	for text, want := range map[string]bool{
		patch("*** Add File: a", "+*** Add File: /a", "*** Update File: b"): true,
		patch("*** Add File: a", "*** Delete File: b"):                      false,
		patch("*** Update File: a", "*** Move to: b"):                       false,
		patch("*** Update File: a", "*** Move to: .git/config"):             false,
		patch("*** Add File: a", "  *** Add File: ../b"):                    false,
		patch("*** Add File: a", "*** Folder: /"):                           false,
		"cd / && apply_patch <<E\n" + patch("*** Add File: a"):              false,
		patch(): false,
	} {
		if covers(granted, needsOf(t, "apply_patch", project, map[string]string{"command": text})) != want {
			t.Errorf("%q: want covered %v", text, want)
		}
	}
}
