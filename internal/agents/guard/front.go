package guard

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var errNoSuchRound = &jsonrpc.Error{
	Code:    jsonrpc.CodeInvalidParams,
	Message: "this requestState belongs to no request that is still going on, so nothing was sent to the server",
}

// upstreamKey is the context key of a request's upstream.
type upstreamKey struct{}

// newServer returns a server that has nothing of its own. The SDK refuses
// any method that it does not know, so none can carry a call past the gate.
func (g *guard) newServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: g.Name, Version: g.Version}, &sdk.ServerOptions{
		// These only let a client listen. It is told the guarded server's own.
		Capabilities: &sdk.ServerCapabilities{
			Tools:     &sdk.ToolCapabilities{ListChanged: true},
			Prompts:   &sdk.PromptCapabilities{ListChanged: true},
			Resources: &sdk.ResourceCapabilities{ListChanged: true, Subscribe: true},
		},
		SubscribeHandler: func(ctx context.Context, req *sdk.SubscribeRequest) error {
			return upstreamOf(ctx).setSubscribed(ctx, req.Session, req.Params.URI, true)
		},
		UnsubscribeHandler: func(ctx context.Context, req *sdk.UnsubscribeRequest) error {
			// At the end of a subscriptions/listen request, its context has ended too.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
			defer cancel()
			return upstreamOf(ctx).setSubscribed(ctx, req.Session, req.Params.URI, false)
		},
	})
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			result, err := g.handle(ctx, method, req, next)
			if err != nil {
				return nil, wireError(err)
			}
			return result, nil
		}
	})
	server.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		g.send = next
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			ack, ok := req.GetParams().(*sdk.SubscriptionsAcknowledgedParams)
			if ok {
				upstreamOf(ctx).addListener(&listener{
					caller:       caller{ctx: ctx, session: req.GetSession().(*sdk.ServerSession)},
					subscription: encode(ack.Meta[sdk.MetaKeySubscriptionID]),
					changes:      ack.Notifications,
				})
			}
			return next(ctx, method, req)
		}
	})
	return server
}

func upstreamOf(ctx context.Context) *upstream { return ctx.Value(upstreamKey{}).(*upstream) }

// wireError keeps the code and data of a server's own error.
func wireError(err error) error {
	answer := serverError(err)
	if answer == nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	return answer
}

// describeClient says who sent a request.
func describeClient(req sdk.Request, sent object, remote bool) clientInfo {
	params, isGreeting := req.GetParams().(*sdk.InitializeParams)
	if !isGreeting {
		from := req.(interface {
			ProtocolVersion() string
			ClientInfo() *sdk.Implementation
			ClientCapabilities() *sdk.ClientCapabilities
		})
		params = &sdk.InitializeParams{
			ProtocolVersion: from.ProtocolVersion(), ClientInfo: from.ClientInfo(),
			Capabilities: from.ClientCapabilities(),
		}
	}
	c := clientInfo{version: params.ProtocolVersion, info: params.ClientInfo}
	if c.stateless() && sent.meta(sdk.MetaKeyProtocolVersion) == nil {
		c.version = handshakeVersion // what a handshake that asks for more comes to
	}
	if c.info == nil {
		c.info = &sdk.Implementation{Name: "unknown", Version: "0"}
	}
	if params.Capabilities != nil {
		c.capabilities = read[capabilities](encode(params.Capabilities))
		// The SDK writes roots whether or not the client has them.
		c.capabilities.Roots = nil
		roots := params.Capabilities.RootsV2 //nolint:staticcheck // deprecated, and still in use
		// A server takes roots as the folders that it may use, and they are not a remote caller's to choose.
		if roots != nil && !remote {
			c.capabilities.Roots = encode(roots)
		}
		delete(c.capabilities.Extensions, tasksExtension)
	}
	return c
}

func (g *guard) handle(
	ctx context.Context, method string, req sdk.Request, next sdk.MethodHandler,
) (sdk.Result, error) {
	if method == "ping" || method == cancelled || method == progressed {
		return next(ctx, method, req)
	}
	ctx, token := remoteCaller(ctx, req)
	params := objectOf(encode(req.GetParams()))
	from := describeClient(req, params, token != "")
	u, err := g.upstreamFor(token, from)
	if err != nil {
		return nil, err
	}
	ctx = context.WithValue(ctx, upstreamKey{}, u)
	c := &caller{
		ctx: ctx, session: req.GetSession().(*sdk.ServerSession), stateless: from.stateless(),
		progressToken: params.meta("progressToken"),
	}
	var r reply
	switch method {
	case "initialize", "server/discover":
		return u.greet(ctx, method, req, next)
	case "notifications/initialized":
		u.addSession(c.session)
		return next(ctx, method, req)
	case "notifications/roots/list_changed":
		return nil, u.rootsChanged(ctx, method)
	case listen, subscribe, unsubscribe:
		return next(ctx, method, req)
	case "logging/setLevel":
		r = reply{object{}, u.setLogLevel(ctx, params)}
	case callTool:
		r = g.callTool(u, c, params)
	case "prompts/get", "resources/read":
		r = g.relay(u, c, method, params)
	case listTools, "prompts/list", "resources/list", "resources/templates/list", "completion/complete":
		r.result, r.err = u.call(ctx, method, params)
	default:
		r.err = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the guard does not pass on " + method}
	}
	if r.err != nil {
		return nil, r.err
	}
	if method == listTools {
		u.noteTools(r.result)
	}
	return &rawResult{members: c.inItsGeneration(method, r.result)}, nil
}

