//go:build unix

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

// site is a served gateway with a paired owner, and a folder to run commands in.
type site struct {
	*bintest.Machine
	server *bintest.Process
	tg     *telegram.Server
	owner  emulator.User
	dir    string
}

func newSite(t testing.TB, variables ...string) *site {
	t.Helper()
	s := &site{Machine: bintest.NewMachine(t).With(variables...).With("GATEWAY_DELIVERY_PACE=false")}
	s.tg = s.WithTelegram()
	s.server = s.Serve()
	s.owner = bintest.PairOwner(t, s.server, s.tg)
	s.dir, _ = filepath.EvalSymlinks(t.TempDir())
	return s
}

func (s *site) api() *client.Client {
	return &client.Client{URL: s.server.Stdout.Await(s.T, `listening on (http://[\d.:]+)`), Token: strings.TrimSpace(contents(s.Home, "agent.token"))}
}

func contents(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

func (s *site) write(name, text string) {
	s.T.Helper()
	// A shell writes it, or a parallel test's fork could hold it open, and keep it from being run.
	if out, err := exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, filepath.Join(s.dir, name), text).CombinedOutput(); err != nil {
		s.T.Fatalf("%v: %s", err, out)
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(bintest.Binary(), append([]string{"exec"}, args...)...)
	cmd.Dir = s.dir
	return cmd
}

func (s *site) exec(args ...string) *bintest.Process { return s.Spawn(s.command(args...)) }

// marking returns the arguments for a script that first adds a line to the marker.
func marking(script string, flags ...string) []string {
	return append(flags, "--", "sh", "-c", "echo ran >>marker; "+script)
}

func (s *site) wantRuns(n int) {
	s.T.Helper()
	if got := contents(s.dir, "marker"); got != strings.Repeat("ran\n", n) {
		s.T.Fatalf("the marker is %q, want %d lines", got, n)
	}
}

// card waits for a message with all the texts, passing over the files that come with cards.
func (s *site) card(texts ...string) emulator.Message {
	s.T.Helper()
	return emulator.WaitMessage(s.T, s.tg, s.owner.DM.Chat, func(m emulator.Message) bool {
		return m.File == nil && bintest.HoldsAll(m, texts)
	})
}

func (s *site) tap(m emulator.Message, label string) string {
	s.T.Helper()
	return emulator.WaitToast(s.T, s.tg, s.tg.Press(s.owner, m, label)).Text
}

func (s *site) approve(p *bintest.Process) *bintest.Process {
	s.T.Helper()
	s.tap(s.card(p.Request()), "Approve")
	return p
}

func wantButtons(t testing.TB, m emulator.Message, labels ...string) {
	t.Helper()
	missing := func(label string) bool { _, ok := m.Button(label); return !ok }
	if len(slices.Concat(m.Buttons...)) != len(labels) || slices.ContainsFunc(labels, missing) {
		t.Errorf("the card has %+v, want %q:\n%s", m.Buttons, labels, m.Text)
	}
}

// gated gives a command a stdin that ends when the function is called.
func gated(t testing.TB, cmd *exec.Cmd) (release func()) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	return func() { _ = stdin.Close() }
}

func TestApprovedCommandRunsOnceAsShown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("deploy", "#!/bin/sh\necho ran >>marker; printf '<%s>' \"$@\"; pwd -P; echo warning >&2; cat\n")
	s.write("plan", "password=hunter2hunter2\n")
	cmd := s.command("--attach", "plan", "--", "./deploy", "two words", "", "$HOME;*", "--json")
	stdin, _ := cmd.StdinPipe()
	p := s.Spawn(cmd)
	host, _ := os.Hostname()
	asked := s.card(p.Request(), `'two words' '' '$HOME;*' --json`, s.dir+"/deploy", host, "plan", "piped")
	s.wantRuns(0)

	s.tap(asked, "Approve")
	wantButtons(t, s.card("Running"), "Stop")
	_, _ = fmt.Fprintln(stdin, "from stdin")
	_ = stdin.Close()
	if out := p.WantExit(0).Stdout.String(); out != "<two words><><$HOME;*><--json>"+s.dir+"\nfrom stdin\n" {
		t.Errorf("stdout is %q", out)
	}
	p.Stderr.Await(t, "\nwarning\n$")
	done := s.card("Passed", "Exit status 0 after", "from stdin")
	if wantButtons(t, done); done.ID != asked.ID {
		t.Errorf("the result is in message %s, and the card was %s", done.ID, asked.ID)
	}
	s.tap(asked, "Approve")
	s.write("proof", s.Run("proof", p.Request()))
	s.Run("verify", filepath.Join(s.dir, "proof"), "--by", "owner")
	s.wantRuns(1)
}

