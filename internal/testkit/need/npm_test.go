package need

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestPackagesAreInstalledOnceAndAFailureLeavesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		Missing(t, "the stand-in for npm is a shell script")
	}
	bin, dir := t.TempDir(), filepath.Join(t.TempDir(), "set")
	script := "#!/bin/sh\necho \"$*\" >>\"$0.calls\"\n: >\"$3/installed\"\ncase $* in *broken*) echo no such package; exit 1; esac\n"
	if err := os.WriteFile(filepath.Join(bin, "npm"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)

	if err := install(dir, []string{"broken@1.0.0"}); err == nil || !strings.Contains(err.Error(), "no such package") {
		t.Fatalf("got %v", err)
	}
	if left, _ := filepath.Glob(dir + "*/installed"); len(left) > 0 {
		t.Fatalf("a failed install left %q", left)
	}
	var all sync.WaitGroup
	for range 5 {
		all.Go(func() {
			if err := install(dir, []string{"whole@1.0.0"}); err != nil {
				t.Error(err)
			} else if _, err := os.Stat(filepath.Join(dir, "installed")); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	calls, _ := os.ReadFile(filepath.Join(bin, "npm.calls"))
	if strings.Count(string(calls), "whole@1.0.0") != 1 || !strings.Contains(string(calls), "--ignore-scripts") {
		t.Errorf("npm was called with:\n%s", calls)
	}
}
