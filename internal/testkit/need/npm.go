package need

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

var pinned = regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*@\d+\.\d+\.\d+([-+][\w.+-]+)?$`)

// NPM returns a folder whose node_modules holds the packages, each given as
// name@version. They are installed once, without their install scripts, under the
// user's cache folder. Other tests share the folder, so write nothing in it.
func NPM(t testing.TB, packages ...string) (dir string) {
	t.Helper()
	if len(packages) == 0 || slices.ContainsFunc(packages, func(p string) bool { return !pinned.MatchString(p) }) {
		t.Fatalf("name packages with exact versions, such as jose@6.3.1, not %q", packages)
	}
	Program(t, "node")
	cache, err := os.UserCacheDir()
	if err != nil {
		Missing(t, "there is no cache folder for npm packages: "+err.Error())
	}
	packages = slices.Sorted(slices.Values(packages))
	sum := sha256.Sum256([]byte(strings.Join(packages, " ")))
	dir = filepath.Join(cache, "gateway-tests", "npm", fmt.Sprintf("%s-%x", filepath.Base(packages[0]), sum[:6]))
	if err := install(dir, packages); err != nil {
		Missing(t, fmt.Sprintf("cannot install %s from npm: %v", strings.Join(packages, ", "), err))
	}
	return dir
}

// install makes dir appear whole or not at all. The lock keeps tests that start together from each downloading it.
func install(dir string, packages []string) (err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A killed test leaves one of these behind, and perhaps an npm that still writes to it.
	leftovers, _ := filepath.Glob(dir + ".part*")
	for _, old := range leftovers {
		_ = os.RemoveAll(old)
	}
	part, err := os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+".part")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(part)) }()
	args := []string{"install", "--prefix", part, "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"}
	if out, err := exec.Command("npm", append(args, packages...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return os.Rename(part, dir)
}