func TestKeyGivesTheRecordedStatusUntilAskedAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("plan", "one bucket")
	job := func(flags ...string) *bintest.Process {
		return s.exec(marking("exit 7", append(flags, "--key", "nightly", "--attach", "plan")...)...)
	}
	first := job()
	asked := s.card(first.Request())
	first.Signal(syscall.SIGTERM)
	first.WantExit(125)
	s.tap(asked, "Approve")
	s.wantRuns(0)

	job().WantExit(7)
	wantButtons(t, s.card(first.Request(), "Failed", "Exit status 7"))
	s.tap(asked, "Approve")
	job().WantExit(7).Stderr.Await(t, "Not run again: .* exit status 7")
	s.exec(marking("exit 8", "--key", "nightly")...).WantExit(125).Stderr.Await(t, "other content")
	s.wantRuns(1)

	again := job("--again")
	if again.Request() == first.Request() {
		t.Error("--again made no new request")
	}
	s.wantRuns(1)
	s.approve(again).WantExit(7)
	job().WantExit(7).Stderr.Await(t, "Not run again: "+again.Request())
	s.wantRuns(2)
}

func TestCallsThatShareAKeyRunItOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var calls []*bintest.Process
	for range 5 {
		calls = append(calls, s.exec(marking("true", "--key", "k")...))
		calls[len(calls)-1].Request()
	}
	s.approve(calls[0])
	for _, p := range calls {
		bintest.AwaitClosed(t, "the end of a call", p.Exited)
		// A loser meets the winner's lock or, if it hears of the approval later, its run.
		if p.Cmd.ProcessState.ExitCode() != 0 {
			p.WantExit(125).Stderr.Await(t, "not started: (busy|unfinished)")
		}
	}
	s.wantRuns(1)
}

func TestCommandWithoutConsentNeverStarts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	denied := s.exec(marking("")...)
	s.tap(s.card(denied.Request()), "Deny")
	denied.WantExit(125).Stderr.Await(t, "not started: denied by owner")
	interrupted := s.exec(marking("")...)
	asked := s.card(interrupted.Request())
	interrupted.Signal(os.Interrupt)
	interrupted.WantExit(125)
	s.tap(asked, "Approve")
	s.card(interrupted.Request(), "Withdrawn")
	s.exec(marking("", "--expires", "1s")...).WantExit(125).Stderr.Await(t, "expired")
	s.wantRuns(0)
}

func TestCommandThatCannotRunAsksNobody(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for cause, args := range map[string][]string{
		"cannot run no-such-program": {"no-such-program"},
		"CMD is missing":             {"--"},
		"not UTF-8":                  {"echo", "caf\xe9"},
		"goes with --key":            {"--again", "true"},
		"unknown flag":               {"--nope", "true"},
		"--timeout":                  {"--timeout", "-1s", "true"},
		"not a regular file":         {"--attach", "/dev/null", "true"},
	} {
		s.exec(args...).WantExit(125).Stderr.Await(t, cause)
	}
	if open := bintest.RunJSON[client.Page[client.Request]](s.Machine, "pending").Items; len(open) > 0 {
		t.Errorf("pending lists %+v", open)
	}
}

func TestChangeWhileTheCardWaitsBlocksTheRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("plan", "one bucket")
	args := marking("", "--attach", "plan", "--key", "apply")
	p := s.exec(args...)
	p.Request()
	s.write("plan", "no buckets")
	s.approve(p).WantExit(125).Stderr.Await(t, "plan has changed")
	wantButtons(t, s.card("Not started", "plan has changed"))
	s.write("plan", "one bucket")
	s.exec(args...).WantExit(125).Stderr.Await(t, "blocked .* not retried")
	s.wantRuns(0)

	s.write("tool", "#!/bin/sh\n")
	p = s.exec("./tool")
	p.Request()
	_ = os.Remove(filepath.Join(s.dir, "tool"))
	s.approve(p).WantExit(125)
	s.card(p.Request(), "Not started", "no such file")
}

