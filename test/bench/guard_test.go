package bench

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

// playServer, in its environment, makes the test binary an MCP server.
const playServer = "BENCH_PLAY_SERVER"

func serveTool() {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"order":{"type":"integer"},"note":{"type":"string"}}}`)
	server.AddTool(&mcp.Tool{Name: "status", Description: "Says where an order is.", InputSchema: schema},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "shipped"}}}, nil
		})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

// BenchmarkGuard times what the built guard adds to a call that a rule allows. Its floor is four commits on bare
// SQLite and four bare HTTP round trips (ask, claim, report, free the key), and one more MCP round trip.
// The last of these follows the result. A lone call does not wait for it, and the same call made again at once does.
func BenchmarkGuard(b *testing.B) {
	const steps = 4
	m := bintest.NewMachine(b)
	m.SaveRules("[[rules]]\nname = 'reading'\ntool = 'mcp__shop__status'\naction = 'allow'\n")
	m.Serve()
	self, err := os.Executable()
	bintest.Must(b, err)
	caller := func(cmd *exec.Cmd) func() {
		cmd.Env = m.With(playServer + "=1").Env
		c := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
		session, err := c.Connect(b.Context(), &mcp.CommandTransport{Command: cmd}, nil)
		bintest.Must(b, err)
		b.Cleanup(func() { _ = session.Close() })
		return func() {
			params := &mcp.CallToolParams{Name: "status", Arguments: json.RawMessage(`{"order":7}`)}
			result, err := session.CallTool(b.Context(), params)
			if err != nil || result.IsError {
				b.Fatalf("the call gave %+v, %v", result, err)
			}
		}
	}
	callDirectly := caller(exec.Command(self))
	callGuarded := caller(exec.Command(bintest.Binary(), "guard", "--name", "shop", "--", self))
	callGuarded()
	bare := newFloor(b)

	var direct, lone, again, least samples
	for b.Loop() {
		time.Sleep(10 * time.Millisecond) // for the last commit, which must not slow the floor
		callDirectly()                    // so that nothing timed starts from idle
		direct.time(callDirectly)
		least.time(func() {
			for range steps {
				bare.roundTrip()
				bare.commit()
			}
		})
		lone.time(callGuarded)
		again.time(callGuarded)
	}
	floor := least.medianMicros() + direct.medianMicros()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(floor, "floor-µs")
	for name, guarded := range map[string]samples{"lone": lone, "again": again} {
		added := guarded.medianMicros() - direct.medianMicros()
		b.ReportMetric(added, name+"-added-µs")
		b.ReportMetric(added/floor, name+"/floor")
	}
}
