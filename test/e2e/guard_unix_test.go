//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/testkit/agenttest"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/need"
)

const allowGuarded = "[[rules]]\nname = 'guarded'\ntool = 'mcp__*'\naction = 'allow'\n"

// mcpPackages returns the folder with the official client, the reference servers and the conformance suite.
func mcpPackages(t *testing.T) string {
	return need.NPM(t,
		"@modelcontextprotocol/client@2.6.0", "@modelcontextprotocol/conformance@0.1.16",
		"@modelcontextprotocol/server-everything@2026.8.31", "@modelcontextprotocol/server-filesystem@2026.8.31")
}

func mcpProgram(t *testing.T, name string) string {
	return filepath.Join(mcpPackages(t), "node_modules", "@modelcontextprotocol", name, "dist", "index.js")
}

// officialClient gives a script connect, which starts a server with little of the environment.
const officialClient = `
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
const input = JSON.parse(process.argv[1]);
async function connect([command, ...args], { stateless, capabilities, env, prepare } = {}) {
  const versionNegotiation = { mode: stateless ? { pin: "2026-07-28" } : "legacy" };
  const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation });
  prepare?.(client);
  await client.connect(new StdioClientTransport({ command, args, env }));
  return client;
}
const textOf = (result) => result.content.map((part) => part.text).join("\n");
`

type scriptInput struct {
	Guarded   []string          `json:"guarded"`
	Direct    []string          `json:"direct"`
	Env       map[string]string `json:"env,omitempty"`
	Path      string            `json:"path"`
	Stateless bool              `json:"stateless"`
}

func runOfficialClient(t *testing.T, m *bintest.Machine, script string, input scriptInput) *bintest.Process {
	encoded := valueOf(json.Marshal(input))(t)
	cmd := exec.Command(need.Program(t, "node"), "--input-type=module", "-e", officialClient+script, string(encoded))
	cmd.Dir = mcpPackages(t)
	return m.Spawn(cmd)
}

func guardOf(m *bintest.Machine, name string, rest ...string) []string {
	return append([]string{bintest.Binary(), "guard", "--home", m.Home, "--name", name}, rest...)
}

func TestGuardedWriteWaitsForATapIsEditedAndWritesOnce(t *testing.T) {
	server := mcpProgram(t, "server-filesystem")
	m, _, tg, user := bintest.Paired(t)
	dir := valueOf(filepath.EvalSymlinks(t.TempDir()))(t)
	path := filepath.Join(dir, "plan.txt")
	const noisy = `echo Starting up; exec node "$0" "$1"`
	p := runOfficialClient(t, m, `
const client = await connect(input.guarded);
await client.listTools(); // the client then checks each result against its tool's schema
let result;
do {
  result = await client.callTool({ name: "write_file", arguments: { path: input.path, content: "ship on Friday" } });
  console.log(textOf(result));
} while (textOf(result).includes("has not decided"));
assert(!result.isError);
await client.close();
`, scriptInput{Guarded: guardOf(m, "files", "--wait", "300ms", "--", "sh", "-c", noisy, server, dir), Path: path})
	p.Stdout.Await(t, "(?s)has not decided.*has not decided")
	first := bintest.Offering(t, tg, user, "Edit", "mcp__files__write_file", "ship on Friday", "overwrite an existing file")
	if _, err := os.Stat(path); err == nil {
		t.Fatal("the file was written before the tap")
	}

	tg.Press(user, first, "Edit")
	bintest.PressOn(t, tg, user, "content: ship on Friday", "Pick what to change")
	tg.Reply(user, bintest.Showing(t, tg, user, "new value"), "ship on Monday")
	bintest.PressOn(t, tg, user, "Approve", "ship on Monday")
	wantParts(t, p.WantExit(0).Stdout.String(), "Successfully wrote", `{"content":"ship on Monday"}`)
	bintest.Showing(t, tg, user, "Done", "ship on Monday")
	if written := string(valueOf(os.ReadFile(path))(t)); written != "ship on Monday" {
		t.Errorf("the file holds %q", written)
	}
	if claims := strings.Count(m.Run("audit", "export"), `"run.claimed"`); claims != 1 {
		t.Errorf("there were %d runs", claims)
	}
	if cards := countCards(tg, user, "Approve"); cards != 0 {
		t.Errorf("%d cards are still open", cards)
	}
}

