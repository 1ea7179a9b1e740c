package connect

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// temporary matches where `go run` puts a program: its work folder, or its cache.
var temporary = regexp.MustCompile(`/go-build\d+/|/[0-9a-f]{64}-d/`)

// Program returns a path at which this binary will still be found later. If keep
// is not nil, the binary is a temporary one, and keep copies it to that path.
func Program(home string) (name string, keep func() error, err error) {
	running, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	if temporary.MatchString(filepath.ToSlash(running)) {
		name = filepath.Join(home, "bin", "gateway"+filepath.Ext(running))
		return name, func() error {
			binary, err := readSnapshot(running)
			if err != nil {
				return err
			}
			binary.target, binary.mode = name, 0o700
			return binary.write()
		}, nil
	}
	// A package manager's link outlives the version that it leads to.
	called, err := exec.LookPath(os.Args[0])
	if err == nil && sameFile(called, running) {
		running = called
	}
	name, err = filepath.Abs(running)
	return name, nil, err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a) //nolint:gosec // the user's own files
	infoB, errB := os.Stat(b) //nolint:gosec // the user's own files
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
