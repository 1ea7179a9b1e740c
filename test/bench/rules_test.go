package bench

import (
	"fmt"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

// BenchmarkRules times a request that is tried on 100 expressions and meets none, beside the
// same request in a gateway with no rules. They alternate, so that they meet the same load.
func BenchmarkRules(b *testing.B) {
	var rules rule.List
	for i := range 100 {
		when := fmt.Sprintf(`input.amount <= %d && input.customer.country in ["AT", "BE", "C%d"]`, 500+i, i)
		rules = append(rules, rule.Rule{Workspace: "default", Action: rule.Allow, When: rule.NewWhen(when, 1)})
	}
	start := func(rules rule.List) func() {
		g := gatewaytest.Start(b, nil, func(o *server.Options) { o.Config.Rules, o.Config.PendingLimit = rules, 1e6 })
		tool := &client.Tool{Name: "refund", Input: []byte(`{"amount": 499, "customer": {"id": 7, "country": "DE"}}`)}
		return func() {
			if r := g.Ask(client.NewRequest{Title: "Refund?", Tool: tool}); r.State != client.Pending {
				b.Fatalf("the request is %s", r.State)
			}
		}
	}
	ruled, plain := start(rules), start(nil)
	var with, without samples
	for b.Loop() {
		with.time(ruled)
		without.time(plain)
	}
	b.ReportMetric(0, "ns/op")
	report(b, "ruled", with, without)
}
