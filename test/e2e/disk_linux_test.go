package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

// A limit on the size of the server's files stands in for the disk.
func TestFullDiskRefusesNewWorkLosesNothingAndRecovers(t *testing.T) {
	t.Parallel()
	ctx, m := t.Context(), bintest.NewMachine(t).With("GATEWAY_DELIVERY_PACE=false")
	tg := m.WithTelegram()
	running := m.Serve()
	user := bintest.PairOwner(t, running, tg)
	agent, _ := homeClients(m)
	ask := m.Start("ask", "Before the disk filled")
	card := bintest.Showing(t, tg, user, "Before the disk filled")
	var room unix.Rlimit
	pid := running.Cmd.Process.Pid
	journal, err := os.Stat(config.DatabasePath(m.Home) + "-wal")
	bintest.Must(t, err, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &room))
	bintest.Must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(journal.Size()) + 600<<10, Max: room.Max}, nil))

	var accepted []string
	for err == nil && len(accepted) < 1000 {
		var r client.Request
		if r, err = agent.Create(ctx, client.NewRequest{Title: "More", Detail: strings.Repeat("word ", 1000), NotifyAfter: 3600}, fmt.Sprint(len(accepted))); err == nil {
			accepted = append(accepted, r.ID)
		}
	}
	if refusal, ok := errors.AsType[*client.Error](err); !ok || len(accepted) == 0 || refusal.Status != http.StatusServiceUnavailable || !strings.Contains(refusal.Detail, "disk is full") {
		t.Fatalf("after %d requests: %v", len(accepted), err)
	}
	_, err = agent.Get(ctx, accepted[0])
	bintest.Must(t, err, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: room.Max}, nil))
	wantReadiness(t, agent, http.StatusServiceUnavailable, "cannot be written: its disk is full")
	tg.Press(user, card, "Approve")
	running.Stderr.Await(t, `(?i)telegram.*disk|disk.*telegram`)

	bintest.Must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &room, nil))
	ask.WantExit(0)
	wantReadiness(t, agent, http.StatusOK, "ready")
	m.Run("ask", "After", "--no-wait")
	bintest.Showing(t, tg, user, "After")
	running.Kill()
	m.Serve()
	m.Run("doctor", "--no-card")
	agent, _ = homeClients(m)
	for _, id := range accepted {
		_, err := agent.Get(ctx, id)
		bintest.Must(t, err)
	}
	if page, err := agent.List(ctx, client.Pending, ""); err != nil || len(page.Items) != len(accepted)+1 {
		t.Errorf("%d requests are pending, want %d: %v", len(page.Items), len(accepted)+1, err)
	}
}

func wantReadiness(t *testing.T, c *client.Client, status int, text string) {
	t.Helper()
	req := valueOf(http.NewRequestWithContext(t.Context(), http.MethodGet, c.URL+"/readyz", nil))(t)
	resp, err := http.DefaultClient.Do(req)
	bintest.Must(t, err)
	defer resp.Body.Close()
	if body := valueOf(io.ReadAll(resp.Body))(t); resp.StatusCode != status || !strings.Contains(string(body), text) {
		t.Errorf("/readyz answered %d %s, want %d and %q", resp.StatusCode, body, status, text)
	}
}

const smallDiskVariable = "SMALL_DISK"

// onSmallDisk returns a machine whose home is on a file system of 100 MiB. Mounting one takes a
// namespace, so the test is run again inside one, and in the outer run the result is nil.
func onSmallDisk(t *testing.T) *bintest.Machine {
	if folder := os.Getenv(smallDiskVariable); folder != "" {
		if err := unix.Mount("small", folder, "tmpfs", 0, "size=100m"); err != nil {
			need.Missing(t, "cannot mount a small file system: "+err.Error())
		}
		m := bintest.NewMachine(t)
		m.Home = filepath.Join(folder, "home")
		return m.With("GATEWAY_HOME=" + m.Home)
	}
	t.Parallel()
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), smallDiskVariable+"="+t.TempDir(), bintest.BuiltVariable+"="+bintest.Binary())
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := again.CombinedOutput()
	t.Logf("%s", out)
	switch {
	case again.ProcessState == nil:
		need.Missing(t, "cannot make a namespace: "+err.Error())
	case err != nil:
		t.Error(err)
	case strings.Contains(string(out), "--- SKIP"):
		t.SkipNow()
	}
	return nil
}

