package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(bintest.Binary())+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("GATEWAY_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GATEWAY_LISTEN", "0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "serving": serving, "capture": capture},
	})
}

// status runs a command and checks its exit status: "status 2 gateway ask".
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exited, ok := err.(interface{ ExitCode() int })
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exited.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// capture sets a variable to what a command prints: "capture ID gateway task start Title".
func capture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec(args[1], args[2:]...))
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// serving waits for a server to take the home, and sets $URL.
func serving(ts *testscript.TestScript, _ bool, _ []string) {
	for range 4500 {
		if info, err := config.Running(ts.Getenv("GATEWAY_HOME")); err == nil {
			ts.Setenv("URL", info.URL)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	ts.Fatalf("the server did not start")
}