func TestRealCodexRaisesOneCardForAGuardedCall(t *testing.T) {
	server := mcpProgram(t, "server-filesystem")
	h := newHooked(t, coding.Codex)
	dir := valueOf(filepath.EvalSymlinks(t.TempDir()))(t)
	command := guardOf(h.m, "files", "--agent", "codex", "--", need.Program(t, "node"), server, dir)
	entry := fmt.Sprintf("\n[mcp_servers.files]\ncommand = %q\nargs = %s\nrequired = true\nstartup_timeout_sec = 120\n",
		command[0], valueOf(json.Marshal(command[1:]))(t))
	h.Write(".codex/config.toml", string(valueOf(os.ReadFile(h.Settings))(t))+entry)
	write := fmt.Sprintf(`{"path": %q, "content": "ship on Friday"}`, filepath.Join(dir, "plan.txt"))
	h.Model.On("Write the plan", agenttest.MCP("files", "write_file", write), agenttest.Say("Written."))
	h.say("/away", "You are away")
	wait := h.prompt("Write the plan")
	h.press("Approve", "mcp__files__write_file")
	h.Model.Await("Successfully wrote")
	h.showing("Done", "mcp__files__write_file")
	h.say("/back", "You are back")
	wait()
	// The hook's claim, and the guard's in its place.
	log := h.m.Run("audit", "export")
	if requests, claims := strings.Count(log, `"request.created"`), strings.Count(log, `"run.claimed"`); requests != 1 || claims != 2 {
		t.Errorf("there were %d requests and %d claims", requests, claims)
	}
}

func countCards(p emulator.Platform, user emulator.User, button string) (n int) {
	for _, message := range p.Messages(user.DM.Chat) {
		if _, has := message.Button(button); has {
			n++
		}
	}
	return n
}

const compareWithEverything = `
const capabilities = { elicitation: { form: {} }, sampling: {} };
let asked = 0;
const prepare = (client) => {
  client.setRequestHandler("elicitation/create", () => (asked++, { action: "accept", content: { name: "Ada" } }));
  client.setRequestHandler("sampling/createMessage",
    () => ({ role: "assistant", model: "scripted", content: { type: "text", text: "sampled" } }));
};
const direct = await connect(input.direct, { capabilities, prepare });
const guarded = await connect(input.guarded, { capabilities, prepare, stateless: input.stateless, env: input.env });
const call = (name, args = {}) => (client) => client.callTool({ name, arguments: args });
// The newer protocol has more members in a result, and none in a tool for tasks.
const essence = ({ _meta, ttlMs, cacheScope, resultType, ...rest }) =>
  JSON.parse(JSON.stringify(rest, (key, value) => (input.stateless && key === "execution" ? undefined : value)));
const { resources } = await direct.listResources();
for (const step of [
  (client) => ({ info: client.getServerVersion(), instructions: client.getInstructions() }),
  (client) => client.listTools(),
  (client) => client.listPrompts(),
  (client) => client.listResources(),
  (client) => client.listResourceTemplates(),
  (client) => client.readResource({ uri: resources[0].uri }),
  (client) => client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
  (client) => client.complete({
    ref: { type: "ref/prompt", name: "completable-prompt" }, argument: { name: "department", value: "E" },
  }),
  (client) => client.getPrompt({ name: "missing" }).catch(({ code, message }) => ({ code, message })),
  call("echo", { message: "<é> & \u2028" }),
  call("get-tiny-image"),
  call("get-structured-content", { location: "Chicago" }),
  call("get-sum", { a: "one", b: 2 }),
  call("trigger-elicitation-request"),
  call("trigger-sampling-request", { prompt: "hello" }),
]) {
  assert.deepEqual(essence(await step(guarded)), essence(await step(direct)), String(step));
}
assert.equal(asked, 2);

const steps = [];
await guarded.callTool({ name: "trigger-long-running-operation", arguments: { duration: 0.6, steps: 3 } },
  { onprogress: ({ progress }) => steps.push(progress) });
// The client may drop the last one, which comes with the result, and reports a round of input as progress too.
assert.deepEqual(steps.slice(0, 2), [1, 2]);
console.log(textOf(await call("get-env")(guarded)));
await Promise.all([direct.close(), guarded.close()]);
`

