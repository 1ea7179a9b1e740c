package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

func TestDebianPackageRunsTheMainJob(t *testing.T) {
	t.Parallel()
	dpkg, analyze := need.Program(t, "dpkg-deb"), need.Program(t, "systemd-analyze")
	dist, root := t.TempDir(), t.TempDir()
	// The first run compiles nfpm, which takes longer than a process is given.
	if out, err := exec.Command("../../packaging/deb", bintest.Binary(), runtime.GOARCH, "1.2.3-rc.1", dist).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	deb := filepath.Join(dist, "gateway_1.2.3-rc.1_"+runtime.GOARCH+".deb")
	m := bintest.NewMachine(t)
	tool := func(name string, args ...string) string {
		t.Helper()
		p := m.Spawn(exec.Command(name, args...)).WantExit(0)
		return p.Stdout.String() + p.Stderr.String()
	}
	described := tool(dpkg, "--info", deb, "control", "conffiles") + tool(dpkg, "--contents", deb)
	for _, want := range []string{
		`Version: 1\.2\.3~rc\.1`, `(?m)^/etc/gateway/gateway\.env$`, `-rw------- root/root .*/etc/gateway/gateway\.env`,
		`-rwxr-xr-x root/root .*/usr/sbin/gateway-admin`, `-rw-r--r-- .*/completions/gateway`, `/_gateway`, `/gateway\.fish`, `/doc/gateway/install\.md`,
	} {
		if !regexp.MustCompile(want).MatchString(described) {
			t.Errorf("no %s in:\n%s", want, described)
		}
	}

	tool(dpkg, "--extract", deb, root)
	unit, err := os.ReadFile(filepath.Join(root, "lib/systemd/system/gateway.service"))
	if err != nil {
		t.Fatal(err)
	}
	moved := strings.Replace(string(unit), "ExecStart=", "ExecStart="+root, 1)
	file := filepath.Join(dist, "gateway.service")
	if err := os.WriteFile(file, []byte(moved), 0o644); err != nil {
		t.Fatal(err)
	}
	if said := tool(analyze, "verify", "--man=no", file); strings.Contains(said, "gateway") {
		t.Errorf("systemd complains: %s", said)
	}
	tool(analyze, "security", "--offline=true", "--threshold=20", file)

	command := strings.Fields(regexp.MustCompile(`ExecStart=(.*)`).FindStringSubmatch(moved)[1])
	installed := func(args ...string) *bintest.Process {
		cmd := exec.Command(command[0], args...)
		cmd.Dir = root
		return m.Spawn(cmd)
	}
	tg := m.WithTelegram()
	user := bintest.PairOwner(t, installed(command[1:]...), tg)
	ask := installed("ask", "Deploy from the package?")
	bintest.PressOn(t, tg, user, "Approve", "Deploy from the package?")
	ask.WantExit(0).Stdout.Await(t, "Approved by owner")
}

func TestReleaseScriptRefusesWhatItCannotBuild(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t).With("DIST=" + t.TempDir())
	m.Spawn(exec.Command("../../packaging/build", "linux/x86")).WantExit(2).Stderr.Await(t, "not one of the targets: linux/amd64")
	m.Spawn(exec.Command("../../packaging/build", "--deb", "darwin/arm64")).WantExit(2).Stderr.Await(t, "needs a Linux target")
	m.With("VERSION=latest").Spawn(exec.Command("../../packaging/build")).WantExit(2).Stderr.Await(t, "Set VERSION")
}

func TestContainerKeepsWhatServePrintsOutOfItsLog(t *testing.T) {
	t.Parallel()
	dockerfile, err := os.ReadFile("../../Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	var entry []string
	if err := json.Unmarshal(regexp.MustCompile(`(?m)^ENTRYPOINT (.*)`).FindSubmatch(dockerfile)[1], &entry); err != nil {
		t.Fatal(err)
	}
	m := bintest.NewMachine(t).With("PATH=" + filepath.Dir(bintest.Binary()) + ":" + os.Getenv("PATH"))
	inContainer := func(args ...string) *bintest.Process {
		return m.Spawn(exec.Command(entry[0], append(entry[1:], args...)...))
	}
	server := inContainer("serve")
	m.Spawn(exec.Command("sh", "-c", "until gateway pending; do sleep 0.1; done")).WantExit(0)
	inContainer("login").WantExit(0).Stdout.Await(t, "/login/")
	server.Signal(os.Interrupt)
	if logged := server.WantExit(0).Stdout.String(); logged != "" {
		t.Errorf("the container's log has %q", logged)
	}
}
