package steering_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func startWithSmallStorage(t *testing.T) rig {
	t.Parallel()
	g := gatewaytest.Start(t, nil, func(o *server.Options) {
		o.Config.TaskSilence, o.Config.StorageLimit = silence, 16<<10
	})
	return rig{g, t, g.As(g.Owner)}
}

func TestASilentTaskComesBackPastTheStorageLimit(t *testing.T) {
	g := startWithSmallStorage(t)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	id, other := g.root(), g.root()
	apitest.Must(g.Agent.FinishTask(ctx, other, client.Finish{Summary: strings.Repeat("word ", 4000)}))(t)
	g.fallSilent(id)
	go func() { _, _ = g.Agent.Mailbox(ctx, id, time.Hour) }()
	g.until(id, func(t task.Task) bool { return !t.Silent() })
}

func TestTheStorageLimitIsNotBlamedOnTheMailbox(t *testing.T) {
	g := startWithSmallStorage(t)
	parent := g.root()
	child := g.child(parent)
	// Each is shorter than the last, so the limit is met at every row that a message adds.
	for length := 16 << 10; length > 0; length -= 128 {
		message := client.NewMessage{Text: strings.Repeat(".", length), FromTask: parent}
		receipt, err := g.Agent.Send(t.Context(), child, message, "")
		if client.RefusalCode(err) != "limit_exceeded" && receipt.Status != "queued" {
			t.Fatalf("%d bytes gave %+v: %v", length, receipt, err)
		}
	}
	if strings.Contains(g.Log(), "cannot put a message") {
		t.Errorf("the log has %s", g.Log())
	}
}
