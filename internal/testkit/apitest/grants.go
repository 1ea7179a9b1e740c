package apitest

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

// Bash returns a request to run a script with the tool Bash.
func Bash(script string, change ...func(*client.NewRequest)) client.NewRequest {
	input, _ := json.Marshal(map[string]string{"command": script})
	r := client.NewRequest{
		Title:  "Run it?",
		Tool:   &client.Tool{Name: "Bash", Input: input},
		Origin: &client.Origin{Host: "laptop", Dir: "/srv/app"},
	}
	for _, apply := range change {
		apply(&r)
	}
	return r
}

// To is a change for Bash that addresses the request to the people named.
func To(names ...string) func(*client.NewRequest) { return func(r *client.NewRequest) { r.To = names } }

// Allow returns an approval that also makes a grant for the term.
func Allow(term string) client.NewDecision {
	return client.NewDecision{Action: client.Approve, Grant: term}
}

// Grant asks, has the person allow it, and returns the grant.
func Grant(t *testing.T, g *gatewaytest.Gateway, by *client.Client, r client.NewRequest, term string) client.Grant {
	t.Helper()
	id := Must(by.Decide(t.Context(), g.Ask(r).ID, Allow(term)))(t).ID
	grants := Must(by.ListGrants(t.Context()))(t).Items
	return grants[slices.IndexFunc(grants, func(made client.Grant) bool { return made.RequestID == id })]
}

// WantAsked makes a request for a tool call, and checks the state that it starts in.
func WantAsked(t *testing.T, g *gatewaytest.Gateway, r client.NewRequest, want client.State) {
	t.Helper()
	if got := g.Ask(r).State; got != want {
		t.Errorf("%s is %s, want %s", r.Tool.Input, got, want)
	}
}
