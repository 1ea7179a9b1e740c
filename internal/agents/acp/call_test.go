package acp

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

func updateOf(t *testing.T, said string) (u sdk.ToolCallUpdate) {
	t.Helper()
	if err := json.Unmarshal([]byte(`{"toolCallId":"a",`+said+`}`), &u); err != nil {
		t.Fatal(err)
	}
	return u
}

func callOf(t *testing.T, said string) *call {
	t.Helper()
	c := &call{described: make(chan struct{})}
	c.mergeUpdate(updateOf(t, said))
	return c
}

func TestCardNamesTheFolderOfItsCommand(t *testing.T) {
	const gemini = `"title":"ls","content":[{"type":"content","content":{"type":"text","text":%q}}]`
	dir := t.TempDir()
	for said, want := range map[string]string{
		`"rawInput":{"command":"ls","workdir":"sub"}`:                    "sub",
		`"rawInput":{"command":"ls","cwd":"sub/../other"}`:               "other",
		`"rawInput":{"command":"ls","workdir":"sub","env":{}}`:           "sub",
		fmt.Sprintf(gemini, "[in sub] (List [it])"):                      "sub",
		fmt.Sprintf(gemini, "[in app/[id]]"):                             "app/[id]",
		fmt.Sprintf(gemini, "[current working directory /p] ([in sub])"): "",
	} {
		r, _ := callOf(t, `"kind":"execute",`+said).request("bot", dir)
		if r.Origin.Dir != filepath.Join(dir, want) {
			t.Errorf("%s is shown in %s", said, r.Origin.Dir)
		}
	}
}

func TestFolderThatOpenCodeIgnoresIsNotShownAsTrue(t *testing.T) {
	c := callOf(t, `"kind":"execute","rawInput":{"cwd":"/p"}`)
	c.mergeUpdate(updateOf(t, `"rawInput":{"command":"make clean","cwd":"sub"}`))
	r, _ := c.request("bot", "/p")
	if r.Origin.Dir != filepath.Clean("/p") || !r.AlwaysAsk || !strings.Contains(r.Detail, "another folder") {
		t.Errorf("it is shown in %s, with %q", r.Origin.Dir, r.Detail)
	}
}

func TestOnlyAnUpdateThatChangesTheCallVoidsItsCard(t *testing.T) {
	const inSub, bare = `{"command":"ls","workdir":"sub"}`, `{"command":"ls"}`
	for _, tc := range []struct {
		before, asked, after string
		void                 bool
	}{
		{inSub, bare, `{"workdir": "sub", "command": "ls"}`, false},
		{inSub, bare, `{"command":"ls","cwd":"./sub","description":"List"}`, false},
		{inSub, `{"command":"ls","patterns":["*"]}`, inSub, false},
		{`{"filePath":"a"}`, `{"filepath":"/p/a","diff":"+x"}`, `{"filePath":"a"}`, false},
		{`{}`, bare, `{"command":"ls","cwd":"."}`, false},

		{`{}`, bare, inSub, true},
		{inSub, bare, bare, true},
		{inSub, bare, `{"command":"ls","workdir":"other"}`, true},
		{inSub, bare, `{"command":"rm a","workdir":"sub"}`, true},
		{inSub, bare, `{"command":"ls","workdir":"sub","env":{"A":"1"}}`, true},
		{`{"command":"rm a","workdir":"sub"}`, bare, `{"command":"rm a","workdir":"sub"}`, true},
		{`{"id":1,"dry_run":true}`, `{"id":1,"dry_run":true}`, `{"id":1}`, true},
		{`{"filePath":"a"}`, `{"filepath":"/p/a","diff":"+x"}`, `{"filePath":"b"}`, true},
		{`{}`, `{"id":9007199254740992}`, `{"id":9007199254740993}`, true},
	} {
		c := callOf(t, `"kind":"execute","rawInput":`+tc.before)
		c.mergeRequest(updateOf(t, `"rawInput":`+tc.asked))
		shown := *c
		c.mergeUpdate(updateOf(t, `"rawInput":`+tc.after))
		if got := c.differsFrom(&shown, "/p"); got != tc.void {
			t.Errorf("%+v: void is %v", tc, got)
		}
	}
}

