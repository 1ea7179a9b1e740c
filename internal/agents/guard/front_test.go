package guard

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

// addQuiz adds a tool that asks its client twice, in the way of the server's protocol generation.
func (r *rig) addQuiz(version string) (starts *atomic.Int32) {
	starts = new(atomic.Int32)
	ask := &sdk.ElicitParams{
		Mode: "form", Message: "Name?",
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`),
	}
	quiz := func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		names := req.Params.RequestState
		if names == "" {
			starts.Add(1)
		} else {
			names += req.Params.InputResponses["name"].(*sdk.ElicitResult).Content["name"].(string)
		}
		for strings.Count(names, ">") < 2 {
			names += ">"
			if version == statelessVersion {
				return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"name": ask}, RequestState: names}, nil
			}
			answer, err := req.Session.Elicit(ctx, ask)
			if err != nil {
				return nil, err
			}
			names += answer.Content["name"].(string)
		}
		return textResult(names), nil
	}
	r.shop.AddTool(&sdk.Tool{Name: "quiz", InputSchema: json.RawMessage(`{"type":"object"}`)}, quiz)
	return starts
}

func ada() *sdk.ElicitResult {
	return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}
}

func answersAda() *sdk.ClientOptions {
	return &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) { return ada(), nil },
	}
}

func TestRoundsOfInputAreOneCardAndOneRun(t *testing.T) {
	eachPairing(t, func(t *testing.T, front, back string) {
		r := newRig(t, back)
		starts := r.addQuiz(back)
		f := r.guardFor(front, answersAda())
		wantParts(t, f.call(t.Context(), "quiz", "{}"), "has not decided")
		id := r.decide(r.requests(1)[0].ID, apitest.Approve).ID
		wantParts(t, f.call(t.Context(), "quiz", "{}"), ">Ada>Ada")
		r.requests(1)
		if run := r.Until(id, ended).Run; starts.Load() != 1 || run.State != client.RunPassed {
			t.Errorf("it started %d times, and the run is %+v", starts.Load(), run)
		}
	})
}

func TestRepeatedRoundStartsNothing(t *testing.T) {
	r := newRig(t, statelessVersion, allowAll)
	starts := r.addQuiz(statelessVersion)
	o := answersAda()
	o.MultiRoundTrip = &sdk.MultiRoundTripOptions{Disabled: true}
	f := r.guardFor(statelessVersion, o)
	send := func(state, arguments string) (*sdk.CallToolResult, error) {
		params := &sdk.CallToolParams{Name: "quiz", Arguments: json.RawMessage(arguments), RequestState: state}
		if state != "" {
			params.InputResponses = sdk.InputResponseMap{"name": ada()}
		}
		return f.CallTool(t.Context(), params)
	}
	state := func(after string) string { return apitest.Must(send(after, "{}"))(t).RequestState }
	first := state("")
	if state("") != first {
		t.Error("a repeat of the call got another question")
	}
	second := state(first)
	if second == first || state(first) != second {
		t.Error("a repeat of a round got another question")
	}
	wantParts(t, apitest.ErrorOf(send(second, `{"other":1}`)).Error(), "nothing was sent")
	if state(second) != "" {
		t.Error("the call has not ended")
	}
	wantParts(t, apitest.ErrorOf(send(second, "{}")).Error(), "nothing was sent")
	r.requests(1)
	if starts.Load() != 1 {
		t.Errorf("it started %d times", starts.Load())
	}
}

type bearer string

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(req)
}

// listen starts a guard that serves HTTP, and returns its address.
func (r *rig) listen() string {
	listener := apitest.Must(net.Listen("tcp", "127.0.0.1:0"))(r.t)
	ended := make(chan error, 1)
	ctx, stop := context.WithCancel(context.Background())
	options := r.options
	go func() { ended <- Listen(ctx, listener, options) }()
	r.t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			r.t.Error(err)
		}
	})
	return "http://" + listener.Addr().String() + "/mcp"
}

func overHTTP(address, token string) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: &http.Client{Transport: bearer(token)}}
}

func TestChangesProgressAndInputPassOverHTTP(t *testing.T) {
	eachPairing(t, func(t *testing.T, front, back string) {
		r := newRig(t, back, allowAll)
		r.addQuiz(back)
		heard := make(chan string, 1000)
		o := answersAda()
		o.ToolListChangedHandler = func(context.Context, *sdk.ToolListChangedRequest) { heard <- "tools" }
		o.ResourceUpdatedHandler = func(_ context.Context, n *sdk.ResourceUpdatedNotificationRequest) { heard <- n.Params.URI }
		o.ProgressNotificationHandler = func(_ context.Context, n *sdk.ProgressNotificationClientRequest) {
			heard <- n.Params.ProgressToken.(string) + " " + n.Params.Message
		}
		f := r.connect(overHTTP(r.listen(), r.Agent.Token), front, o)
		// A client does not say when it has begun to listen, so each change is made until it is heard.
		until := func(want string, change func()) {
			t.Helper()
			eventually(t, want, func() bool {
				for len(heard) > 0 {
					if <-heard == want {
						return true
					}
				}
				change()
				return false
			})
		}
		until("tools", func() {
			r.shop.AddTool(&sdk.Tool{Name: "slow", InputSchema: json.RawMessage(`{"type":"object"}`)},
				func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
					half := &sdk.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Message: "half"}
					return textResult("done"), req.Session.NotifyProgress(ctx, half)
				})
		})
		apitest.Must(f.CallTool(t.Context(), &sdk.CallToolParams{Name: "slow", Meta: sdk.Meta{"progressToken": "mine"}}))(t)
		until("mine half", func() {})
		apitest.Must(0, f.Subscribe(t.Context(), &sdk.SubscribeParams{URI: "shop://stock"}))(t)
		until("shop://stock", func() {
			apitest.Must(0, r.shop.ResourceUpdated(t.Context(), &sdk.ResourceUpdatedNotificationParams{URI: "shop://stock"}))(t)
		})
		wantParts(t, apitest.Must(f.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "shop://stock"}))(t).Contents[0].Text, "7")
		wantParts(t, f.call(t.Context(), "quiz", "{}"), ">Ada>Ada")
		r.requests(2)
	})
}

func TestListenerServesEachAgentByItsOwnToken(t *testing.T) {
	r := newRig(t, statelessVersion)
	address := r.listen()
	post := func(token string) string {
		resp, err := (&http.Client{Transport: bearer(token)}).Post(address, "application/json", nil)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		return resp.Status + " " + string(apitest.Must(io.ReadAll(resp.Body))(t))
	}
	for _, token := range []string{"", "gwa_wrong", r.owner.Token} {
		wantParts(t, post(token), "401")
	}
	mine := r.connect(overHTTP(address, r.Agent.Token), handshakeVersion, nil)
	theirs := r.connect(overHTTP(address, r.NewAgent(r.Owner, "other").Token), statelessVersion, nil)
	mine.wantRefund(five, "has not decided")
	r.decide(r.requests(1)[0].ID, apitest.Approve)
	theirs.wantRefund(five, "has not decided")
	r.connect(overHTTP(address, r.Agent.Token), statelessVersion, nil).wantRefund(five, "receipt 4711")
	r.wantRefunds(five)

	r.http.Listener.Close()
	r.http.CloseClientConnections()
	said := apitest.ErrorOf(mine.ListPrompts(t.Context(), nil)).Error()
	if strings.Contains(said, "secret") {
		t.Errorf("a caller was told %s", said)
	}
	r.Stop()
	wantParts(t, post(r.Agent.Token), "gateway cannot be reached")
}

func TestOnlyALocalClientsRootsReachTheServer(t *testing.T) {
	r := newRig(t, handshakeVersion)
	withRoots := func() (n int) {
		for session := range r.shop.Sessions() {
			if session.InitializeParams().Capabilities.RootsV2 != nil { //nolint:staticcheck // still in use
				n++
			}
		}
		return n
	}
	r.connect(overHTTP(r.listen(), r.Agent.Token), handshakeVersion, nil)
	remote := withRoots()
	r.guard()
	if remote != 0 || withRoots() != 1 {
		t.Errorf("%d sessions have roots, and %d of them are a remote caller's", withRoots(), remote)
	}
}

func TestSessionThatTheServerForgotIsOpenedAnew(t *testing.T) {
	r := newRig(t, handshakeVersion, allowAll)
	f := r.guard()
	f.wantRefund(five, "receipt 4711")
	for session := range r.shop.Sessions() {
		_ = session.Close()
	}
	f.wantRefund(five, "receipt 4711")
	r.wantRefunds(five, five)
}

func FuzzReadEvents(f *testing.F) {
	f.Add(": ok\r\n\r\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"method\":\"a\"}\r\n\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		last := ""
		readEvents(strings.NewReader(stream+"\n\ndata:{\"jsonrpc\":\"2.0\",\ndata: \"method\":\"last\"}\n\n"), func(m jsonrpc.Message) {
			if request, ok := m.(*jsonrpc.Request); ok {
				last = request.Method
			}
		})
		if last != "last" {
			t.Errorf("the event after %q was lost", stream)
		}
	})
}