func agentOn(m *bintest.Machine, name string) *client.Client {
	info, err := config.Running(m.Home)
	bintest.Must(m.T, err)
	token := bintest.RunJSON[struct{ Token string }](m, "token", "create", "--agent", name).Token
	return &client.Client{URL: info.URL, Token: token}
}

// uploadAskAndWithdraw stores a file of the size, and leaves nothing pending.
func uploadAskAndWithdraw(t *testing.T, c *client.Client, size int) error {
	file, err := c.Upload(t.Context(), rand.Text(), make([]byte, size))
	if err != nil {
		return err
	}
	r, err := c.Create(t.Context(), client.NewRequest{Title: "More", Attachments: []string{file.ID}}, "")
	if err != nil {
		return err
	}
	_, err = c.Cancel(t.Context(), r.ID)
	bintest.Must(t, err)
	return nil
}

// fillUp has an agent store files, from the largest to small ones, until each size is refused.
func fillUp(t *testing.T, c *client.Client) {
	t.Helper()
	for _, size := range []int{20 << 20, 2 << 20, 100 << 10, 1} {
		var err error
		for err == nil {
			err = uploadAskAndWithdraw(t, c, size)
		}
		wantNearlyFull(t, err)
	}
}

func wantNearlyFull(t *testing.T, err error) {
	t.Helper()
	if client.RefusalCode(err) != "limit_exceeded" || !strings.Contains(err.Error(), "disk is nearly full") {
		t.Fatalf("got %v, want a refusal for the disk", err)
	}
}

func TestOneAgentThatFillsASmallDiskStopsNobodyElse(t *testing.T) {
	m := onSmallDisk(t)
	if m == nil {
		return
	}
	running := m.Serve()
	fillUp(t, agentOn(m, "greedy"))

	other, owner := homeClients(m)
	asked := valueOf(other.Create(t.Context(), client.NewRequest{Title: "Deploy"}, ""))(t)
	valueOf(owner.Decide(t.Context(), asked.ID, client.NewDecision{Action: client.Approve}))(t)
	wantReadiness(t, other, http.StatusOK, "ready")

	running.Kill()
	m.Serve()
	wantSays(m, 0, "`gateway agent prune` can free", "agent", "remove", "greedy")
	wantSays(m, 0, "greedy now has 0 B stored", "agent", "prune", "greedy")
	other, _ = homeClients(m)
	bintest.Must(t, uploadAskAndWithdraw(t, other, 20<<20))
}

func TestOnANearlyFullDiskOnlyNewWorkIsRefused(t *testing.T) {
	m := onSmallDisk(t)
	if m == nil {
		return
	}
	ctx, running := t.Context(), m.Serve()
	agent, owner := homeClients(m)
	agentOn(m, "old")
	asking := client.NewRequest{Title: "Build", Kind: "command", Command: &client.Command{Argv: []string{"make"}}}
	asked := valueOf(agent.Create(ctx, asking, "key"))(t)

	var disk unix.Statfs_t
	bintest.Must(t, unix.Statfs(m.Home, &disk))
	filler := filepath.Join(m.Home, "..", "filler")
	bintest.Must(t, os.WriteFile(filler, make([]byte, disk.Bavail*uint64(disk.Bsize)-4<<20), 0o600))

	_, err := agent.Create(ctx, client.NewRequest{Title: "More"}, "")
	wantNearlyFull(t, err)
	_, err = owner.Upload(ctx, "photo.jpg", make([]byte, 3<<20))
	wantNearlyFull(t, err)
	valueOf(agent.Create(ctx, asking, "key"))(t)
	valueOf(owner.Decide(ctx, asked.ID, client.NewDecision{Action: client.Approve}))(t)
	valueOf(agent.Claim(ctx, asked.ID, client.Claim{ClaimID: "mine", Command: asking.Command}))(t)
	valueOf(agent.Report(ctx, asked.ID, client.Outcome{ClaimID: "mine", State: "failed", Output: "no rule"}))(t)
	wantReadiness(t, agent, http.StatusOK, "ready")
	m.Run("token", "revoke", bintest.RunJSON[struct{ ID string }](m, "token", "create", "--agent", "old").ID)
	m.Run("agent", "remove", "old")
	running.Kill()
	m.Serve()
	wantSays(m, 1, "16 MiB is kept in reserve; agents' new work is refused", "doctor", "--no-card")

	bintest.Must(t, os.Remove(filler))
	m.Run("ask", "After", "--no-wait")
}
