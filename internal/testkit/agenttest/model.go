package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for a real agent, which is slow to start on a busy machine.
const Patience = 3 * time.Minute

// Done is what a model says when its script has nothing for a request.
const Done = "done"

// Request is one call of an agent to its model.
type Request struct {
	// Body is the whole call, as the agent sent it.
	Body string
	// Latest is the text that came after the model last spoke: prompts, results of tools and added context.
	Latest string
}

// Contains reports whether the text is anywhere in the call, history included.
func (r Request) Contains(text string) bool {
	var body any
	_ = json.Unmarshal([]byte(r.Body), &body) // the model has refused what is not JSON
	return strings.Contains(words(body), text)
}

// Reply is one thing that a model does.
type Reply struct {
	text, command string
	server, tool  string
	arguments     json.RawMessage
}

// Say ends the turn with a message.
func Say(text string) Reply { return Reply{text: text} }

// Shell runs a command, in a way that makes the agent ask for permission.
func Shell(command string) Reply { return Reply{command: command} }

// Tool calls one of the agent's own tools with a JSON object.
func Tool(name, arguments string) Reply {
	return Reply{tool: name, arguments: json.RawMessage(arguments)}
}

// MCP calls a tool of an MCP server with a JSON object.
func MCP(server, tool, arguments string) Reply {
	return Reply{server: server, tool: tool, arguments: json.RawMessage(arguments)}
}

// dialect is one maker's API.
type dialect interface {
	serves(path string) bool
	latest(body []byte) (string, error)
	events(reply Reply, serial int) []object
}

type object = map[string]any

type rule struct {
	text    string
	replies []Reply
}

// Model is a scripted model on loopback.
type Model struct {
	URL string

	t       testing.TB
	dialect dialect

	mu       sync.Mutex
	rules    []rule
	coming   []Reply // the rest of the rule that matched last
	script   func(Request) Reply
	requests []Request
	changed  chan struct{}
}

func newModel(t testing.TB, d dialect) *Model {
	m := &Model{t: t, dialect: d, changed: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// On scripts the first request whose Latest contains the text, and those that follow it: each
// gets the next reply. A rule is used once, and takes over from one that has replies left.
func (m *Model) On(text string, replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rules = append(m.rules, rule{text, replies})
}

// Script answers the requests that no rule does. It may block, to hold the agent in mid-turn.
func (m *Model) Script(script func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// Requests returns every request so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Await returns the first request, past or to come, that contains the text.
func (m *Model) Await(text string) Request {
	m.t.Helper()
	deadline := time.After(Patience)
	for {
		m.mu.Lock()
		requests, changed := m.requests, m.changed
		m.mu.Unlock()
		if i := slices.IndexFunc(requests, func(r Request) bool { return r.Contains(text) }); i >= 0 {
			return requests[i]
		}
		select {
		case <-changed:
		case <-deadline:
			for i, r := range requests {
				m.t.Logf("request %d ended with: %s", i+1, r.Latest[max(0, len(r.Latest)-1000):])
			}
			m.t.Fatalf("none of the model's %d requests contains %q", len(requests), text)
		}
	}
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || !m.dialect.serves(r.URL.Path) {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body) // a torn body is not JSON
	latest, err := m.dialect.latest(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request := Request{Body: string(body), Latest: latest}
	script, serial := m.record(request)
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range m.dialect.events(script(request), serial) {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", m.encode(event))
	}
}

func (m *Model) encode(event object) []byte {
	data, err := json.Marshal(event)
	if err != nil {
		m.t.Errorf("the model's script has a bad reply: %v", err)
	}
	return data
}

func (m *Model) record(request Request) (script func(Request) Reply, serial int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	close(m.changed)
	m.changed = make(chan struct{})
	if i := slices.IndexFunc(m.rules, func(r rule) bool { return strings.Contains(request.Latest, r.text) }); i >= 0 {
		m.coming = m.rules[i].replies
		m.rules = slices.Delete(m.rules, i, i+1)
	}
	reply := Say(Done)
	if len(m.coming) > 0 {
		reply, m.coming = m.coming[0], m.coming[1:]
	} else if m.script != nil {
		return m.script, len(m.requests)
	}
	return func(Request) Reply { return reply }, len(m.requests)
}

// words joins the strings of a JSON value, one to a line.
func words(value any) string {
	var out strings.Builder
	switch value := value.(type) {
	case string:
		out.WriteString(value + "\n")
	case []any:
		for _, item := range value {
			out.WriteString(words(item))
		}
	case object:
		for _, member := range value {
			out.WriteString(words(member))
		}
	}
	return out.String()
}

// since returns the words of the items after the last one that is the model's own.
func since(items []object, own func(object) bool) string {
	latest := ""
	for _, item := range items {
		if latest += words(item); own(item) {
			latest = ""
		}
	}
	return latest
}
