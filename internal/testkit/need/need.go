// Package need finds what a test needs from outside the module. Where that is
// missing the test is skipped with the reason, except in CI, where it fails.
package need

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing ends a test that cannot run on this machine.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI may not skip this test: %s", reason)
	}
	t.Skip(reason)
}

// Program returns the path of the first of the programs that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0]+" is not on PATH")
	return ""
}

// SharedFile returns the path of a file in the folder "shared" beside the repository, which holds the platforms'
// published specifications. They are not ours to ship, so without that folder the test is skipped even in CI.
func SharedFile(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	shared := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared")
	if _, err := os.Stat(shared); errors.Is(err, fs.ErrNotExist) {
		t.Skip("there is no ../shared beside the repository") // .ci/run looks for these words
	}
	path := filepath.Join(shared, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "../shared/"+name+" is missing")
	}
	return path
}