func TestGuardShowsTheEverythingServerAsItIs(t *testing.T) {
	server := []string{need.Program(t, "node"), mcpProgram(t, "server-everything"), "stdio"}
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprint("stateless=", stateless), func(t *testing.T) {
			t.Parallel()
			m := bintest.NewMachine(t)
			m.SaveRules(allowGuarded)
			m.Serve()
			token := m.Run("token", "create", "--agent", "assistant")
			env := map[string]string{"GATEWAY_TOKEN": token, "COPY": "Bearer " + token, "SERVER_KEY": "its own"}
			input := scriptInput{
				Direct: server, Guarded: append(guardOf(m, "all", "--"), server...), Env: env, Stateless: stateless,
			}
			environment := runOfficialClient(t, m, compareWithEverything, input).WantExit(0).Stdout.String()
			if strings.Contains(environment, token) || !strings.Contains(environment, "its own") {
				t.Errorf("the server's environment is %s", environment)
			}
			log := m.Run("audit", "export")
			requests, runs := strings.Count(log, `"request.created"`), strings.Count(log, `"run.claimed"`)
			if requests != 8 || runs != 8 {
				t.Errorf("8 calls made %d requests and %d runs", requests, runs)
			}
		})
	}
}

// withoutGlob lets the conformance suite start on Node 20, which lacks a function that no server scenario uses.
const withoutGlob = `
import { register } from "node:module";
const source = (text) => "data:text/javascript," + encodeURIComponent(text);
const fs = source('export * from "node:fs"; export { default } from "node:fs"; export const globSync = undefined;');
register(source('export const resolve = (name, context, next) => ' +
  'name === "fs" && context.parentURL.includes("/conformance/") ? ' +
  '{ url: ' + JSON.stringify(fs) + ', shortCircuit: true } : next(name, context);'));
`

// passedScenarios runs the conformance suite, and returns how many checks passed in each scenario that has no failure.
func passedScenarios(t *testing.T, m *bintest.Machine, address string) map[string]string {
	cmd := exec.Command(need.Program(t, "node"), "--import", "data:text/javascript,"+url.PathEscape(withoutGlob),
		mcpProgram(t, "conformance"), "server", "--suite", "all", "--url", address)
	cmd.Dir = t.TempDir()
	p := m.Spawn(cmd)
	bintest.AwaitClosed(t, "the conformance suite", p.Exited)
	passed := map[string]string{}
	summary := regexp.MustCompile(`(\S+): (\d+) passed, 0 failed`)
	for _, line := range summary.FindAllStringSubmatch(p.Stdout.String(), -1) {
		passed[line[1]] = line[2]
	}
	delete(passed, "Total")
	return passed
}

func TestNoConformanceCaseFailsOnlyThroughTheGuard(t *testing.T) {
	mcpPackages(t)
	t.Parallel()
	// The Go SDK has a server with all that the suite asks for.
	server := filepath.Join(t.TempDir(), "server")
	build := exec.Command("go", "build", "-o", server, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	m := bintest.NewMachine(t)
	m.SaveRules(allowGuarded)
	m.Serve()
	token := m.Run("token", "create", "--agent", "suite")
	free := valueOf(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := free.Addr().String()
	bintest.Must(t, free.Close())
	m.Spawn(exec.Command(server, "-http", address, "-stateless=false")).Stderr.Await(t, "listening")
	direct := passedScenarios(t, m, "http://"+address)
	if len(direct) < 30 {
		t.Fatalf("only these pass directly: %v", direct)
	}
	for name, upstream := range map[string][]string{"http": {"--url", "http://" + address}, "stdio": {"--", server}} {
		guard := m.Start(append([]string{"guard", "--name", name, "--listen", "127.0.0.1:0"}, upstream...)...)
		target := valueOf(url.Parse(guard.Stderr.Await(t, `(http://\S+)/mcp`)))(t)
		// The suite has no way to send a token.
		signedIn := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host
			r.Out.Header.Set("Authorization", "Bearer "+token)
		}})
		guarded := passedScenarios(t, m, signedIn.URL+"/mcp")
		guard.Kill()
		signedIn.Close()
		for scenario, checks := range direct {
			if guarded[scenario] != checks {
				t.Errorf("%s: %s passes %s checks directly, and %q through the guard", name, scenario, checks, guarded[scenario])
			}
		}
		t.Logf("%s: %d scenarios pass directly, and %d through the guard", name, len(direct), len(guarded))
	}
}
