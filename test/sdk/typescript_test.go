//go:build unix

package sdk

import (
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

var renewTypeScriptTypes = flag.Bool("typescript-types", false, "write the TypeScript SDK's wire.ts")

const (
	typeScriptTool  = "../../.ci/typescript"
	typeScriptTypes = "../../sdk/typescript/src/wire.ts"
	// toolIsMissing is typeScriptTool's exit status on a machine that lacks Node or cannot install the packages.
	toolIsMissing = 3
)

func runTypeScriptTool(t *testing.T, input io.Reader, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(need.Program(t, "bash"), append([]string{typeScriptTool}, args...)...)
	cmd.Stdin, cmd.Stderr = input, &stderr
	out, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if exited && exit.ExitCode() == toolIsMissing {
		need.Missing(t, strings.TrimSpace(stderr.String()))
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func TestTypeScriptWireTypesAreUpToDate(t *testing.T) {
	t.Parallel()
	url := bintest.NewMachine(t).Serve().Stdout.Await(t, `listening on (http://[\d.:]+)`)
	response, err := http.Get(url + "/openapi.json")
	bintest.Must(t, err)
	defer response.Body.Close()
	want := runTypeScriptTool(t, response.Body, "types")
	if *renewTypeScriptTypes {
		bintest.Must(t, os.WriteFile(typeScriptTypes, []byte(want), 0o600))
	}
	got, err := os.ReadFile(typeScriptTypes)
	bintest.Must(t, err)
	if string(got) != want {
		t.Error("wire.ts is out of date; run: go test ./test/sdk -run TestTypeScriptWireTypes -typescript-types")
	}
}

// nodeApp is a folder outside the checkout, with the packed SDK installed beside copies of its tests and examples.
type nodeApp struct{ node, dir string }

func installNodeApp(t *testing.T) nodeApp {
	// The cache of go test knows only of the files that the test itself looks at.
	for _, pattern := range []string{
		"../../sdk/typescript/*", "../../sdk/typescript/src/*", "typescript/*",
		"../../examples/typescript/*", "../../examples/typescript/*/*", typeScriptTool,
	} {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			_, _ = os.Stat(file)
		}
	}
	dir := t.TempDir()
	node := runTypeScriptTool(t, nil, "stage", dir)
	return nodeApp{node: strings.TrimSpace(node), dir: filepath.Join(dir, "app")}
}

// bareEnvironment has none of the tester's keys or settings, so that no framework reports anywhere.
func bareEnvironment(t *testing.T, variables ...string) []string {
	home := t.TempDir()
	return append(variables, "HOME="+home, "TMPDIR="+home, "OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false")
}

func TestTypeScriptSDK(t *testing.T) {
	t.Parallel()
	app := installNodeApp(t)
	for _, name := range []string{"client", "adapters", "kill"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(app.dir, "test", "sdk", "typescript", name+".test.ts")
			cmd := exec.Command(app.node,
				"--test", "--test-reporter=spec", "--test-timeout=480000", "--test-force-exit", file)
			cmd.Env = bareEnvironment(t, bintest.BuiltVariable+"="+bintest.Binary())
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	t.Run("function.ts", func(t *testing.T) { testWaitingNodeExample(t, app, "function.ts") })
	for _, framework := range nodeFrameworks {
		waiting, serverless := framework+"/waiting.ts", framework+"/serverless.ts"
		t.Run(waiting, func(t *testing.T) { testWaitingNodeExample(t, app, waiting) })
		t.Run(serverless, func(t *testing.T) { testServerlessNodeExample(t, app, serverless) })
	}
}
