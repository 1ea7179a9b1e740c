package sdk

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

// TestPythonSDK builds the wheel from a copy of the source, installs it, and runs the SDK's own tests against that.
func TestPythonSDK(t *testing.T) {
	langchain, openAI := pythonWith(t, "langchain"), pythonWith(t, "openai-agents")
	dir := t.TempDir()
	bintest.Must(t,
		os.CopyFS(filepath.Join(dir, "sdk"), os.DirFS("../../sdk/python")),
		os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples/python")))
	pip := func(args ...string) {
		runPython(t, dir, langchain, append([]string{"-m", "pip", "--disable-pip-version-check"}, args...)...)
	}
	pip("wheel", "--no-index", "--no-deps", "--no-build-isolation", "--wheel-dir", "wheels", "./sdk")
	pip("install", "--no-index", "--no-deps", "--find-links", "wheels", "--target", "installed", "gateway-consent")
	bintest.Must(t, os.RemoveAll(filepath.Join(dir, "sdk", "src")))

	t.Run("a tap in Telegram", func(t *testing.T) {
		m, server, telegram, owner := bintest.Paired(t)
		shell := &bintest.Machine{T: t, Env: append(pythonEnv(t, dir), "SHOP_DATA="+t.TempDir(),
			"GATEWAY_URL="+server.Stdout.Await(t, `listening on (http://[\d.:]+)`),
			"GATEWAY_TOKEN="+m.Run("token", "create", "--agent", "shop"))}
		app := shell.Spawn(exec.Command(langchain, filepath.Join(dir, "examples", "run.py"), "langchain_agent.guarded"))
		bintest.PressOn(t, telegram, owner, "Approve", "Run refund?", "A-17", "Pay a customer back.")
		app.WantOutput(0, "Refunded 120 for A-17.\n")
	})
	for _, suite := range []struct{ name, python string }{
		{"core", openAI}, {"langchain", langchain}, {"openai_agents", openAI},
	} {
		t.Run(suite.name, func(t *testing.T) {
			t.Parallel()
			t.Log(runPython(t, dir, suite.python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider",
				"--basetemp", filepath.Join(t.TempDir(), "pytest"), "sdk/tests/test_"+suite.name+".py"))
		})
	}
}

// pythonWith returns the interpreter of an environment that `.ci/python install` has made.
func pythonWith(t *testing.T, framework string) string {
	t.Helper()
	pins, err := os.ReadFile("../../sdk/python/tests/requirements-" + framework + ".txt")
	bintest.Must(t, err)
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		home := os.Getenv("HOME")
		cache = filepath.Join(cmp.Or(home, "/tmp"), ".cache")
	}
	environment := filepath.Join(cache, "gateway-ci", "python-"+framework)
	installed, _ := os.ReadFile(filepath.Join(environment, "requirements.txt"))
	if !bytes.Equal(installed, pins) {
		need.Missing(t, "there is no Python with the pinned "+framework+"; run .ci/python install")
	}
	return filepath.Join(environment, "bin", "python")
}

// pythonEnv has a fresh home, none of the tester's settings, and the frameworks' tracing off.
func pythonEnv(t *testing.T, dir string) []string {
	return []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), bintest.BuiltVariable + "=" + bintest.Binary(),
		"PYTHONPATH=" + filepath.Join(dir, "installed") + string(os.PathListSeparator) + filepath.Join(dir, "examples"),
		"LANGSMITH_TRACING=false", "OPENAI_AGENTS_DISABLE_TRACING=1",
	}
}

func runPython(t *testing.T, dir, python string, args ...string) string {
	t.Helper()
	env := pythonEnv(t, dir)
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, python, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that pytest stops what it started
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
