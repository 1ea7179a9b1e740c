package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func TestUnpairingAndRemovalEndAPersonsGrants(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, nil)
	m, owner := bintest.NewMachine(t).With("GATEWAY_HOME="+g.Home), g.As(g.Owner)
	member := g.As(g.Person("default", "member"))
	call := client.NewRequest{Title: "Search?", To: []string{"member"}, Tool: &client.Tool{Name: "search", Input: json.RawMessage(`{}`)}}
	call.Repeatable = true
	for _, command := range []string{"unpair --person member", "person remove member"} {
		if _, err := member.Decide(t.Context(), g.Ask(call).ID, client.NewDecision{Action: client.Approve, Grant: "hour"}); err != nil {
			t.Fatal(err)
		}
		m.Run(strings.Fields(command)...)
		if left, err := owner.ListGrants(t.Context()); err != nil || len(left.Items) > 0 {
			t.Errorf("after %s there are %+v, %v", command, left.Items, err)
		}
	}
}