// inItsGeneration gives a result the members that the caller's protocol generation requires, and drops the other's.
func (c *caller) inItsGeneration(method string, result object) object {
	if !c.stateless {
		delete(result, "resultType")
		delete(result, "ttlMs")
		delete(result, "cacheScope")
		result.setMeta(sdk.MetaKeyServerInfo, nil)
		return result
	}
	if result["resultType"] == nil {
		result["resultType"] = encode("complete")
	}
	cacheable := strings.HasSuffix(method, "/list") || method == "resources/read"
	if cacheable && result["ttlMs"] == nil && result.text("resultType") == "complete" {
		result["ttlMs"], result["cacheScope"] = encode(0), encode("private")
	}
	return result
}

// greet answers a handshake or a discovery with the guarded server's own name, instructions and capabilities.
func (u *upstream) greet(
	ctx context.Context, method string, req sdk.Request, next sdk.MethodHandler,
) (sdk.Result, error) {
	c, err := u.connect(ctx)
	if err != nil {
		return nil, err
	}
	own, err := next(ctx, method, req)
	if err != nil {
		return nil, err
	}
	result := objectOf(encode(own))
	offers := objectOf(c.greeting["capabilities"])
	delete(offers, "tasks")
	if offers["extensions"] != nil {
		extensions := objectOf(offers["extensions"])
		delete(extensions, tasksExtension)
		offers["extensions"] = encode(extensions)
	}
	result["capabilities"] = encode(offers)
	if c.greeting["instructions"] != nil {
		result["instructions"] = c.greeting["instructions"]
	}
	info := c.greeting["serverInfo"]
	if method != "initialize" {
		result["resultType"] = encode("complete")
		result.setMeta(sdk.MetaKeyServerInfo, info)
	} else if info != nil {
		result["serverInfo"] = info
	}
	return &rawResult{members: result}, nil
}

func (u *upstream) addSession(session *sdk.ServerSession) {
	ctx, ended := context.WithCancel(u.ctx)
	go func() {
		defer ended()
		_ = session.Wait()
	}()
	u.addListener(&listener{caller: caller{ctx: ctx, session: session}})
}

func (u *upstream) setSubscribed(ctx context.Context, session *sdk.ServerSession, uri string, subscribed bool) error {
	for _, l := range u.listenersNow() {
		if l.session == session && l.subscription == nil {
			l.setSubscribed(uri, subscribed)
		}
	}
	if subscribed {
		return u.subscribe(ctx, uri)
	}
	return u.unsubscribe(ctx, uri)
}

func (u *upstream) rootsChanged(ctx context.Context, method string) error {
	c, err := u.connect(ctx)
	if err != nil || c.stateless() || u.client.capabilities.Roots == nil {
		return err
	}
	return c.notify(method, object{})
}

// relay passes on a request that needs no consent, and during which the server may ask for input.
func (g *guard) relay(u *upstream, c *caller, method string, params object) reply {
	key, _, _ := strings.Cut(params.text("requestState"), ".")
	if key == "" {
		key = rand.Text()
	}
	c.roundPrefix = key + "."
	return g.exchange(u, method+key, c, params, func(x *exchange) {
		x.begin()
		result, err := x.forward(x.ctx, method, params)
		if !errors.Is(context.Cause(x.ctx), errAbandoned) {
			x.finish(reply{result, err})
		}
	})
}

// exchange answers a caller from the exchange under the key. A later round of a request never starts one.
func (g *guard) exchange(u *upstream, key string, c *caller, params object, work func(*exchange)) reply {
	state := params.text("requestState")
	responses := objectOf(params["inputResponses"])
	delete(params, "requestState")
	delete(params, "inputResponses")
	if state != "" {
		work = nil
	}
	x, err := g.join(u, key, c, work)
	if err != nil {
		return reply{err: err}
	}
	if state != "" {
		x.answer(strings.TrimPrefix(state, c.roundPrefix), reply{result: responses})
	}
	return x.await(c, g.Wait)
}
