package hook

import (
	"testing"

	"github.com/gateway/gateway/internal/rule"
)

func TestAnExpressionHoldsBeforeEveryCallThatItIsAbout(t *testing.T) {
	refunds := []string{"mcp*refund"}
	rules := rule.List{
		{Name: "small", Action: rule.Allow, Tools: refunds, When: rule.NewWhen("input.amount <= 5", 1)},
		{Name: "euros", Action: rule.Deny, Tools: refunds, When: rule.NewWhen(`input.currency != "EUR"`, 1)},
		{Name: "system", Action: rule.Deny, When: rule.NewWhen(`agent != "" && input.path startsWith "/etc/"`, 1)},
	}
	eachUnder(t, rules, func(t *testing.T, g *rig) {
		fire := func(tool, input string) string {
			return g.fire(g.before, `"tool_name":"mcp__shop__`+tool+`","tool_input":`+input)
		}
		check := func() {
			t.Helper()
			g.want(fire("refund", `{"amount":5,"currency":"USD"}`), "{}")
			g.want(fire("refund", `{"amount":6,"currency":"EUR"}`), "{}")
			g.wantRefusal(fire("refund", `{"amount":6,"currency":"USD"}`), "euros")
			g.wantRefusal(fire("refund", `{"amount":"5"}`), "euros")
			g.wantRefusal(fire("read", `{"path":"/etc/hosts"}`), "system")
			g.want(fire("search", `{"words":"a"}`), "{}")
		}
		check()
		// A caller that reads no expressions must not find a plain allow.
		set, err := g.Agent.Rules(t.Context())
		if err != nil || len(set.Items) != 3 || set.Items[0].Action != "allow_when" {
			t.Errorf("the items are %+v: %v", set.Items, err)
		}
		g.Stop()
		check()
	})
}