func TestSignalsReachTheCommand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.approve(s.exec("sh", "-c", `for s in INT QUIT USR1; do trap "echo got $s" $s; done; echo ready; while :; do sleep 0.05; done`))
	p.Stdout.Await(t, "ready")
	for name, signal := range map[string]os.Signal{"INT": os.Interrupt, "QUIT": syscall.SIGQUIT, "USR1": syscall.SIGUSR1} {
		p.Signal(signal)
		p.Stdout.Await(t, "got "+name)
	}
	p.Signal(syscall.SIGTERM)
	p.WantExit(143)
	s.card("Failed", "Ended by SIGTERM")
}

func TestStopAndTheTimeLimitEndACommand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.approve(s.exec("--kill-after", "2s", "sh", "-c", `trap 'echo heard' INT; echo ready; while :; do sleep 0.05; done`))
	p.Stdout.Await(t, "ready")
	running := s.card("Running")
	stop, _ := running.Button("Stop")
	emulator.WaitAcked(t, s.tg, s.tg.PressData(s.tg.NewUser("Stranger"), running, stop.Data))
	if r, err := s.api().Get(t.Context(), p.Request()); err != nil || r.Run.Stopped {
		t.Fatalf("after a stranger's Stop: %+v, %v", r.Run, err)
	}
	s.tap(running, "Stop")
	p.WantExit(137).Stdout.Await(t, "heard")
	s.card("🛑 Stopped", "Stopped by owner", "SIGKILL")

	s.approve(s.exec("--timeout", "200ms", "sleep", "600")).WantExit(130).Stderr.Await(t, "time limit")
	s.card("Failed", "time limit of 200ms")
}

func TestStoppedTaskEndsItsCommandAndVoidsItsApprovals(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	task := s.Run("task", "start", "Migrate")
	args := marking("", "--task", task, "--key", "later")
	later := s.exec(args...)
	asked := s.card(later.Request())
	later.Kill()
	s.tap(asked, "Approve")
	p := s.approve(s.exec("--task", task, "sh", "-c", "echo ready; exec sleep 600"))
	p.Stdout.Await(t, "ready")

	s.tap(emulator.WaitMessage(t, s.tg, s.owner.DM.Chat, func(m emulator.Message) bool {
		_, stoppable := m.Button("Stop")
		return stoppable && !strings.Contains(m.Text, p.Request())
	}), "Stop")
	p.WantExit(130)
	s.exec(args...).WantExit(125)
	s.exec(marking("", "--task", task)...).WantExit(125).Stderr.Await(t, "stopped")
	s.wantRuns(0)
}

func TestCommandNeverSeesTheGatewaysTokens(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token := s.Run("token", "create", "--agent", "ci")
	shell := s.With("GATEWAY_TOKEN="+token, "HEADER=Bearer "+token, "GATEWAY_SLACK_APP_TOKEN=hidden-1", "DISCORD_BOT_TOKEN=hidden-2", "OWN=kept")
	// Into a file, so that a failure does not print the tester's own variables.
	s.approve(shell.Spawn(s.command("sh", "-c", "env >seen"))).WantExit(0)
	env := contents(s.dir, "seen")
	for _, secret := range []string{token, s.tg.Token(), "hidden-"} {
		if strings.Contains(env, secret) {
			t.Errorf("the command saw %s", secret)
		}
	}
	if !strings.Contains(env, "OWN=kept\n") {
		t.Error("the command lost its own variable")
	}
}

func TestLongBinaryOutputPassesWholeAndIsRecorded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.approve(s.exec("sh", "-c", `head -c 1000000 /dev/zero; printf '\377\nlast line\n'`)).WantExit(0)
	want := strings.Repeat("\x00", 1e6) + "\xff\nlast line\n"
	r, err := s.api().Get(t.Context(), p.Request())
	if err != nil || p.Stdout.String() != want || r.Run.OutputDigest != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(want))) {
		t.Fatalf("%d bytes were passed on: %v", len(p.Stdout.String()), err)
	}
	s.tap(s.card("Passed", "last line"), "Output")
	file := emulator.WaitMessage(t, s.tg, s.owner.DM.Chat, func(m emulator.Message) bool { return m.File != nil }).File
	if len(file.Data) > 64<<10 || !strings.HasSuffix(string(file.Data), "last line\n") {
		t.Errorf("the file has %d bytes", len(file.Data))
	}
}

func TestAskOnceUsesTheApprovalUp(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	args := []string{"ask", "Send the invoices?", "--once", "--key", "invoices"}
	s.approve(s.Start(args...)).WantExit(0)
	s.Start(args...).WantExit(4).Stdout.Await(t, "already used")
	wantButtons(t, s.card("Send the invoices?", "Started"))
}
