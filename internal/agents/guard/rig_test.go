package guard

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

const refundSchema = `{"type":"object","properties":{"order":{"type":"integer"},"amount":{"type":"integer"},` +
	`"region":{"type":"string","x-mcp-header":"Region"}}}`

var allowAll = rule.Rule{Workspace: "default", Name: "all", Action: rule.Allow, Tools: []string{"mcp__shop__*"}}

// rig is a gateway, and an MCP server that records the arguments of each refund.
type rig struct {
	*gatewaytest.Gateway
	t       *testing.T
	owner   *client.Client
	shop    *sdk.Server
	http    *httptest.Server
	options Options
	// refuseNext, if set, is the status with which the server answers the next POST.
	refuseNext atomic.Int32

	mu      sync.Mutex
	refunds []string
	// during, if set, is called in each refund.
	during func(context.Context)
}

func newRig(t *testing.T, version string, rules ...rule.Rule) *rig {
	g := apitest.Start(t, func(o *server.Options) { o.Config.Rules = rules })
	r := &rig{Gateway: g, t: t, owner: g.As(g.Owner)}
	r.shop = sdk.NewServer(&sdk.Implementation{Name: "shop", Version: "1"}, &sdk.ServerOptions{
		SupportedProtocolVersions: []string{version},
		SubscribeHandler:          func(context.Context, *sdk.SubscribeRequest) error { return nil },
		UnsubscribeHandler:        func(context.Context, *sdk.UnsubscribeRequest) error { return nil },
	})
	r.addTool(&sdk.Tool{Name: "refund", Description: "Pays money back.", InputSchema: json.RawMessage(refundSchema)})
	r.shop.AddResource(&sdk.Resource{Name: "stock", URI: "shop://stock"},
		func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "7"}}}, nil
		})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return r.shop },
		&sdk.StreamableHTTPOptions{Stateless: version == statelessVersion, PropagateRequestCancellation: true})
	r.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != "Bearer shop-secret" || req.URL.Path != "/secret-path" {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		if req.Method == http.MethodPost && r.refuseNext.Load() != 0 {
			w.WriteHeader(int(r.refuseNext.Swap(0)))
			return
		}
		handler.ServeHTTP(w, req)
	}))
	t.Cleanup(r.http.Close)
	r.options = Options{
		Name: "shop", URL: apitest.Must(url.Parse(r.http.URL + "/secret-path"))(t),
		Header: http.Header{"Authorization": {"Bearer shop-secret"}},
		Origin: &client.Origin{Host: "here"}, Wait: time.Millisecond,
		Gateway: func(token string) (*client.Client, error) {
			if token == "" {
				return g.Agent, nil
			}
			return &client.Client{URL: g.URL, Token: token}, nil
		},
	}
	return r
}

func (r *rig) addTool(tool *sdk.Tool) {
	r.shop.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		r.mu.Lock()
		r.refunds = append(r.refunds, string(req.Params.Arguments))
		during := r.during
		r.mu.Unlock()
		if during != nil {
			during(ctx)
		}
		return textResult("receipt 4711"), nil
	})
}

func textResult(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// holdRefunds makes each refund wait for release, or for its cancellation, which it reports.
func (r *rig) holdRefunds() (started, cancelled <-chan struct{}, release func()) {
	begun, ended, released := make(chan struct{}, 9), make(chan struct{}, 9), make(chan struct{})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.during = func(ctx context.Context) {
		begun <- struct{}{}
		select {
		case <-released:
		case <-ctx.Done():
			ended <- struct{}{}
		}
	}
	release = sync.OnceFunc(func() { close(released) })
	r.t.Cleanup(release)
	return begun, ended, release
}

func (r *rig) wantRefunds(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if strings.Join(r.refunds, " ") != strings.Join(want, " ") {
		r.t.Errorf("the refunds are %q, want %q", r.refunds, want)
	}
}

// requests returns the agent's, newest first, and checks how many there are.
func (r *rig) requests(want int) []client.Request {
	r.t.Helper()
	all := apitest.Must(r.Agent.List(r.t.Context(), "", ""))(r.t).Items
	if len(all) != want {
		r.t.Fatalf("there are %d requests, want %d: %+v", len(all), want, all)
	}
	return all
}

func (r *rig) decide(id string, d client.NewDecision) client.Request {
	r.t.Helper()
	return apitest.Must(r.owner.Decide(r.t.Context(), id, d))(r.t)
}

// front is a client of a guard.
type front struct {
	*sdk.ClientSession
	t     *testing.T
	guard *guard
	// stop returns once the guard has ended.
	stop func()
}

func (r *rig) guard() *front { return r.guardFor(handshakeVersion, nil) }

func (r *rig) guardFor(version string, o *sdk.ClientOptions) *front {
	ours, theirs := sdk.NewInMemoryTransports()
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	g := newGuard(r.options)
	go func() { ended <- g.serve(ctx, theirs) }()
	f := r.connect(ours, version, o)
	f.guard = g
	f.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			r.t.Errorf("the guard failed: %v", err)
		}
	})
	r.t.Cleanup(f.stop)
	return f
}

func (r *rig) connect(transport sdk.Transport, version string, o *sdk.ClientOptions) *front {
	r.t.Helper()
	c := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, o)
	session := apitest.Must(c.Connect(r.t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version}))(r.t)
	r.t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult(); got.ProtocolVersion != version || got.ServerInfo.Version != "1" {
		r.t.Fatalf("the greeting is %+v", got)
	}
	return &front{ClientSession: session, t: r.t}
}

// call returns the text of a result, with "error: " before that of a failure, or else the error's.
func (f *front) call(ctx context.Context, tool, arguments string) string {
	result, err := f.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	if result.IsError {
		text.WriteString("error: ")
	}
	for _, part := range result.Content {
		text.WriteString(part.(*sdk.TextContent).Text + "\n")
	}
	return text.String()
}

func (f *front) wantRefund(arguments string, parts ...string) {
	f.t.Helper()
	wantParts(f.t, f.call(f.t.Context(), "refund", arguments), parts...)
}

func (f *front) startRefund(ctx context.Context) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- f.call(ctx, "refund", five) }()
	return answer
}

// awaitCallers waits until so many of the client's requests are waiting in the guard.
func (f *front) awaitCallers(want int) {
	f.t.Helper()
	eventually(f.t, "the callers", func() bool {
		f.guard.mu.Lock()
		defer f.guard.mu.Unlock()
		n := 0
		for _, x := range f.guard.exchanges {
			n += len(x.callersNow())
		}
		return n == want
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(30 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from: %s", part, text)
		}
	}
}

// eachPairing runs a test with each protocol generation in front and behind.
func eachPairing(t *testing.T, test func(t *testing.T, front, back string)) {
	for _, front := range []string{handshakeVersion, statelessVersion} {
		for _, back := range []string{handshakeVersion, statelessVersion} {
			t.Run(front+" to "+back, func(t *testing.T) { test(t, front, back) })
		}
	}
}