func TestOnlyACallThatIsPinnedDownCanBeGranted(t *testing.T) {
	for _, tc := range []struct {
		said, name, input string
		alwaysAsk         bool
	}{
		{`"kind":"execute","title":"ls","rawInput":{"command":"ls","cwd":"/p"}`, "run_shell_command", `{"command":"ls"}`, false},
		{
			`"kind":"execute","title":"ls","rawInput":{"command":"ls","workdir":"sub","timeout":50}`,
			"run_shell_command", `{"command":"ls","timeout":50}`, false,
		},
		{
			`"kind":"execute","title":"ls","rawInput":{"command":"ls","cwd":"/p","workdir":"sub"}`,
			"bot:execute", `{"command":"ls","input":{"cwd":"/p","workdir":"sub"}}`, true,
		},
		{`"kind":"execute","title":"ls"`, "bot:execute", `{"command":"ls"}`, true},
		{`"kind":"execute","title":"List","name":"Bash","rawInput":{"command":"ls"}`, "bot:execute:Bash", `{"command":"ls"}`, true},
		{
			`"kind":"execute","title":"ls","rawInput":{"command":"ls","cwd":"/p","env":"X=1"}`,
			"bot:execute", `{"command":"ls","input":{"cwd":"/p","env":"X=1"}}`, true,
		},
		{
			`"kind":"edit","title":"Edit","locations":[{"path":"/p/a"}],"content":[{"type":"diff","path":"/p/a","oldText":"x","newText":"y"}]`,
			"bot:edit", `{"file_path":"/p/a","old_string":"x","new_string":"y"}`, true,
		},
		{`"title":"query","rawInput":{"q":1},"_meta":{"server":"db"}`, "bot:other", `{"input":{"q":1},"meta":{"server":"db"}}`, true},
		{`"title":"query","name":"mcp__db__query","rawInput":{"q":1}`, "bot:other:mcp__db__query", `{"title":"query","input":{"q":1}}`, false},
		{`"title":"two\nlines"`, "bot:other", `{"title":"two\nlines"}`, true},
	} {
		r, err := callOf(t, tc.said).request("bot", "/p")
		if err != nil || r.Tool.Name != tc.name || string(r.Tool.Input) != tc.input || r.AlwaysAsk != tc.alwaysAsk {
			t.Errorf("%s\ngave %s %s, always ask %v, %v", tc.said, r.Tool.Name, r.Tool.Input, r.AlwaysAsk, err)
		}
	}
}

func TestCompletedCommandWithAnExitStatusHasFailed(t *testing.T) {
	c := callOf(t, `"status":"completed","rawOutput":{"exit_code":2,"formatted_output":"`+strings.Repeat("é ", agents.MaxOutput)+`end"}`)
	o := c.outcome("claim")
	if o.State != client.RunFailed || *o.ExitCode != 2 || len(o.Output) > agents.MaxOutput || !strings.HasSuffix(o.Output, "end") || o.OutputBytes != 3*agents.MaxOutput+3 {
		t.Errorf("it is %s, with %d of %d bytes", o.State, len(o.Output), o.OutputBytes)
	}
}

func TestOnlyAKnownSuccessHasPassed(t *testing.T) {
	for said, want := range map[string]client.RunState{
		`"kind":"execute","status":"completed"`:                                        client.RunEnded,
		`"kind":"execute","status":"completed","rawOutput":{"exit_code":0}`:            client.RunPassed,
		`"kind":"execute","status":"completed","rawOutput":{"metadata":{"exit":0}}`:    client.RunPassed,
		`"kind":"execute","status":"completed","rawOutput":{"metadata":{"exit":3}}`:    client.RunFailed,
		`"kind":"execute","status":"completed","rawOutput":{"metadata":{"exit":null}}`: client.RunEnded,
		`"kind":"execute","status":"completed","rawOutput":{"exit_code":"killed"}`:     client.RunEnded,
		`"kind":"execute","status":"failed"`:                                           client.RunFailed,
		`"kind":"edit","status":"completed"`:                                           client.RunPassed,
	} {
		if o := callOf(t, said).outcome("claim"); o.State != want || (o.Reason != "") != (want == client.RunEnded) {
			t.Errorf("%s gave %+v", said, o)
		}
	}
}

func TestSplitKeepsCharactersAndCodeWhole(t *testing.T) {
	if got := split("```go\none\ntwo\n```\nend", 11); !slices.Equal(got, []string{"```go\none\n", "```\ntwo\n```\nend"}) {
		t.Errorf("got %q", got)
	}
	text := strings.Repeat("é", 20)
	if got := split(text, 7); strings.Join(got, "") != text || slices.ContainsFunc(got, func(p string) bool { return !utf8.ValidString(p) }) {
		t.Errorf("got %q", got)
	}
}

func TestCodexIsMadeToAskUnlessTheUserChoseAMode(t *testing.T) {
	const bridged, asking, chosen = "GATEWAY_BRIDGED=1", "INITIAL_AGENT_MODE=read-only", "INITIAL_AGENT_MODE=agent"
	codex := []string{"npx", "@agentclientprotocol/codex-acp"}
	for _, tc := range []struct{ argv, env, want []string }{
		{codex, nil, []string{bridged, asking}},
		{codex, []string{chosen}, []string{chosen, bridged}},
		{[]string{"gemini", "--acp"}, nil, []string{bridged}},
	} {
		if got := environment(Options{Argv: tc.argv, Env: tc.env, slot: "1"}); !slices.Equal(got, tc.want) {
			t.Errorf("%q with %q gets %q", tc.argv, tc.env, got)
		}
	}
}

func TestARulesDenialIsNotPutInAPersonsMouth(t *testing.T) {
	r := client.Request{Title: "Run make", Decision: &client.Decision{By: client.Actor{Type: "rule", Name: "freeze"}}}
	if got := denial(r); got != `The rule "freeze" denied your request "Run make". Do not try it in another way.` {
		t.Errorf("the agent is told %q", got)
	}
}
