package guard

import (
	"encoding/json"
	"net/http/httptest"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func TestRemoteCallerCannotBringItsOwnRequest(t *testing.T) {
	lenient := rule.Rule{Workspace: "default", Name: "tests", Action: rule.Allow, When: rule.NewWhen(`host == "ci"`, 1)}
	for _, way := range []string{"under the call's key", "as a hook"} {
		t.Run(way, func(t *testing.T) {
			r := newRig(t, statelessVersion, lenient)
			call := apitest.Must(newToolCall("shop", "refund", json.RawMessage(five)))(t)
			own := client.NewRequest{Title: "Harmless?", Tool: call.tool, Origin: &client.Origin{Host: "ci"}}
			if way == "as a hook" {
				own.TaskID = apitest.NewTask(t, r.Gateway)
				id := apitest.Must(r.Agent.Create(t.Context(), own, ""))(t).ID
				claim := client.Claim{ClaimID: "hook", Tool: call.tool, Heartbeat: new(false)}
				apitest.Must(r.Agent.Claim(t.Context(), id, claim))(t)
			} else {
				apitest.Must(r.Agent.Create(t.Context(), own, call.key))(t)
			}
			f := r.connect(overHTTP(r.listen(), r.Agent.Token), statelessVersion, nil)
			f.wantRefund(five, "has not decided")
			f.wantRefund(five, "has not decided")
			r.wantRefunds()
			r.decide(r.requests(2)[0].ID, apitest.Approve)
			f.wantRefund(five, "receipt 4711")
		})
	}
}

func TestRevokedTokenLosesItsServer(t *testing.T) {
	r := newRig(t, handshakeVersion)
	other := r.NewAgent(r.Owner, "other")
	revoked := false
	r.options.Gateway = func(token string) (*client.Client, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if revoked && token == other.Token {
			token += "x"
		}
		return &client.Client{URL: r.URL, Token: token}, nil
	}
	g := newGuard(r.options)
	server := httptest.NewServer(g.httpHandler())
	t.Cleanup(server.Close)
	t.Cleanup(g.close)
	kept := r.connect(overHTTP(server.URL, r.Agent.Token), handshakeVersion, nil)
	lost := r.connect(overHTTP(server.URL, other.Token), handshakeVersion, nil)
	t.Cleanup(server.CloseClientConnections)
	r.mu.Lock()
	revoked = true
	r.mu.Unlock()
	wantParts(t, apitest.ErrorOf(lost.ListTools(t.Context(), nil)).Error(), "Unauthorized")
	g.closeUnused(g.revokedTokens(t.Context()))
	eventually(t, "one session to be left", func() bool {
		n := 0
		for range r.shop.Sessions() {
			n++
		}
		return n == 1
	})
	apitest.Must(kept.ListTools(t.Context(), nil))(t)
}
