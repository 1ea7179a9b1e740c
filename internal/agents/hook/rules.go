package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/rule"
)

// rulesFile is in the link's folder, so that what one conversation has heard holds for the next.
const rulesFile = "rules.json"

// loadRules returns the rules that were last heard. If it cannot, the gateway sends them again.
func loadRules(folder string) client.RuleSet {
	data, _ := os.ReadFile(filepath.Join(folder, rulesFile))
	set, err := decode[client.RuleSet](data)
	if err != nil || set.Version == "" {
		return client.RuleSet{Version: client.NoRules}
	}
	return set
}

func saveRules(folder string, set client.RuleSet) error {
	data, err := json.Marshal(set)
	if err != nil {
		return err
	}
	return config.WriteFile(filepath.Join(folder, rulesFile), data)
}

// guardingRule returns the rule that denies or routes the call, or nil.
func (c *call) guardingRule() *rule.Rule {
	var all rule.List
	for _, r := range c.rules.Items {
		all = append(all, rule.Rule{
			Action: r.Action, Name: r.Name, Reason: r.Reason, Tools: r.Tools, Commands: r.Commands,
		})
	}
	sample := rule.Sample{Tool: c.Tool, Input: c.ToolInput}
	guards := slices.DeleteFunc(slices.Clone(all), func(r rule.Rule) bool { return !r.Guards() })
	met := guards.Match(sample)
	if met == nil {
		return nil
	}
	// An earlier rule may allow it. The gateway judges that on masked text, and masking
	// is slow, so only a call that would otherwise be held pays for it.
	masked, err := mask.JSON(c.ToolInput)
	if err != nil {
		return met
	}
	sample.Input = masked
	for _, r := range all {
		if r.Guards() && r.Name == met.Name {
			break
		}
		if r.Action == rule.Allow && (rule.List{r}).Match(sample) != nil {
			return nil
		}
	}
	return met
}
