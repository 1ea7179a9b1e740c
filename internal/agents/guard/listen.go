package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

// sessionTimeout ends the session of a client that left without a word.
const sessionTimeout = 24 * time.Hour

// Listen guards a server for every holder of an agent's token, over streamable HTTP, until ctx ends.
func Listen(ctx context.Context, listener net.Listener, o Options) error {
	g := newGuard(o)
	server := &http.Server{Handler: g.httpHandler(), ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	defer g.close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-failed:
			return err
		case <-time.After(time.Minute):
			g.closeUnused(g.revokedTokens(ctx))
		}
	}
}

func (g *guard) httpHandler() http.Handler {
	server := func(*http.Request) *sdk.Server { return g.server }
	withSessions := sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{SessionTimeout: sessionTimeout})
	stateless := sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{Stateless: true})
	either := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(versionHeader) >= statelessVersion {
			stateless.ServeHTTP(w, r)
		} else {
			withSessions.ServeHTTP(w, r)
		}
	})
	requireToken := auth.RequireBearerToken(g.verify, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})
	return http.NewCrossOriginProtection().Handler(requireToken(either))
}

// remote is who sent an HTTP request.
type remote struct {
	token string
	// connected ends with the HTTP request.
	connected context.Context
}

// verify asks the gateway each time, so that a revoked token stops at once, for resources and prompts too.
func (g *guard) verify(ctx context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	gateway, err := g.Gateway(token)
	if err == nil {
		shortCtx, cancel := context.WithTimeout(ctx, agents.CallTimeout)
		defer cancel()
		_, err = gateway.Rules(shortCtx) // only an agent may read them
	}
	code := client.RefusalCode(err)
	if code == client.CodeUnauthorized || code == client.CodeForbidden {
		return nil, fmt.Errorf("%w: the guard takes the token of one of the gateway's agents", auth.ErrInvalidToken)
	}
	if err != nil {
		return nil, errors.New("nothing was run, since the consent gateway cannot be reached: " + err.Error())
	}
	return &auth.TokenInfo{
		UserID: agents.Fingerprint(token),
		Extra:  map[string]any{"remote": remote{token: token, connected: ctx}},
	}, nil
}

// revokedTokens says, of each token that has a server, whether the gateway now refuses it.
func (g *guard) revokedTokens(ctx context.Context) map[string]bool {
	revoked := map[string]bool{}
	g.mu.Lock()
	for _, u := range g.upstreams {
		revoked[u.token] = false
	}
	g.mu.Unlock()
	for token := range revoked {
		_, err := g.verify(ctx, token, nil)
		revoked[token] = errors.Is(err, auth.ErrInvalidToken)
	}
	return revoked
}

// remoteCaller returns the token of a request that came by HTTP, and a context that ends if its stream breaks.
func remoteCaller(ctx context.Context, req sdk.Request) (context.Context, string) {
	extra := req.GetExtra()
	if extra == nil || extra.TokenInfo == nil {
		return ctx, ""
	}
	from := extra.TokenInfo.Extra["remote"].(remote)
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(from.connected, cancel)
	return ctx, from.token
}
