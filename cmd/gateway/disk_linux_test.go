package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
)

// A limit on the size of the server's files stands in for the disk.
func TestFullDiskRefusesNewWorkLosesNothingAndRecovers(t *testing.T) {
	t.Parallel()
	ctx, m := t.Context(), newMachine(t).with("GATEWAY_DELIVERY_PACE=false")
	tg := m.withTelegram()
	running := m.serve()
	user := pairOwner(t, running, tg)
	agent, _ := homeClients(m)
	ask := m.start("ask", "Before the disk filled")
	card := showing(t, tg, user, "Before the disk filled")
	var room unix.Rlimit
	pid := running.cmd.Process.Pid
	journal, err := os.Stat(server.DatabasePath(m.home) + "-wal")
	mustDo(t, err, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &room))
	mustDo(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(journal.Size()) + 600<<10, Max: room.Max}, nil))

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
	mustDo(t, err, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: room.Max}, nil))
	tg.Press(user, card, "Approve")
	running.stderr.await(t, `(?i)telegram.*disk|disk.*telegram`)

	mustDo(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &room, nil))
	ask.wantExit(0)
	m.run("ask", "After", "--no-wait")
	showing(t, tg, user, "After")
	running.kill()
	m.serve()
	m.run("doctor", "--no-card")
	agent, _ = homeClients(m)
	for _, id := range accepted {
		_, err := agent.Get(ctx, id)
		mustDo(t, err)
	}
	if page, err := agent.List(ctx, client.Pending, ""); err != nil || len(page.Items) != len(accepted)+1 {
		t.Errorf("%d requests are pending, want %d: %v", len(page.Items), len(accepted)+1, err)
	}
}
