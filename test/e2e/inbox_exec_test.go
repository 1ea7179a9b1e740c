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
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// inboxUser is the owner, in a browser with no script.
type inboxUser struct {
	t    *testing.T
	base string
	http *http.Client
	// live is what the inbox's stream of changes has sent.
	live bintest.Output
}

func signInToInbox(t *testing.T, server *bintest.Process) *inboxUser {
	base, secret, _ := strings.Cut(server.Stdout.Await(t, `(http://\S+/login/\S+)\s`), "/login/")
	jar, _ := cookiejar.New(nil) // it has no way to fail
	u := &inboxUser{t: t, base: base, http: &http.Client{Jar: jar}}
	u.send(http.MethodPost, "/login/"+secret, nil)
	stream := u.open(http.MethodGet, "/live", nil)
	go func() {
		defer stream.Close()
		_, _ = io.Copy(&u.live, stream) // until the test ends
	}()
	return u
}

func (u *inboxUser) open(method, path string, form url.Values) io.ReadCloser {
	u.t.Helper()
	r, err := http.NewRequestWithContext(u.t.Context(), method, u.base+path, strings.NewReader(form.Encode()))
	if err != nil {
		u.t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := u.http.Do(r)
	if err != nil {
		u.t.Fatal(err)
	}
	if response.StatusCode != http.StatusOK {
		u.t.Fatalf("%s %s: %s", method, path, response.Status)
	}
	return response.Body
}

func (u *inboxUser) send(method, path string, form url.Values) string {
	u.t.Helper()
	body := u.open(method, path, form)
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		u.t.Fatal(err)
	}
	return string(text)
}

// await reads a page at each change until it matches, and returns the pattern's last group.
func (u *inboxUser) await(path, pattern string) string {
	u.t.Helper()
	var match []string
	emulator.Wait(u.t, &u.live, pattern+" at "+path, func() bool {
		match = regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(u.send(http.MethodGet, path, nil))
		return match != nil
	})
	return html.UnescapeString(match[len(match)-1])
}

// tap waits for a button, presses it, and returns its request's id.
func (u *inboxUser) tap(path, label string) string {
	u.t.Helper()
	data := u.await(path, `value="([^"]+)" class="\w*">`+label+`<`)
	u.press(data)
	return strings.Split(data, ":")[2]
}

func (u *inboxUser) press(data string) {
	u.t.Helper()
	u.send(http.MethodPost, "/press", url.Values{"button": {data}, "token": {u.await("/", `name="token" value="(\w+)"`)}})
}

// markedJob is a command that adds a line to a file each time it starts, and then waits for its stdin to end.
type markedJob struct {
	m      *bintest.Machine
	marker string
}

func newMarkedJob(m *bintest.Machine) markedJob {
	return markedJob{m, filepath.Join(m.T.TempDir(), "marker")}
}

func (j markedJob) exec() (p *bintest.Process, finish func()) {
	j.m.T.Helper()
	cmd := exec.Command(bintest.Binary(), "exec", "--title", "Migrate?", "--key", "migrate", "--",
		"sh", "-c", `echo started >> "$0"; echo working; cat; echo done`, j.marker)
	stdin, hold, err := os.Pipe()
	if err != nil {
		j.m.T.Fatal(err)
	}
	defer stdin.Close()
	cmd.Stdin, finish = stdin, func() { _ = hold.Close() }
	p = j.m.Spawn(cmd)
	j.m.T.Cleanup(finish)
	return p, finish
}

func (j markedJob) wantStarts(want int) {
	j.m.T.Helper()
	lines, _ := os.ReadFile(j.marker) // with no start there is no file
	if got := strings.Count(string(lines), "\n"); got != want {
		j.m.T.Fatalf("the command has started %d times, want %d", got, want)
	}
}

