package shell

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gateway/gateway/internal/testkit/need"
)

// Every script that is taken for a chain must give bash the same commands with the same words.
// The only program in them is a function that prints its arguments, and there is no PATH.
func TestChainsAreReadAsBashReadsThem(t *testing.T) {
	bash, dir := need.Program(t, "bash"), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a"), nil, 0o600); err != nil { // for a pattern to match
		t.Fatal(err)
	}
	pieces := []string{
		" ", " ", " ", "a", "a", "1", "é", "-", "/", "=", ":", "@", ",", "..", "~", "^", "#", "!", "*", "?", "[", "]", "{", "}", "$", `\`, `"`, `"`, "'", "'",
		`""`, `"a b"`, `'$a'`, `"\""`, `"\\"`, `"\a"`, `"\$a"`, `"$"`, "\t", "\n", ";", " && show ", "&&show ", " &&\nshow ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var scripts, wants []string
	for len(scripts) < 3000 {
		picked := make([]string, 1+random.IntN(7))
		for i := range picked {
			picked[i] = pieces[random.IntN(len(pieces))]
		}
		script := "show " + strings.Join(picked, "")
		parts, ok := Chain(script)
		if !ok || slices.ContainsFunc(parts, func(p Command) bool { return p.Words[0] != "show" }) {
			continue
		}
		var want strings.Builder
		for _, p := range parts {
			fmt.Fprintf(&want, "%s\x01\x02", strings.Join(p.Words, "\x01"))
		}
		scripts, wants = append(scripts, script), append(wants, want.String())
	}
	cmd := exec.CommandContext(t.Context(), bash, "--norc", "-c",
		`PATH=/nowhere; show() { printf '%s\1' show "$@"; printf '\2'; }; while IFS= read -rd '' s; do eval "$s"; printf '\0'; done`)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"HOME=" + dir, "a=expanded"}, strings.NewReader(strings.Join(scripts, "\x00")+"\x00")
	out, err := cmd.Output()
	got := strings.Split(string(out), "\x00")
	if err != nil || len(got) != len(scripts)+1 {
		t.Fatalf("bash ran %d scripts: %v", len(got)-1, err)
	}
	for i, want := range wants {
		if got[i] != want {
			t.Errorf("%q is read as %q, but bash runs %q", scripts[i], want, got[i])
		}
	}
}

func FuzzChain(f *testing.F) {
	for _, seed := range []string{`git add a && git commit -m "a \"b\""`, `git diff HEAD~1 stash@{0}`, `a=b go test $(ls) > c`, "npm run build # a\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		parts, _ := Chain(script)
		for _, p := range parts {
			// A grant for a part covers it as a script of its own, so it must mean the same there.
			alone, ok := Chain(p.Source)
			if !ok || len(alone) != 1 || !slices.Equal(alone[0].Words, p.Words) {
				t.Fatalf("%+v is %+v by itself", p, alone)
			}
			file, _ := syntax.NewParser().Parse(strings.NewReader(p.Source), "")
			words, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=/home")}, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...)
			if err != nil || !slices.Equal(words, p.Words) {
				t.Fatalf("%q expands to %q, %v", p.Words, words, err)
			}
		}
	})
}
