package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/need"
)

// impatientClient gives up on a call after ten seconds, and fails if one takes that long.
const impatientClient = `
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
const [command, ...args] = process.argv.slice(1);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args }));
await client.listTools(); // the client then checks each result against its tool's schema
async function call(name, input) {
  const result = await client.callTool({ name, arguments: input }, undefined, { timeout: 10000 });
  if (result.isError) throw new Error(result.content[0].text);
  console.log(name, result.structuredContent.status);
  return result.structuredContent;
}
await call("request_approval", { title: "Deploy api?" });
let request = await call("request_approval", { title: "Deploy api?" });
while (request.status === "pending") request = await call("wait", { id: request.id });
await call("notify", { text: "Deployed it." });
await client.close();
`

func TestOfficialMCPClientWaitsAcrossCallsForOneCard(t *testing.T) {
	script := exec.Command(need.Program(t, "node"), "--input-type=module", "-e", impatientClient)
	script.Dir = need.NPM(t, "@modelcontextprotocol/sdk@1.32.3")
	m, _, tg, user := bintest.Paired(t)
	script.Args = append(script.Args, bintest.Binary(), "mcp", "--wait", "300ms", "--home", m.Home)
	p := m.Spawn(script)
	p.Stdout.Await(t, "^request_approval pending\nrequest_approval pending\nwait pending\n")
	bintest.PressOn(t, tg, user, "Approve", "Deploy api?")
	p.WantExit(0).Stdout.Await(t, "wait approved\nnotify queued\n$")
	bintest.Showing(t, tg, user, "Deployed it.")

	cards := 0
	for _, message := range tg.Messages(user.DM.Chat) {
		cards += strings.Count(message.Text, "Deploy api?")
	}
	if cards != 1 {
		t.Errorf("there are %d cards", cards)
	}
}

func TestMCPServerFinishesItsTaskWhenStdinCloses(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	cmd := exec.Command(bintest.Binary(), "mcp", "--wait", "1h")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	p := m.Spawn(cmd)
	send := func(rest string) { fmt.Fprintln(stdin, `{"jsonrpc": "2.0", `+rest+`}`) }
	const ask = `"method": "tools/call", "params": {"name": "request_approval", "arguments": {"title": "Deploy api?"}}`
	send(`"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}`)
	send(`"method": "notifications/initialized"`)
	send(`"id": 2, ` + ask)
	p.Stdout.Await(t, `no gateway is running.*"isError":true`)

	tg := m.WithTelegram()
	user := bintest.PairOwner(t, m.Serve(), tg)
	send(`"id": 3, ` + ask)
	bintest.Showing(t, tg, user, "Deploy api?")
	_ = stdin.Close()
	for line := range strings.Lines(p.WantExit(0).Stdout.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("stdout has %q", line)
		}
	}
	bintest.Showing(t, tg, user, "Deploy api?", "Withdrawn")
	if tasks := bintest.RunJSON[client.Page[client.Task]](m, "task", "list", "--all").Items; len(tasks) != 1 || tasks[0].State != client.TaskFinished {
		t.Errorf("the tasks are %+v", tasks)
	}
}