// wantPendingRun checks what gateway pending says, from the home and with a token.
func wantPendingRun(m *bintest.Machine, id string, state client.RunState) {
	m.T.Helper()
	for _, shell := range []*bintest.Machine{m, m.With("GATEWAY_TOKEN=" + m.Run("token", "create", "--agent", "cli"))} {
		items := bintest.RunJSON[client.Page[client.Request]](shell, "pending").Items
		if len(items) != 2 || items[0].State != client.Pending || items[1].ID != id || items[1].Run.State != state {
			m.T.Fatalf("pending gives %+v, want a request and then %s as %s", items, id, state)
		}
		if text := shell.Run("pending"); !regexp.MustCompile(`Lunch\?\n\nID .*\n` + id + ` .* ` + string(state) + ` +Migrate\?`).MatchString(text) {
			m.T.Fatalf("pending prints:\n%s", text)
		}
	}
}

func TestCommandIsApprovedInTheInboxAndItsCardBecomesTheResult(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	u, job := signInToInbox(t, m.Serve()), newMarkedJob(m)
	run, finish := job.exec()
	u.await("/", `Approval needed.*Migrate\?`)
	job.wantStarts(0)
	id := u.tap("/", "Approve")
	run.Stdout.Await(t, "working")
	u.await("/", `card running.*>Stop<`)
	m.Run("ask", "Lunch?", "--no-wait")
	wantPendingRun(m, id, client.RunRunning)

	finish()
	run.WantExit(0)
	page := "/requests/" + id
	u.await(page, `card passed.*Exit status 0 after.*working\ndone`)
	if got := u.send(http.MethodGet, u.await(page, `href="([^"]+)" download>Download output`), nil); got != "working\ndone\n" {
		t.Errorf("the output is %q", got)
	}
	saved := filepath.Join(t.TempDir(), "proof.jws")
	if err := os.WriteFile(saved, []byte(u.send(http.MethodGet, u.await(page, `href="([^"]+)" download>Download proof`), nil)), 0o600); err != nil {
		t.Fatal(err)
	}
	if verdict := m.Run("verify", saved, "--by", "owner"); !strings.Contains(verdict, "approved by owner in the inbox") {
		t.Errorf("verify prints:\n%s", verdict)
	}
	if text := m.Run("pending"); strings.Contains(text, id) {
		t.Errorf("a run that has ended is pending:\n%s", text)
	}
	job.wantStarts(1)
}

func TestCommandIsStoppedFromTheInbox(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	u, job := signInToInbox(t, m.Serve()), newMarkedJob(m)
	run, _ := job.exec()
	id := u.tap("/", "Approve")
	run.Stdout.Await(t, "working")
	u.tap("/", "Stop")
	u.await("/requests/"+id, `card failed.*Stopped by .*owner.* in the inbox.*Ended by`)
	job.wantStarts(1)
}

func TestKilledCommandRunsAgainOnlyAfterRecoverClearAndRecheckInTheInbox(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t).With("GATEWAY_RUNS_SILENCE=2s")
	u, job := signInToInbox(t, m.Serve()), newMarkedJob(m)
	refused := func(why string) {
		t.Helper()
		again, _ := job.exec()
		again.WantExit(125).Stderr.Await(t, why)
		job.wantStarts(1)
	}
	run, finish := job.exec()
	id := u.tap("/", "Approve")
	run.Stdout.Await(t, "working")
	run.Signal(os.Kill)
	u.await("/", `card unknown.*Outcome unknown`)
	finish() // the command may have outlived its runner
	run.WantExit(-1)
	refused("unfinished")
	m.Run("ask", "Lunch?", "--no-wait")
	wantPendingRun(m, id, client.RunUnknown)

	u.tap("/", "Recover")
	u.await("/", `The runner is dead, but child processes may live on`)
	refused("unfinished")
	u.tap("/", "Clear")
	u.press("1:approve:" + id + ":")
	u.press("1:clear:" + id + ":")
	refused("tap Recheck")

	u.tap("/requests/"+id, "Recheck")
	next := u.await("/requests/"+id, `href="([^"]+)">Go to the new request`)
	run, finish = job.exec()
	finish()
	run.Stderr.Await(t, "Waiting")
	job.wantStarts(1)
	u.tap(next, "Approve")
	run.WantExit(0)
	u.await(next, `card passed`)
	u.await("/requests/"+id, `card abandoned`)
	job.wantStarts(2)

	run, _ = job.exec()
	run.WantExit(0).Stderr.Await(t, "Not run again")
	job.wantStarts(2)
}
