//go:build unix

package sdk

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

var nodeFrameworks = []string{"ai", "langchain", "openai-agents"}

// A line that was changed counts as added.
func TestTypeScriptExamplesAddFewLines(t *testing.T) {
	for _, framework := range nodeFrameworks {
		read := func(name string) []string {
			text, err := os.ReadFile(filepath.Join("../../examples/typescript", framework, name))
			bintest.Must(t, err)
			return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
		}
		for name, limit := range map[string]int{"waiting.ts": 5, "serverless.ts": 15} {
			added := read(name)
			for _, line := range read("unguarded.ts") {
				at := slices.Index(added, line)
				if at >= 0 {
					added = slices.Delete(added, at, at+1)
				}
			}
			t.Logf("%s/%s adds %d lines", framework, name, len(added))
			if len(added) == 0 || len(added) > limit {
				t.Errorf("%s/%s may add %d lines, and adds:\n%s", framework, name, limit, strings.Join(added, "\n"))
			}
		}
	}
}

// nodeShop is an example's surroundings.
type nodeShop struct {
	*bintest.Machine
	app           nodeApp
	example, data string
}

func newNodeShop(t *testing.T, m *bintest.Machine, server *bintest.Process, app nodeApp, example string) nodeShop {
	data := t.TempDir()
	env := bareEnvironment(t,
		"SHOP_DATA="+data,
		"GATEWAY_URL="+server.Stdout.Await(t, `listening on (http://[\d.:]+)`),
		"GATEWAY_TOKEN="+m.Run("token", "create", "--agent", "shop"),
	)
	return nodeShop{Machine: &bintest.Machine{T: t, Env: env}, app: app, example: example, data: data}
}

func (s nodeShop) host(command, argument string) *bintest.Process {
	cmd := exec.Command(s.app.node, "host.ts", s.example, command, argument)
	cmd.Dir = filepath.Join(s.app.dir, "examples", "typescript")
	return s.Spawn(cmd)
}

func (s nodeShop) wantRefunds(want string) {
	s.T.Helper()
	got, _ := os.ReadFile(filepath.Join(s.data, "refunds")) // there is none before the first
	if string(got) != want {
		s.T.Errorf("the refunds are %q, want %q", got, want)
	}
}

func testWaitingNodeExample(t *testing.T, app nodeApp, example string) {
	m, server, tg, owner := bintest.Paired(t)
	shop := newNodeShop(t, m, server, app, example)
	chat := shop.host("chat", "chat-1")
	bintest.Offering(t, tg, owner, "Approve", "Run refund?", "A-17")
	shop.wantRefunds("")
	bintest.PressOn(t, tg, owner, "Approve", "Run refund?")
	chat.WantExit(0).Stdout.Await(t, `chat-1: .*Refunded 40 for A-17`)
	shop.wantRefunds("A-17 40\n")
}

func testServerlessNodeExample(t *testing.T, app nodeApp, example string) {
	m, server, tg, owner := bintest.Paired(t)
	shop := newNodeShop(t, m, server, app, example)
	var header http.Header
	var body []byte
	approved := make(chan struct{})
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body == nil { // the gateway sends one at a time, and the approval first
			header = r.Header
			body, _ = io.ReadAll(r.Body)
			close(approved)
		}
	}))
	t.Cleanup(endpoint.Close)
	shop.Env = append(shop.Env, "GATEWAY_WEBHOOK_SECRET="+m.Run("webhook", "set", "--agent", "shop", endpoint.URL))

	shop.host("chat", "chat-1").WantOutput(0, "chat-1: A person is looking at it.\n")
	shop.wantRefunds("")
	saved, err := filepath.Glob(filepath.Join(shop.data, "*.saved"))
	bintest.Must(t, err)
	state, err := os.ReadFile(saved[0])
	bintest.Must(t, err)
	bintest.PressOn(t, tg, owner, "Approve", "Run refund?", "A-17")
	bintest.AwaitClosed(t, "the webhook", approved)

	handler := shop.host("listen", "0")
	url := handler.Stdout.Await(t, `Listening on (\S+)\n`)
	deliver := func() {
		request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
		bintest.Must(t, err)
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		bintest.Must(t, err)
		bintest.Must(t, response.Body.Close())
		if response.StatusCode != http.StatusOK {
			t.Fatalf("the handler answered %s", response.Status)
		}
		shop.wantRefunds("A-17 40\n")
	}
	deliver()
	handler.Stdout.Await(t, "chat-1: .*Refunded 40 for A-17")
	deliver() // a repeat, when the run is over
	bintest.Must(t, os.WriteFile(saved[0], state, 0o600))
	deliver() // a repeat, as if the app had died before it saved the run's end
	handler.Stdout.Await(t, "chat-1: .*already ran, and succeeded")
}
