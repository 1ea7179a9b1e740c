//go:build unix

package e2e

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

// The commands are the README's own, so the two cannot drift apart.
func TestQuickStartInTheReadmeWorks(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(readme), 2)
	// This fills Go's cache, which takes longer on a busy machine than a process is given.
	if out, err := exec.Command("go", "run", "../../cmd/gateway", "version").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	m := bintest.NewMachine(t)
	terminal := func(script string) *bintest.Process {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.SysProcAttr = "../..", &syscall.SysProcAttr{Setpgid: true}
		p := m.Spawn(cmd)
		t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }) // go run leaves its child behind
		return p
	}
	link := terminal(blocks[0][1]).Stdout.Await(t, `(http://\S+/login/\S+)\n`)
	ask := terminal(blocks[1][1])
	ask.Stderr.Await(t, "Waiting for a decision")

	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	submit := func(address string, form url.Values) (find func(pattern string) string) {
		resp, err := browser.PostForm(address, form)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		page, _ := io.ReadAll(resp.Body)
		return func(pattern string) string {
			match := regexp.MustCompile(pattern).FindSubmatch(page)
			if match == nil {
				t.Fatalf("no %s in:\n%s", pattern, page)
			}
			return html.UnescapeString(string(match[1]))
		}
	}
	inbox := submit(link, nil)
	base, _, _ := strings.Cut(link, "/login/")
	submit(base+"/press", url.Values{"token": {inbox(`name="token" value="(\w+)"`)}, "button": {inbox(`value="(1:approve:[^"]+)"`)}})

	if out := ask.WantExit(0).Stdout.String(); out != "Approved by owner in the inbox.\nDeploying\n" {
		t.Errorf("the second terminal shows %q", out)
	}
}
