package hook

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/rule"
)

// rulesFile is in the link's folder, so that what one conversation has heard holds for the next.
const rulesFile = "rules.json"

// loadRules returns the rules that were last heard. If it cannot, the gateway sends them again.
func loadRules(folder string) client.RuleSet {
	data, _ := os.ReadFile(filepath.Join(folder, rulesFile))
	set, err := coding.Decode[client.RuleSet](data)
	if err != nil || set.Version == "" {
		return client.RuleSet{Version: client.NoRules}
	}
	return set
}

// takeRules keeps rules that have changed. If they cannot be saved, they come again with the next call.
func (c *call) takeRules(set client.RuleSet) {
	if set.Version == c.rules.Version {
		return
	}
	c.rules = set
	_ = agents.WriteJSON(filepath.Join(c.link.Folder, rulesFile), set)
}

// fetchRules is for a call that reads no mailbox, with which they would come.
func (c *call) fetchRules(ctx context.Context) error {
	set, err := c.link.Rules(ctx)
	if err == nil {
		c.takeRules(set)
	}
	return err
}

// ruleGuard holds the call if a rule denies or routes it.
func (c *call) ruleGuard() guard {
	var all rule.List
	for _, r := range c.rules.Items {
		if r.Action == client.AllowWhen {
			r.Action = rule.Allow
		}
		all = append(all, rule.Rule{
			Action: r.Action, Name: r.Name, Reason: r.Reason, Tools: r.Tools, Commands: r.Commands,
			When: rule.NewWhen(r.When, 0),
		})
	}
	from := agents.Origin(c.Dir)
	sample := rule.Sample{
		Agent: c.rules.Agent, Tool: c.Tool, Input: c.ToolInput, Host: from.Host, Dir: from.Dir, Unasked: true,
	}
	guards := slices.DeleteFunc(slices.Clone(all), func(r rule.Rule) bool { return r.Action == rule.Allow })
	g := guard{rule: guards.Match(sample)}
	if g.rule == nil {
		return g
	}
	// An earlier rule may allow it. The gateway judges that on masked text, and masking
	// is slow, so only a call that would otherwise be held pays for it.
	masked, err := mask.JSON(c.ToolInput)
	if err != nil {
		return g
	}
	sample.Input = masked
	for _, r := range all {
		if r.Action != rule.Allow && r.Name == g.rule.Name {
			break
		}
		if r.Action == rule.Allow && (rule.List{r}).Match(sample) != nil {
			return guard{}
		}
	}
	if (rule.List{*g.rule}).Match(sample) == nil {
		g.refusal = g.unapproved(errors.New("the rule names a credential in the call, which no card may show"))
	}
	return g
}
