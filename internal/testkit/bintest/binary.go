// Package bintest builds the gateway and drives it as a user would, for the tests under test/.
package bintest

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/gateway/gateway"

// BuiltVariable is an environment variable that names a gateway to test in place of a new build.
const BuiltVariable = "BUILT_GATEWAY"

// buildDir holds the built programs while the tests run.
var buildDir string

// Main runs a package's tests, and then removes what they built. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "gateway-test"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

var binary = sync.OnceValue(func() string {
	if built := os.Getenv(BuiltVariable); built != "" {
		return built
	}
	return Build("cmd/gateway")
})

// Binary returns the path of the gateway, which the first call builds.
func Binary() string { return binary() }

// Build compiles one of this module's programs and returns its path. It panics if that fails.
// The program is stripped as a release is, which also makes it quicker to link.
func Build(pkg string) string {
	if buildDir == "" {
		panic("bintest: TestMain must call bintest.Main")
	}
	goCommand("build", "-ldflags=-s -w", "-o", buildDir, path.Join(module, pkg))
	dependOnSources(pkg)
	return filepath.Join(buildDir, path.Base(pkg))
}

// listSources makes go list print the files of this module that go into a program.
const listSources = `{{if and .Module .Module.Main}}{{$dir := .Dir}}{{println .Module.GoMod}}
{{- range .GoFiles}}{{$dir}}/{{println .}}{{end}}
{{- range .EmbedFiles}}{{$dir}}/{{println .}}{{end}}{{end}}`

// dependOnSources makes go test's cached result stale when a program's source changes. The cache knows nothing of
// what a child process reads, but it records each file that the test itself looks at. It starts to record in m.Run,
// which is why Main builds nothing.
func dependOnSources(pkg string) {
	for line := range strings.Lines(goCommand("list", "-deps", "-f", listSources, path.Join(module, pkg))) {
		file := filepath.Clean(strings.TrimSuffix(line, "\n"))
		_, _ = os.Stat(file)
		_, _ = os.Stat(filepath.Dir(file)) // its time changes when a file is added, such as a migration
	}
}

func goCommand(args ...string) string {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		panic(fmt.Sprintf("go %s: %v\n%s", args[0], err, &stderr))
	}
	return string(out)
}
